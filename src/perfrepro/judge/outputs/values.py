"""All that a script prints, as values and words. What each one is for is not read from its text."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from perfrepro.judge.outputs.tables import labelled
from perfrepro.judge.streams import Line, Shown, shown
from perfrepro.judge.units import Unit, unit_after, unit_within
from perfrepro.model.sample import Sample

WORDS = " "  # the label of all words, which no value can have
_LABEL_WORDS = 3

# What libraries print around an array or an object, and what a progress bar draws.
_WRAPPING = re.compile(
    r"\bat 0x[0-9a-f]+|\bshape=\([^)]*\)|\bnumpy=|\d+%\|[^|]*\|"
    r"|(?:, |^ +)(?:dtype|device|grad_fn|requires_grad|weak_type|layout)=[^,)\s]*(?=[,)])"
    r"|\b(?:tf\.|device|eager|nd|onednn)?(?:tensor|array|variable|matrix)(?=\(|: shape| ')"
    r"|\b(?:np|jnp|numpy)\.\w+(?=\()|\b(?:decimal|fraction)(?=\()|\bparameter containing:",
    re.I,
)
_BAR_STATE = re.compile(r"\b(\d+)/\1\b|\[\d+:[\d:]+<[\d:?]+|\b100%")
_DIGITS = r"(?:\d{1,400}(?:_\d{3})*(?:\.(?!\.)\d{0,400})?|\.\d{1,400})(?:e[-+]?\d{1,3})?"
_TOKEN = re.compile(
    r"(?P<bracket>[\[\](){}])|(?P<dots>(?<![\w.])\.\.\.(?![\w.]))"
    # Versions, dates, times of day, devices and paths hold digits, and are no numbers.
    r"|(?P<name>(?<![\w.])\d+(?:\.\d+){2,}[\w.+]*|\b\d{4}-\d\d-\d\d\b"
    r"|(?<![\w.:])\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?![\w.])"
    r"|\b(?:cuda|cpu|gpu):\d+|(?<![\w.])(?:~|\.{0,2})/[a-z][\w./-]*)"
    r"|(?<![\w.])(?P<digest>0x[0-9a-f]+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|(?=\d*[a-f])(?=[a-f]*\d)(?!\d+e\d{1,3}\b)[0-9a-f]{8,})\b"
    r"|\b(?P<truth>(?-i:True|False|true|false))\b"
    r"|(?:(?<![\w.])(?<![a-z]-)|(?<=[\d.])(?=[-+]))(?P<number>[-+]?(?:(?P<grouped>\d{1,3}(?:,\d{3})+(?!\d)"
    rf"(?:\.\d+)?)|{_DIGITS}|(?:nan|inf(?:inity)?)(?=j?\b)))",
    re.I,
)
_BYTES = re.compile(r"\s?[kKMGT]i?B\b")
_SUFFIX, _UNIT = re.compile(r"%|[^\W\d_]*"), re.compile(r"\s*[^\W\d_]*(?:/[^\W\d_]+)?")
# A sign such as a tick counts as a word, and the characters that draw boxes and bars do not.
_WORD = re.compile(r"(?P<told>[:=]\s*['\"]?)?(?P<word>\w+|[^\x00-\x7f\s\u2500-\u259f])")


@dataclass(frozen=True)
class Value:
    text: str
    kind: Literal["number", "exact", "word", "elided"]
    label: str  # the last words before it
    suffix: str = ""  # such as % or ms
    unit: Unit | None = None  # of a time or a rate
    is_bytes: bool = False
    listed: bool = False  # it stands in an array, a list or a tuple
    early: bool = False  # printed while half of the work still lay ahead
    warns: bool = False  # it stands in a logged warning
    counts: bool = False  # the values under its label go up in equal steps
    is_caption: bool = False  # a word that introduces a value, or the work
    in_first_line: bool = False  # a word that would be a caption if that line came early

    @property
    def is_whole(self) -> bool:
        return self.kind == "number" and self.text.lstrip("+-").isdigit()

    @property
    def digits(self) -> int:
        """The significant ones."""
        return len(re.sub(r"\D", "", self.text.partition("e")[0]).lstrip("0"))


Values = dict[str, list[Value]]  # by label, in the order of printing


def _label(text: str) -> str:
    return " ".join(re.findall(r"[^\W\d_][^\W_]*", text[-120:])[-_LABEL_WORDS:]).lower()


def _words(text: str) -> Iterator[Value]:
    """The word after a colon is what its line tells, and so never a caption."""
    for found in _WORD.finditer(text):
        yield Value(found["word"], "word", WORDS, is_caption=not found["told"])


class _Reader:
    """Carries the label and the open brackets of an array from one line to the next."""

    def __init__(self) -> None:
        self._label, self._depth, self._carried = "", 0, False
        self._is_first = True

    def _value(self, found: re.Match[str], before: str) -> tuple[Value, int]:
        """Also where it ends, with its unit."""
        if found["name"]:
            return Value(found[0], "word", WORDS), found.end()
        listed = self._depth > 0 and not _label(re.split(r"[\[(]", before)[-1])
        self._label = _label(before) or self._label
        if not found["number"]:
            kind: Literal["elided", "exact"] = "elided" if found["dots"] else "exact"
            return Value(found[0].lower(), kind, self._label, listed=listed), found.end()
        number = re.sub("[,_]", "", found["number"]).lower().removeprefix("+")
        after = found.string[found.end() : found.end() + 60]
        unit = unit_after(after)
        suffix = (_UNIT if unit else _SUFFIX).match(after)
        assert suffix
        unit = unit or unit_within(before[-40:])
        value = Value(
            number,
            "number",
            self._label,
            suffix[0].strip(),
            unit,
            bool(_BYTES.match(after)),
            listed,
        )
        return value, found.end() + suffix.end()

    def _values(self, text: str) -> Iterator[Value]:
        end = position = 0
        while found := _TOKEN.search(text, position):
            position = found.end()
            if found["bracket"]:
                self._depth = max(self._depth + (1 if found[0] in "[({" else -1), 0)
            elif not found["dots"] or self._depth or text.count("...") > 1:
                if found["grouped"] and self._depth and ", " not in text:  # the comma separates
                    comma = text.index(",", found.start())
                    found = _TOKEN.match(text, found.start(), comma) or found
                before = text[end : found.start()]
                yield from _words(before)
                value, end = self._value(found, before)
                yield value
                position = end
        yield from _words(text[end:])

    def read(self, line: Line) -> Iterator[Value]:
        text = _WRAPPING.sub(" ", line.text)
        if line.redrawn:
            text = _BAR_STATE.sub(" ", text)
        if not (self._carried or (self._depth and text.startswith(" "))):
            self._label, self._depth = "", 0
        values = list(self._values(text))
        self._carried = text.rstrip().endswith(":")
        if self._carried:
            self._label = _label(text)
        introduces = line.early or self._carried or any(one.kind != "word" for one in values)
        is_first, self._is_first = self._is_first, False
        for value in values:
            if value.kind != "word":
                yield replace(value, early=line.early, warns=line.level == "W")
            elif line.level != "W":
                yield replace(
                    value,
                    early=line.early,
                    is_caption=value.is_caption and introduces,
                    in_first_line=value.is_caption and is_first,
                )


def _is_counter(values: list[Value]) -> bool:
    """Also with a total after each count, as in 1/3, 2/3, 3/3."""
    if not all(one.is_whole and not one.listed for one in values):
        return False
    numbers = [int(one.text) for one in values]
    counts = numbers[::2] if len(numbers) > 3 and len(set(numbers[1::2])) == 1 else numbers
    steps = {after - before for before, after in pairwise(counts)}
    return len(steps) == 1 and 0 not in steps and (len(counts) > 2 or counts in ([0, 1], [1, 2]))


@functools.lru_cache(maxsize=256)
def values_of(streams: tuple[Shown, ...]) -> Values:
    found: Values = {}
    for stream in streams:
        reader = _Reader()
        for value in (value for line in labelled(stream.lines) for value in reader.read(line)):
            found.setdefault(value.label, []).append(value)
    for values in filter(_is_counter, found.values()):
        values[:] = [replace(value, counts=True) for value in values]
    return found


def timings(sample: Sample) -> dict[str, float]:
    """By label, the last number that is printed with the unit of a time or a rate."""
    every = (value for values in values_of(shown(sample)).values() for value in values)
    return {one.label: float(one.text) * one.unit.scale for one in every if one.unit}
