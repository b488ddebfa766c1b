"""The results that a script prints, and whether two scripts print the same."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from perfrepro.judge.equivalence import TOLERANCES, Equivalence
from perfrepro.judge.figures import NUMBER, RATE, UNIT

_MOST_NUMBERS = 1000
_VALUE = re.compile(rf"(?<![\w.])({NUMBER}|[-+]?\b(?:nan|inf)\b)(?:\s?({UNIT})\b)?(\w*)", re.I)
_ABOUT_TIME = re.compile(
    r"(?<![a-z])(?:(?:run|wall)?time[sr]?|timings?|took|takes|elapsed|durations?|latency|wall|eta"
    r"|throughput|speed(?:up)?|seconds|secs?|ms|dt)(?![a-z])",
    re.I,
)
# Terminal colours, versions, dates, times of day, addresses and device names.
_NO_RESULT = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|\b\d+(?:\.\d+){2,}\S*|\b\d{4}-\d\d-\d\d|\b\d+:\d\d(?::\d\d)?(?:\.\d+)?"
    r"|\b0x[0-9a-f]+|\b(?:cuda|cpu|gpu):\d+",
    re.I,
)


def results(text: str) -> tuple[str, ...]:
    """The last numbers, as they were written, without those that are marked as timings."""
    found = []
    for line in re.split(r"[\r\n]", _NO_RESULT.sub(" ", text)):
        end, timing = 0, False
        for value in _VALUE.finditer(line):
            label, end = line[end : value.start()], value.end()
            if re.search(r"[A-Za-z]", label):  # a bare list goes on under the label before it
                timing = bool(_ABOUT_TIME.search(label))
            if not (timing or value[2] or value[3] or RATE.match(line, end)):
                found.append(value[1].replace(",", "").replace("_", "").lower())
    return tuple(found[-_MOST_NUMBERS:])


def _error(ours: str, theirs: str) -> float:
    """Relative, beyond what rounding to the printed digits explains."""
    a, b = float(ours), float(theirs)
    if a == b or (math.isnan(a) and math.isnan(b)):
        return 0.0
    if not math.isfinite(a - b):
        return 1.0
    places = [
        Decimal(text).as_tuple().exponent for text in (ours, theirs) if re.search("[.e]", text)
    ]
    rounding = max((10.0 ** min(int(place), 300) for place in places), default=0.0)
    return 0.0 if abs(a - b) <= rounding * 1.001 else abs(a - b) / max(abs(a), abs(b))


def _steady(runs: Sequence[Sequence[str]], limit: float) -> list[str | None]:
    """None for a number that changes from run to run: a timing without a label, or chance."""
    return [
        values[0] if all(_error(values[0], other) <= limit for other in values) else None
        for values in zip(*runs, strict=True)
    ]


def compare(
    ours: Sequence[Sequence[str]],
    theirs: Sequence[Sequence[str]],
    tf32: bool,
    tolerance: float | None,
) -> Equivalence:
    """Each side holds the numbers of each of its runs."""
    limit = tolerance or TOLERANCES["tf32" if tf32 else "float32"]
    if any(len({len(run) for run in side}) > 1 for side in (ours, theirs)):
        return Equivalence("unchecked", reason="what is printed changes from run to run")
    a, b = _steady(ours, limit), _steady(theirs, limit)
    aside = max(a.count(None), b.count(None))
    if len(a) != len(b):
        a, b = [value for value in a if value], [value for value in b if value]
    if a and b and len(a) != len(b):
        return Equivalence("differ", reason=f"{len(a)} numbers are printed against {len(b)}")
    pairs = [(x, y) for x, y in zip(a, b, strict=False) if x and y]
    if not pairs:
        return Equivalence("unchecked", reason="a side prints no numbers that stay the same")
    x, y = max(pairs, key=lambda pair: _error(*pair))
    if _error(x, y) > limit or (x != y and x.isdigit() and y.isdigit() and not tolerance):
        return Equivalence("differ", _error(x, y), limit, f"{x} is printed against {y}")
    if any(math.isnan(float(value)) for value, _ in pairs):
        return Equivalence("unchecked", reason="both sides print NaN")
    remark = f"numbers left aside because they change from run to run: {aside}" if aside else None
    return Equivalence("match", _error(x, y), limit, remark)
