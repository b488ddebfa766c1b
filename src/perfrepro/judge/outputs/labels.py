"""What the words before a printed value say about it."""

import re
from typing import Literal

# A result proves something by agreeing. A detail, such as a size or a counter, only by differing.
# A setting may differ between sides that compute the same, and a timing is meant to.
Role = Literal["result", "detail", "setting", "timing"]


def _words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{'|'.join(text.split())})(?:e?s)?(?![a-z])")


_RESULT = _words(
    "result loss acc accuracy sum checksum mean avg average norm error err score output out value "
    "answer prediction pred predicted label logit grad gradient weight mse mae rmse auc f1 "
    "perplexity ppl energy digest hash sha md5 total count correct final max min std best reward "
    "estimate residual diff equal close converged"
)
_TIMING = _words(
    "(?:run|wall|cpu)?time timer timing took take elapsed duration latency wall eta throughput "
    "speed speedup second sec ms dt fps mfu flop"
)
_SETTING = _words(
    "thread worker core cpu gpu cuda device pid port rank job process batch bs chunk version "
    "python torch jax numpy tensorflow keras memory mem rss ram cache cached jit compile compiled "
    "mode backend method impl implementation variant dtype attempt retry available using "
    "verbose debug"
)
_DETAIL = _words(
    "epoch step iter iteration it round trial run repeat rep fold n num number size shape dim len "
    "length layer hidden width depth sample example image row column item param parameter seed lr "
    "rate momentum dropout decay progress processed loaded done finished completed config "
    "saved wrote written created read trained ran"
)
_EXTENT = _words("shape size dim len length")
STATISTIC = _words(r"mean avg average median min max std stdev var p\d+ best worst total")
# A script's own check against a reference, which is zero up to rounding on either side.
DEVIATION = re.compile(r"\b(diff|difference|deviation|abs err|abs error|max err|max error)\b")


def role_of(label: str) -> tuple[Role, bool]:
    """Also whether it names a result: `batch loss` is a result, and `total time` is not."""
    if _TIMING.search(label) and not re.search(r"time ?step", label):
        return "timing", False
    if label.startswith(("saved", "wrote")):
        return "detail", False
    if label and _EXTENT.fullmatch(label.split()[-1]) and not _SETTING.search(label):
        return "detail", False
    if _RESULT.search(label) and not re.search(
        r"(max|min|total|num) (epoch|step|iter|param)", label
    ):
        last = label.split()[-1]
        if not (_SETTING.fullmatch(last) or (_SETTING.search(label) and last == "count")):
            return "result", True
    if _SETTING.search(label):
        return "setting", False
    return "detail" if _DETAIL.search(label) else "result", False


def label_of(text: str) -> str:
    words = re.findall(r"[^\W\d_][^\W_]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[-120:]))
    return " ".join(words[-3:]).lower()
