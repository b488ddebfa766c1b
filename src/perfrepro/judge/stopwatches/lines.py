"""The times in a printed line, each with its label. The reporter's lines are read so too."""

import re
from dataclasses import dataclass

from perfrepro.judge.units import NUMBER, TIME, unit_after, unit_within

_VALUE = re.compile(
    rf"(?<![\w.,])(?:(?P<minutes>\d+) ?min (?=\d[\d.]* ?s)"
    rf"|(?:(?P<clock>\d{{1,2}}:\d\d:\d\d\.\d+)|(?P<n>{NUMBER}))(?!\.?\d))"
)
_SPREAD = re.compile(rf"(?:±|\+/?-) ?{NUMBER} ?(?:(?:{TIME})\b)?|\((?:mean|std)\b[^()]*\)", re.I)
_BEST_OF = re.compile(r"\d[\d,]* loops?, best of \d+:|(?:time )?per loop:?", re.I)
_NO_TIMING = re.compile(r"CPU times:|The slowest run took|IQR:|Compiler\s+:|Warning\b")
_FACTOR = re.compile(r" ?(?:[x×%]|times|fold|[KMGT]i?B|[kMG])(?![a-z])", re.I)
_NO_TIME = re.compile(
    r"(?:loss|acc\w*|err\w*|diff\w*|ratio|speed.?up|factor|version|std\w*|var|lr|tol\w*)\W*$", re.I
)
_GENERAL = re.compile(
    rf"{TIME}|time|times|timing|timed|elapsed|took|takes|taken|duration|wall|run|runs|runtime|in|for"
    r"|per|loop|iter|iteration|call|avg|average|mean|median|total|done|finished|execution|is|was|of"
    r"|cost|costs|used|spent|the|t|dt|it|latency|and|vs|result|out",
    re.I,
)
_TIME_WORD = re.compile(r"time|elapsed|took|takes|duration|latency|cost|spent", re.I)
PER_LOOP = "per loop"
_LONGEST = 400


@dataclass(frozen=True)
class Timing:
    number: float  # as printed
    rounding: float  # half of its last digit
    scale: float | None  # of its unit, in seconds
    label: str

    @property
    def value(self) -> float:
        return self.number * (self.scale or 1)

    @property
    def is_plainly_time(self) -> bool:
        return bool(self.scale or _TIME_WORD.search(self.label))


def says_nothing(label: str) -> bool:
    """Whether a label such as "elapsed time" would fit any stopwatch."""
    words = re.findall(r"[^\W_]+", label)
    return all(map(_GENERAL.fullmatch, words)) and not re.match(
        r"\W*(second|(for.)?loop)\b", label, re.I
    )


def key(label: str) -> str:
    """The same for two labels that differ in spacing, case or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", label.lower()))


def _tidy(text: str) -> str:
    text = re.sub(r"(?:np\.)?float\d+\($|tensor\($|^Out ?\[\d+\]:", "", text.strip())
    text = " ".join(text.split()).strip(" :=,;|#*`'\"-–>~{}")
    return re.sub(r"^[)\]\s,:'\"]+|[(\[\s:='\"]+$", "", text)[:100]


def _rounding(text: str) -> float:
    digits, _, exponent = text.lower().partition("e")
    return float(0.5 * 10.0 ** (min(int(exponent or 0), 30) - len(digits.partition(".")[2])))


def timings_in(line: str) -> list[Timing]:
    """Numbers with a unit of time or with decimals, and whole ones after a word for time."""
    if _NO_TIMING.search(line[:_LONGEST]):
        return []
    by_loop = bool(_BEST_OF.search(line[:_LONGEST]))
    line = _BEST_OF.sub(" ", _SPREAD.sub(" ", line[:_LONGEST]))
    found: list[Timing] = []
    start, minutes = 0, 0.0
    for value in _VALUE.finditer(line):
        before, after = line[start : value.start()], line[value.end() :]
        if value["minutes"]:
            minutes = 60 * float(value["minutes"])
            continue
        text = (value["n"] or "0").replace(",", "").lstrip("+-")
        unit = unit_after(after)
        number, scale = float(text), unit.scale if unit and unit.kind == "time" else None
        if value["clock"]:
            parts = reversed(value["clock"].split(":"))
            number, scale, text = (
                sum(float(p) * 60**n for n, p in enumerate(parts)),
                1.0,
                "0.000001",
            )
        whole = not re.search(r"[.eE]", text)
        after_word = _TIME_WORD.search(before[-20:]) and re.search(r"[:=]\s*$", before)
        is_rate = bool(unit and unit.kind == "rate")
        if not (scale or is_rate) and (unit or _FACTOR.match(after) or (whole and not after_word)):
            continue
        named = re.match(rf"\s*[(\[]?(?:{TIME})\b[)\]]?", after, re.I) if scale else None
        start = value.end() + (named.end() if named else 0)
        if not scale and _NO_TIME.search(before):
            continue
        within = unit_within(before)
        scale = scale or (within.scale if within and within.kind == "time" else None)
        label = _tidy(re.sub(r"\d+ ?min $", "", before))
        if says_nothing(label) and not found and not _VALUE.search(line[start:]):
            rest = re.sub(r"^/\w+", "", line[start:])  # in 5 ms/step, that is part of the unit
            label = _tidy(f"{label} {_tidy(rest)}")  # 0.5 s for NumPy
        number += minutes / (scale or 1)
        found.append(Timing(number, _rounding(text), scale, label or PER_LOOP * by_loop))
        minutes = 0.0
    return found
