"""What a text says of things that it mentions, such as two versions or two values of a flag."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from perfrepro.judge.stopwatches.lines import timings_in
from perfrepro.judge.stopwatches.speed_words import PACE, THAN

_BREAK = re.compile(
    r"\n|[;!?]|(?<!vs)\.\s|, |\b(?:but|while|whereas|however)\b|\band(?= (?:with|on|in|for"
    r"|\d[\d.]* ?[mµu]?s\b))",
    re.I,
)
_DENIED = re.compile(
    r"(?:\bnot|n't|\bno) (?:\w+ ){0,3}(?:slow|regress|happen|occur|reproduc|see|observ"
    r"|present|problem|issue|affect)",
    re.I,
)
_BEGAN = re.compile(
    r"\b(?:since|start(?:ed|ing|s)|began|introduced|as of|after (?:up(?:grad|dat)|switch|mov"
    r"|migrat)\w*|up(?:grad|dat)\w* to)\b",
    re.I,
)
_BEFORE = re.compile(
    r"\b(?:from|compared? (?:to|with)|downgrad\w* to|(?:revert|back)\w* to|used to\b.*"
    r"|previously\b.*)\W+(?:[\w-]+\W+){0,2}$",
    re.I,
)
_IN_WORDS = re.compile(
    r"\b(?P<n>half an?|an?|one|two|few|several|some|many) (?P<unit>(?:milli|micro)?second"
    r"|minute|hour)s?\b|\b(?P<unit2>milliseconds|minutes|hours)\b",
    re.I,
)
_TIME_BEFORE = re.compile(r"\d ?[mµun]?s(?:ec\w*)?\W+(?:on|with|in|for|using|under)\W+(?:\w+\W+)?$")
_SECONDS = {"microsecond": 1e-6, "millisecond": 1e-3, "second": 1, "minute": 60, "hour": 3600}
_MOST_LINES_BELOW = 25


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    of: str


@dataclass
class Leaning:
    """`words` is above zero for what is called slow."""

    words: float = 0.0
    times: list[float] = field(default_factory=list)


def _times(text: str) -> list[float]:
    lines = [
        one
        for line in text.replace("*", "").split("\n")[:_MOST_LINES_BELOW]
        for one in timings_in(line)
    ]
    found = [
        one.value for one in lines if one.value and (one.is_plainly_time or one.rounding < 1e-3)
    ]
    if not found and (said := _IN_WORDS.search(text.partition("\n")[0])):
        unit = (said["unit"] or said["unit2"]).lower().removesuffix("s")
        count = {"half a": 0.5, "half an": 0.5, "a": 1, "an": 1, "one": 1}.get(
            (said["n"] or "").lower(), 3
        )
        return [count * _SECONDS[unit]]
    return found


def _sign(clause: str, at: int) -> float:
    """Of the mention at that place."""
    pace, before = PACE.search(clause), clause[:at]
    if ">=" in before[-4:] and not (pace and pace["fast"]):
        return 1
    if _DENIED.search(clause) and not (pace and THAN.search(clause, pace.end())):
        return -1
    if pace is None:
        return (
            -0.5
            if _BEFORE.search(before) and _BEGAN.search(clause)
            else 0.5 * bool(_BEGAN.search(before))
        )
    than = THAN.search(clause, pace.end())
    is_other = (than and than.start() < at) or (
        _BEFORE.search(before) and re.search(r"\bto\b|compared", clause) and pace["slow"]
    )
    return (1 if pace["slow"] else -1) * (-1 if is_other else 1)


def leanings(text: str, mentions: Sequence[Mention]) -> dict[str, Leaning]:
    masked = list(text)
    for one in mentions:
        masked[one.start : one.end] = "§" * (one.end - one.start)
    text = re.sub(
        r"\(mean ±[^()\n]*\)|\d+ loops?, best", lambda m: " " * len(m[0]), "".join(masked)
    )
    edges = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
    found: dict[str, Leaning] = {}
    for one, following in zip(mentions, [*mentions[1:], None], strict=False):
        number = max(n for n, edge in enumerate(edges[:-1]) if edge <= one.start)
        start, end = edges[number], edges[number + 1]
        after = text[end : edges[min(number + 2, len(edges) - 1)]]
        clause = text[start:end]
        if not PACE.search(clause) and clause.endswith(", ") and "§" not in after:
            clause += after  # "With this, it is slow"
        own = found.setdefault(one.of, Leaning())
        own.words += _sign(clause[:600], one.start - start)
        stop = following.start if following else len(text)
        alone = len(re.findall("§+", clause)) == 1
        is_heading = len(clause.split()) <= 8 or clause.rstrip().endswith(":")
        line = text[text.rfind("\n", 0, one.start) + 1 :].partition("\n")[0][:400]
        if len(re.findall("§+", line)) == 1 and len(line.split()) < 12 and _times(line):
            own.times = own.times or _times(line)
        elif _TIME_BEFORE.search(text[max(start, one.start - 60) : one.start]):
            own.times = own.times or _times(text[start : one.start].rpartition("§")[2])[-1:]
        else:
            near = _times(clause if alone else text[one.end : min(stop, end)])
            own.times = (
                own.times
                or near
                or (_times(text[one.end : stop]) if is_heading and clause.endswith("\n") else [])
            )
    return found


def times_apart(one: Sequence[float], other: Sequence[float]) -> float:
    """The logarithm of the largest ratio between times in the same place, or 0."""
    count = len(one) if len(one) == len(other) else 1
    ratios = [math.log(a / b) for a, b in zip(one[:count], other[:count], strict=False) if a and b]
    return max(ratios, key=abs, default=0.0)


def lean(one: Leaning, other: Leaning) -> float:
    """Above zero if the first is said to be the slower. Figures count more than words."""
    apart = times_apart(one.times, other.times)
    return one.words - other.words + (math.copysign(3, apart) if abs(apart) > 0.05 else 0)
