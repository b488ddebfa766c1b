"""The values among what a script prints, each with its label and what it seems to be."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from perfrepro.judge.outputs.labels import STATISTIC, Role, label_of, role_of
from perfrepro.judge.outputs.tables import labelled
from perfrepro.judge.streams import Line, Shown, shown
from perfrepro.judge.units import unit_after, unit_within
from perfrepro.model.sample import Sample

# Versions, times of day, addresses, devices, paths, and what frameworks print around an array.
_NO_VALUE = re.compile(
    r"\b\d+(?:\.\d+){2,}\S*|(?<![\w.:])\d+:\d\d(?::\d\d)?(?:[.,]\d+)?(?![\w.])|\bat 0x[0-9a-f]+"
    r"|\b(?:cuda|cpu|gpu):\d+|(?<![\w.])(?:~|\.{0,2})/[a-z][\w./-]*|[\w/-]{1,80}\.py:\d+|\d+%\|[^|]*\|"
    r"|\b(?:dtype|device|grad_fn|requires_grad|weak_type|layout|name)=[^,)\s]*|\bshape=\([^)]*\)"
    r"|\bnumpy=|\b(?:tf\.|device|eager|nd|onednn)?(?:tensor|array|variable|matrix)(?=\(|: shape| ')"
    r"|\b(?:np|jnp|numpy)\.\w+(?=\()|\b(?:decimal|fraction)(?=\()|\bparameter containing:",
    re.I,
)
_DIGITS = r"(?:\d{1,400}(?:_\d{3})*(?:\.(?!\.)\d{0,400})?|\.\d{1,400})(?:e[-+]?\d{1,3})?"
_TOKEN = re.compile(
    r"(?P<bracket>[\[\](){}])|(?P<dots>(?<![\w.])\.\.\.(?![\w.]))"
    r"|(?<![\w.])(?P<digest>0x[0-9a-f]+|(?=\d*[a-f])(?=[a-f]*\d)(?!\d+e\d{1,3}\b)[0-9a-f]{8,})\b"
    r"|\b(?P<word>(?-i:True|False|None|true|false))\b"
    r"|(?:(?<![\w.])(?<![a-z]-)|(?<=[\d.])(?=[-+]))(?P<number>[-+]?(?:(?P<grouped>\d{1,3}(?:,\d{3})+(?!\d)"
    rf"(?:\.\d+)?)|{_DIGITS}|(?:nan|inf(?:inity)?)(?=j?\b)))(?P<suffix>[^\W\d_]*)"
    r"|(?P<quote>(?<!\w)(?:'[^'\d][^']{0,200}'|\"[^\"\d][^\"]{0,200}\")(?!\s?:))",
    re.I,
)
_STATUS = re.compile(r"\b(?:(fail(?:ed)?|wrong|incorrect|mismatch)|pass(?:ed)?|correct|ok)\b", re.I)
_PROSE_WORDS = 4


@dataclass(frozen=True)
class Value:
    text: str
    kind: Literal["number", "exact", "text", "elided"]
    label: str
    role: Role
    named: bool = False  # its label calls it a result
    listed: bool = False  # it stands in an array, a list or a tuple
    scale: float = 1.0  # of its unit: a timing's, or percent

    @property
    def is_whole(self) -> bool:
        return self.kind == "number" and self.text.lstrip("+-").isdigit()

    @property
    def digits(self) -> int:
        """The significant ones."""
        return len(re.sub(r"\D", "", self.text.partition("e")[0]).lstrip("0"))


def _number(value: Value, suffix: str, before: str, after: str) -> Value:
    """What stands around a number may tell more than its label."""
    suffix = "" if suffix == "j" else suffix
    unit = unit_after(suffix + after) or (None if value.named else unit_within(before[-40:]))
    if unit or suffix == "x":
        return replace(value, role="timing", scale=unit.scale if unit else 1.0)
    if re.match(r"\s?[kmgt]i?b\b", suffix + after, re.I):
        return replace(value, role="setting")
    if after.startswith("%") and value.role != "timing":
        value = replace(value, scale=0.01)
    if value.named or value.role == "timing":
        return value
    if value.is_whole and value.role == "result" and re.match(r"[\d, x]*\)\s*:", suffix + after):
        return replace(value, role="detail")  # part of a name: matmul (64, 64): 4 ms
    if value.listed:
        return value
    noun = re.match(r" +([a-z]+)(?![a-z]|\s*[:=]|\s+[-+]?\.?\d)", after, re.I)
    if (
        noun
        and value.is_whole
        and value.role == "result"
        and (role := role_of(noun[1].lower()))[0] != "result"
    ):
        return replace(value, role=role[0])
    counting = value.is_whole and (re.match(r" ?/ ?\d|%", after) or before.strip() in ("/", "of"))
    return (
        replace(value, role="detail") if value.role == "result" and (counting or suffix) else value
    )


def _in_context(value: Value, line: Line, is_prose: bool) -> Value:
    is_measure = value.named and value.kind == "number" and "." in value.text
    if line.warns and is_prose and not is_measure and value.role != "timing":
        return replace(value, role="setting")
    if value.role != "result":
        return value
    if value.named or value.listed:
        return value
    is_flag = value.kind == "exact" and value.text.isalpha()
    if is_flag and line.early and value.label:
        return replace(value, role="setting")
    # What is printed before the work cannot be its result.
    header = line.early and (value.is_whole or value.digits <= 3)
    return (
        replace(value, role="detail")
        if is_flag or header or (line.on_stderr and is_prose)
        else value
    )


def _words(line: Line, label: str, text: str, told: bool) -> list[Value]:
    """What a line without numbers may tell as a result: `label: cat`, `it is a cat`, `PASSED`."""
    role, named = role_of(label)
    if label and (role == "result" or told) and (named or not (line.early or line.on_stderr)):
        return [Value(text, "text", label, "result", named)]
    status = _STATUS.search(text)
    return [Value(status[0].lower(), "text", "status", "result", bool(status[1]))] if status else []


class _Reader:
    """Carries the label and the open brackets of an array from one line to the next."""

    def __init__(self) -> None:
        self._label, self._depth, self._carried = "", 0, False

    def _tokens(self, text: str) -> Iterator[tuple[re.Match[str], str]]:
        """Each with the text since the one before. Within brackets, a comma separates."""
        end = position = 0
        while found := _TOKEN.search(text, position):
            position = found.end()
            if found["bracket"]:
                self._depth = max(self._depth + (1 if found[0] in "[({" else -1), 0)
            elif found["quote"] and not (self._depth or text[end : found.start()].endswith(": ")):
                position = found.start() + 1
            else:
                if found["grouped"] and self._depth and ", " not in text:
                    found = (
                        _TOKEN.match(text, found.start(), text.index(",", found.start())) or found
                    )
                    position = found.end()
                yield found, text[end : found.start()]
                end = position

    def _value(self, found: re.Match[str], before: str) -> Value:
        listed = self._depth > 0 and not label_of(before.rpartition("[")[2].rpartition("(")[2])
        label = label_of(before)
        # In "latency: mean=5 max=9", the second number is a time too.
        in_series = STATISTIC.search(self._label) and role_of(self._label)[0] == "timing"
        if not (in_series and STATISTIC.fullmatch(label)):
            self._label = label or self._label
        role, named = role_of(self._label)
        role = "detail" if listed and role == "setting" else role  # a list is too much to pass over
        if found["number"]:
            number = re.sub("[,_]", "", found["number"]).lower().removeprefix("+")
            value = Value(number, "number", self._label, role, named, listed)
            return _number(value, found["suffix"], before, found.string[found.end() :][:60])
        if found["dots"]:
            return Value("...", "elided", self._label, "result")
        kind: Literal["text", "exact"] = "text" if found["quote"] else "exact"
        text = found[0].strip("'\"") if found["quote"] else found[0].lower()
        return Value(text, kind, self._label, role, named, listed)

    def read(self, line: Line) -> Iterator[Value]:
        text = _NO_VALUE.sub(" ", line.text)
        if not (self._carried or (self._depth and text.startswith(" "))):
            self._label, self._depth = "", 0
        words = re.findall(r"[^\W\d_]{2,}", text)
        is_prose = len(words) > _PROSE_WORDS * max(len(re.findall("[:=]", text)), 1) or bool(
            line.warns and re.search(r"\d\S* +[a-z]{3,}[^\d]*$", text, re.I)
        )
        values = []
        for found, before in self._tokens(text):
            if (
                not found["dots"]
                or self._depth
                or len(re.findall(r"\.\.\.|\d+", text)) > 2 > len(words)
            ):
                values.append(_in_context(self._value(found, before), line, is_prose))
        name, colon, rest = text.rpartition(":")
        self._carried = bool(colon and not rest.strip())
        if self._carried:
            self._label = label_of(name)
        elif not (values or line.warns):
            name, _, rest = text.rpartition(":" if colon or line.early else " is ")
            values += _words(line, label_of(name), rest.strip(), told=not colon)
        yield from values


def _is_counter(values: list[Value]) -> bool:
    if len(values) < 3 or not all(one.is_whole and not (one.listed or one.named) for one in values):
        return False
    return len({int(b.text) - int(a.text) for a, b in pairwise(values)}) == 1


@functools.lru_cache(maxsize=256)
def values_of(streams: tuple[Shown, ...]) -> dict[str, list[Value]]:
    """By label. Timings stand under labels of their own, which begin with a space."""
    found: dict[str, list[Value]] = {}
    for stream in streams:
        reader = _Reader()
        for value in (value for line in labelled(stream.lines) for value in reader.read(line)):
            found.setdefault(" " * (value.role == "timing") + value.label, []).append(value)
    for values in filter(_is_counter, found.values()):
        values[:] = [replace(v, role="detail") if v.role == "result" else v for v in values]
    return found


def timings(sample: Sample) -> dict[str, float]:
    """By label, the last number that is printed with the unit of a time or a rate."""
    last = {label: values[-1] for label, values in values_of(shown(sample)).items()}
    timed = {label: v for label, v in last.items() if v.role == "timing" and v.kind == "number"}
    return {label: float(value.text) * value.scale for label, value in timed.items()}
