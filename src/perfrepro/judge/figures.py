"""The figure that a script prints about itself. A line that could mean two things gives none."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from perfrepro.judge.streams import shown
from perfrepro.judge.units import NUMBER, TIME, Unit, seconds_in, unit_after, unit_within
from perfrepro.model.sample import Sample

_PART = rf"({NUMBER})\s?({TIME})(?![a-z])"
_VALUE = re.compile(
    rf"(?<![\w.,])(?:(?P<clock>\d{{1,3}}(?::\d\d){{1,2}}(?:\.\d+)?)|(?P<parts>(?:{_PART} ?){{2,3}})"
    rf"|(?P<plain>{NUMBER}))",
    re.I,
)
_JOINED = re.compile(r"(\d ?(?:min(?:ute)?s?|h|hrs?|hours?))(?:,? and|,) (?=\d)", re.I)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_MORE_IS_BETTER = re.compile(
    r"^(?!.*(?:time|took|elapsed)).*(?:throughput|bandwidth|speed|(?<![a-z])rate(?![a-z]))", re.I
)
_COUNTED = re.compile(rf" (?!in )[a-z ]+(?:[:=] *\d|{NUMBER} ?(?:{TIME})\b)", re.I)
_NO_NAME = re.compile(rf"{TIME}|in|is|was|took|of|for|the|per|msg|message", re.I)
_SPREAD = re.compile(r"\b(?:std\w*|var|variance|sd|sem|iqr|jitter)\b")
_CLOCK = re.compile(r"(?<![\d:])(\d\d):\d\d:\d\d(?:[.,]\d+)?")
_HOUR = 3600
_LONGEST = 300  # characters after the label


@dataclass(frozen=True)
class Figure:
    """A time is in seconds, and a rate for one second."""

    value: float
    kind: Literal["time", "rate"] | None
    unit: Unit | None = None
    direct: bool = True  # it follows its label, with no other words between
    name: str = ""  # the words that stand with the label, such as `compile` for `time`
    after: str = ""  # the text that follows a number without a known unit, and may be its unit


def _choose(rest: str, whole: str) -> tuple[re.Match[str], bool] | None:
    """The value right after the label or its colon, or else the line's only one, or only time."""
    values = list(_VALUE.finditer(rest))
    for value in values:
        before = rest[: value.start()]
        follows = re.fullmatch(r"(?:[^:,;]*:)?(?:[\s=~>|*'\"]|is|was|took)*", before)
        # In "time for 100 steps: 4 s", the first number only says what was timed.
        counts = (
            value[0].isdigit()
            and not unit_after(whole[value.end() :])
            and _COUNTED.match(rest, value.end())
        )
        if follows and not (counts or re.match(r"\s*:|/\d", rest[value.end() :])):
            return value, True
    times = [value for value in values if not value["plain"] or unit_after(whole[value.end() :])]
    only = values if len(values) == 1 else times
    return (only[0], False) if len(only) == 1 else None


def _read(found: re.Match[str], direct: bool, name: str, after: str) -> Figure | None:
    if found["clock"]:
        parts = reversed(found["clock"].split(":"))
        seconds = sum(float(part) * 60**n for n, part in enumerate(parts))
        return Figure(seconds, "time", Unit("time", 1.0), direct)
    parts_ = re.findall(_PART, found["parts"] or "", re.I)
    scales = [seconds_in(word) for _, word in parts_]
    if parts_ and scales == sorted({*scales}, reverse=True):  # 1min 5s
        seconds = sum(
            float(n.replace(",", "")) * s for (n, _), s in zip(parts_, scales, strict=True)
        )
        return Figure(seconds, "time", Unit("time", 1.0), direct)
    number = found["plain"] or parts_[0][0]
    after = after[len(number) :]
    unit = unit_after(after)
    # 0,5 may be a half or two numbers, and 1.2k or 3M is not what it starts with.
    if unit is None and re.match(r",\d|\.\d|[kKMG]\b", after):
        return None
    unit = unit or unit_within(name)
    value = float(number.replace(",", "")) * (unit.scale if unit else 1)
    kind = unit.kind if unit else "rate" if _MORE_IS_BETTER.search(name) else None
    return Figure(value, kind, unit, direct, after="" if unit else _text_after(after))


