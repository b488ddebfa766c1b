"""The figure that a script prints about itself. A line that could mean two things gives none."""

import math
import re
from dataclasses import dataclass
from typing import Literal

NUMBER = (
    r"[-+]?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d{1,40}(?:_\d{3})*\.?\d{0,40}|\.\d{1,40})"
    r"(?:[eE][-+]?\d{1,3})?"
)
_SECONDS = {
    r"ns|nanoseconds?|nsecs?": 1e-9,
    r"[uµμ]s|microseconds?|usecs?": 1e-6,
    r"ms|milliseconds?|msecs?": 1e-3,
    r"s|sec(?:ond)?s?": 1.0,
    r"m|min(?:ute)?s?": 60.0,
    r"h|hours?": 3600.0,
}
UNIT = "|".join(_SECONDS)
RATE = re.compile(r"\s?(?:[a-z]*\s?(?:/|per )(?:s|sec|second)\b|fps\b|[gtm]flops?\b)", re.I)
_PART = rf"({NUMBER})\s?({UNIT})(?![a-z])"
_VALUE = re.compile(
    rf"(?<![\w.,])(?:(?P<clock>\d{{1,3}}(?::\d\d){{1,2}}(?:\.\d+)?)|(?P<time>(?:{_PART} ?){{1,3}})"
    rf"|(?P<plain>{NUMBER}))",
    re.I,
)
_LONGEST = 300  # characters after the label


@dataclass(frozen=True)
class Figure:
    """A time is in seconds. `kind` is None for a number without a unit that we know."""

    value: float
    kind: Literal["time", "rate"] | None


def _choose(rest: str) -> re.Match[str] | None:
    """The value right after the label or its colon, or else the line's only one, or only time."""
    values = list(_VALUE.finditer(rest))
    for value in values:
        before = rest[: value.start()]
        follows = re.fullmatch(r"(?:[^:,;]*:)?(?:[\s=~>|*]|is|was|took)*", before)
        if follows and not re.match(r"\s*:", rest[value.end() :]):
            return value
    times = [value for value in values if not value["plain"]]
    return values[0] if len(values) == 1 else times[0] if len(times) == 1 else None


def _read(found: re.Match[str]) -> Figure | None:
    after = found.string[found.end() :]
    if found["clock"]:
        parts = reversed(found["clock"].split(":"))
        return Figure(sum(float(part) * 60**n for n, part in enumerate(parts)), "time")
    if found["plain"]:
        # 0,5 may be a half or two numbers, and 1.2k or 3M is not what it starts with.
        if re.match(r",\d|\.\d|[kKMG]\b", after):
            return None
        return Figure(float(found["plain"].replace(",", "")), "rate" if RATE.match(after) else None)
    seconds = 0.0
    for number, unit in re.findall(_PART, found["time"], re.I):
        if unit == "M":
            return None
        scale = next(s for names, s in _SECONDS.items() if re.fullmatch(names, unit, re.I))
        seconds += float(number.replace(",", "")) * scale
    return Figure(seconds, "time")


def figure(text: str, label: str) -> Figure | None:
    """From the last line on which a number follows `label`."""
    edge = r"(?<![^\W_])" if label[:1].isalnum() else ""
    end = r"(?![^\W\d_]|_)" if label[-1:].isalpha() else ""
    pattern = rf"{edge}{re.escape(label)}{end}([^\r\n]{{0,{_LONGEST}}})"
    for rest in reversed(re.findall(pattern, re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text), re.I)):
        # What stands in brackets describes the figure: step time (batch 32): 0.5 s.
        plain = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", rest)
        rest = plain if re.search(r"\d", plain) else rest
        if re.search(r"\d", rest):
            found = _choose(rest)
            read = _read(found) if found else None
            return read if read and 0 < read.value < math.inf else None
    return None