def _text_after(after: str) -> str:
    """Up to the next number or field, and without a spread or the next number's label."""
    text = re.sub(rf"^\s*(?:±|\+/?-)\s*{NUMBER}", "", after)
    text = re.split(r"[\d,;|\t\uff0c\uff1b]", text)[0]
    text = re.sub(r"(\S\s+)\S+\s*[:=\uff1a].*", r"\1", text)
    if re.match(r"\s*\S+\s*[:=\uff1a]", text):
        return ""
    return " ".join(re.findall(r"[^\W_]+|[%/]", text))


def _qualifiers(line: str, label: re.Match[str]) -> str:
    before = re.search(r"(?:[^\W\d_]+[ _-])*$", line[: label.start()][-60:])
    after = re.match(r"(?:[ _-][^\W\d_]+\d*)*", line[label.end() :])
    words = re.findall(r"[^\W_]+", f"{before[0] if before else ''} {after[0] if after else ''}")
    return " ".join(word.lower() for word in words if not _NO_NAME.fullmatch(word))


def _after_label(line: str, label: re.Match[str]) -> Figure | None:
    whole = _JOINED.sub(r"\1 ", line[label.end() : label.end() + _LONGEST].replace(" 0 days ", " "))
    # What stands in brackets describes the figure: step time (batch 32): 0.5 s.
    rest = _BRACKETS.sub(lambda found: " " * len(found[0]), whole)
    chosen = _choose(rest if re.search(r"\d", rest) else whole, whole)
    if chosen is None:
        return None
    found, direct = chosen
    lead = re.split(r"[\d,;|:]", line[: label.start()][-40:])[-1]
    if heading := re.match(r"[^\d:]*[(\[][^\d:]*[)\]](?=:)", line[: label.start()]):
        lead = f"{heading[0]} {lead}"  # latency (ms): mean=5 median=4
    read = _read(found, direct, lead + label[0] + whole[: found.start()], whole[found.start() :])
    return read if read and 0 < read.value < math.inf else None


def figures(lines: Iterable[str], label: str) -> list[Figure]:
    """The last figure of each name that holds `label`, with the one that is meant first.

    The label alone is meant where it occurs. Otherwise it is the last, a spread aside. If that one
    cannot be read there is none, since an earlier one would be another measurement.
    """
    edge = r"(?<![^\W_])" if label[:1].isalnum() else ""
    suffix = rf"(?:_(?:{TIME}|per_(?:{TIME})))?" if label[-1:].isalpha() else ""
    end = r"(?![^\W\d_]|_)" if label[-1:].isalpha() else ""
    pattern = re.compile(rf"{edge}{re.escape(label)}{suffix}{end}", re.I)
    last: dict[str, tuple[str, re.Match[str]]] = {}
    for line in reversed(list(lines)):
        for found in pattern.finditer(line):
            if re.search(r"\d", line[found.end() : found.end() + _LONGEST]):
                last.setdefault(_qualifiers(line, found), (line, found))
    names = [""] if "" in last else [n for n in last if not _SPREAD.search(n)] or list(last)
    read = [(name, _after_label(*last[name])) for name in names]
    usable = [replace(one, name=name) for name, one in read if one]
    return usable if read and read[0][1] else []


def figures_of(sample: Sample, label: str) -> list[Figure]:
    """From standard output, unless standard error has a clearer one."""

    def without_time_of_day(found: re.Match[str]) -> str:
        return "" if int(found[1]) * _HOUR > sample.wall else found[0]

    found = [
        figures((_CLOCK.sub(without_time_of_day, line.text) for line in stream.lines), label)
        for stream in shown(sample)
    ]
    return max(found, key=lambda some: [(not f.name, f.direct, bool(f.unit)) for f in some[:1]])
