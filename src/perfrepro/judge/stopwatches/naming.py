"""Names a process's stopwatches: by the label printed with each, or else by its code."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from perfrepro.judge.readings import calls_of, seconds_of
from perfrepro.judge.stopwatches.lines import Timing, says_nothing, timings_in
from perfrepro.model.sample import Sample
from perfrepro.model.secrets import postable_code
from perfrepro.model.stopwatch import Printed, Span, Statistic, Stopwatch
from perfrepro.model.timing import Calls

_MOST = 200
_LONGEST_NAME = 70
_SCALES = (1.0, 1e3, 1e6, 1e9, 1 / 60)
_FIRST = re.compile(r"first|1st|warm.?up|compil(?!ed)|cold|trac(?:e|ing)\b", re.I)
_LATER = re.compile(r"after|without|w/o|excl|post|no.?compil|torch.compile", re.I)


@dataclass(frozen=True)
class Named:
    stopwatch: Stopwatch
    name: str
    statistic: Statistic = "steady"
    label: str | None = None  # exactly what its time was printed with
    heading: str = ""  # a line printed above that
    shows_whole: bool = False  # the script prints its time undivided too
    is_first_call: bool = False  # and a steady one of the same code is there as well
    printed: tuple[Timing, ...] = ()

    @property
    def span(self) -> Span:
        one, whole = self.stopwatch, Span(self.stopwatch.id, self.statistic)
        each = seconds_of(one, whole) / (one.turns or 1)
        is_each = one.turns and not one.divisor and any(_fits(t, each, 0.2) for t in self.printed)
        return replace(whole, per_turn=bool(is_each and not self.shows_whole))

    @property
    def seconds(self) -> float:
        return seconds_of(self.stopwatch, self.span)

    @property
    def is_said_to_compile(self) -> bool:
        """By the script's own words, so that compiling is what it means to time."""
        words = f"{self.label or ''} {self.heading} {self.stopwatch.stored}"
        said = _FIRST.search(words) and not _LATER.search(words)
        return bool(
            said or self.statistic == "first" or re.search(r"\.lower\(", self.stopwatch.code)
        )


def _fits(timing: Timing, value: float, within: float = 2e-3) -> bool:
    """A number of one digit would fit too much."""
    if timing.number < 15 * timing.rounding:
        return False
    scales = (1.0, 1 / timing.scale) if timing.scale else _SCALES
    slack = timing.rounding + timing.number * within
    return any(abs(value * scale - timing.number) <= slack for scale in scales)


def _distance(timing: Timing, one: Stopwatch) -> float:
    mean = one.total / one.count
    forms = (
        *one.forms,
        one.least,
        one.median,
        one.total,
        mean,
        one.steady or mean,
        mean / (one.turns or 1),
    )
    apart = (
        abs(math.log(form / timing.number, 1000) + 0.5) % 1 - 0.5
        for form in forms
        if form > 0 and _fits(timing, form)
    )
    return min(map(abs, apart), default=math.inf)


def _printed(found: Sequence[Stopwatch], lines: Sequence[Printed]) -> dict[int, list[Timing]]:
    """For each stopwatch, the printed numbers that are its time."""
    own: dict[int, list[Timing]] = {}
    last_tick = 0
    for line in lines:
        timings = timings_in(line.text)
        ended = [n for n, one in enumerate(found) if one.first_ended <= line.tick]
        fresh = [n for n in ended if found[n].ended > last_tick and n not in own]
        for timing in timings:
            near = {n: _distance(timing, found[n]) for n in ended}
            fitting = [n for n in ended if near[n] < math.inf]
            if fitting:
                best = min(fitting, key=lambda n: (n in own, round(near[n], 4), n))
                own.setdefault(best, []).append(timing)
        # A time that is rounded away, or that was worked on out of sight, is told by its turn.
        plain = [one for one in timings if one.is_plainly_time or one.number < 15 * one.rounding]
        plain = [one for one in plain if not any(one in taken for taken in own.values())]
        waiting = [n for n in fresh if n not in own]
        if plain and waiting and (len(plain) == len(waiting) or len(fresh) == 1):
            own |= {n: [timing] for n, timing in zip(waiting, plain, strict=False)}
        elif len(plain) == 1 and waiting and len(fresh) == len(waiting):
            own[waiting[0]] = plain
        if timings and all(n in own for n in fresh):
            last_tick = line.tick
    return own


def _heading(one: Stopwatch, found: Sequence[Stopwatch], lines: Sequence[Printed]) -> str:
    """The last line without a time that was printed since the stopwatch before it."""
    since = max((other.ended for other in found if other.ended <= one.begun), default=0)
    between = [line.text for line in lines if since <= line.tick < one.first_ended]
    timed = [n for n, text in enumerate(between) if any(t.scale for t in timings_in(text))]
    texts = [text for text in between[max(timed, default=-1) + 1 :] if not timings_in(text)]
    text = next((text for text in reversed(texts) if re.search(r"[^\W\d_]{2}", text)), "")
    is_prose = len(text) <= 60 and not re.search(r"[/<]\w+[/.]|\d\.\d|^\s*(True|False)\s*$", text)
    return " ".join(text.split()).strip(" :.-=#*") if is_prose else ""


def _statistic(one: Stopwatch, shown: Sequence[Timing]) -> Statistic:
    """The one that the script prints."""

    def is_shown(seconds: float) -> bool:
        return any(_fits(t, seconds / per) for t in shown[:1] for per in (1, one.divisor or 1))

    if one.count == 1 or (is_shown(one.steady or 0) and one.compiled):
        return "steady"
    if (one.summed or is_shown(one.total)) and one.by in ("clock", "CUDA events"):
        return "total"
    if is_shown(one.total / one.count):
        return "mean" if one.compiled else "steady"
    if len(shown) < one.count:
        return "median" if is_shown(one.median) else "least" if is_shown(one.least) else "steady"
    return "steady"


def _short(text: str) -> str:
    text = postable_code(text)  # now, since a secret that was cut can no longer be told
    return text if len(text) <= _LONGEST_NAME else f"{text[: _LONGEST_NAME - 1]}…"


def _differing_call(one: Named, group: Sequence[Named]) -> str:
    calls = [other.stopwatch.calls for other in group]
    for depth, call in enumerate(one.stopwatch.calls):
        if len({other[depth : depth + 1] for other in calls}) > 1:
            return call
    return ""


def _differing_values(one: Named, group: Sequence[Named]) -> str:
    values = one.stopwatch.values.items()
    varied = {n: v for n, v in values if any(o.stopwatch.values.get(n) != v for o in group)}
    words = [value for value in varied.values() if not value.startswith("lambda at")]
    if len(words) < len(varied) and words:
        varied = {name: value for name, value in varied.items() if value in words}
    return ", ".join(f"{name}={value}" for name, value in varied.items())


_TELLS_APART: tuple[Callable[[Named, Sequence[Named]], str], ...] = (
    _differing_call,
    _differing_values,
    lambda one, group: one.heading,
    lambda one, group: one.stopwatch.code,
    lambda one, group: one.stopwatch.stored,
    lambda one, group: "first call" * one.is_first_call,
    lambda one, group: f"line {one.stopwatch.line}",
    lambda one, group: f"number {[other.span for other in group].index(one.span) + 1}",
)


def _apart(named: list[Named]) -> list[Named]:
    for tell in _TELLS_APART:
        groups: dict[str, list[Named]] = {}
        for one in named:
            groups.setdefault(one.name, []).append(one)
        for index, one in enumerate(named):
            group = groups[one.name]
            words = [_short(tell(other, group)) for other in group]
            own = words[group.index(one)]
            if len(set(words)) > 1 and own and own != one.name:
                # The code of a helper says less than the call of it.
                is_helper = tell is _differing_call and one.name == _short(one.stopwatch.code)
                named[index] = replace(one, name=own if is_helper else f"{one.name} ({own})")
    return named


def _distinct(found: Sequence[Stopwatch]) -> Iterator[Stopwatch]:
    """A script may read the clock twice for one span: to print it, and to keep it."""
    seen = set()
    for one in found:
        identity = (one.begun, one.code, one.calls)
        if identity not in seen:
            seen.add(identity)
            yield one


def _has_steady_twin(one: Named, named: Sequence[Named]) -> bool:
    def work(other: Named) -> object:
        stopwatch = other.stopwatch
        code = re.sub(r"^\w+ = |\.block_until_ready\(\)", "", stopwatch.code)
        calls = () if stopwatch.by != "clock" and not stopwatch.calls[1:] else stopwatch.calls
        return code, tuple(re.sub(r"""(["']).*?\1""", "", call) for call in calls)

    later = (other for other in named if other.stopwatch.begun >= one.stopwatch.ended)
    return (bool(one.stopwatch.compiled) or one.is_said_to_compile) and any(
        work(other) == work(one)
        and not other.stopwatch.compiled
        and (other.stopwatch.values == one.stopwatch.values or one.is_said_to_compile)
        for other in later
    )


def calls_by_name(named: Sequence[Named]) -> dict[str, Calls]:
    return {one.name: calls for one in named if (calls := calls_of(one.stopwatch))}


def names_of(sample: Sample) -> list[Named]:
    """In the order in which they ended."""
    found = list(_distinct(sample.stopwatches))[:_MOST]
    shown, named = _printed(found, sample.printed_lines), []
    for index, one in enumerate(found):
        own = shown.get(index, [])
        label, heading = own[0].label if own else None, _heading(one, found, sample.printed_lines)
        if one.count > 1 and label:  # "epoch 0" names one span of many
            label = label if len({t.label for t in own}) == 1 else re.sub(r"\d+", "#", label)
        titles = (one.given, re.sub(r"\s*#", "", label or ""))
        name = next((text for text in titles if not says_nothing(text)), one.code)
        whole = (one.total, one.first, one.total / one.count, one.median, one.least)
        shows_whole = any(_fits(timing, form) for timing in own for form in whole)
        statistic = _statistic(one, own)
        named.append(
            Named(one, _short(name), statistic, label, heading, shows_whole, printed=tuple(own))
        )
    headings = Counter(one.heading for one in named)
    if len(named) > 1 and "" not in headings and max(headings.values()) == 1:
        named = [
            replace(one, name=one.heading) if one.name == _short(one.stopwatch.code) else one
            for one in named
        ]
    named = [replace(one, is_first_call=_has_steady_twin(one, named)) for one in named]
    firsts = [
        replace(one, statistic="first", is_first_call=True, label=None, printed=())
        for one in named
        if one.statistic in ("steady", "least", "median")
        and one.stopwatch.compiled
        and one.stopwatch.steady
    ]
    named = _apart(named)
    names = {one.stopwatch.id: one.name for one in named}
    return named + [replace(one, name=f"{names[one.stopwatch.id]} (first call)") for one in firsts]


def by_name(name: str, named: Sequence[Named]) -> Named | None:
    """A user may also write its code or its call, where only one has that."""

    def bare(text: str) -> str:
        return text.lower().rstrip(" :=")

    def other_forms(one: Named) -> list[str]:
        return [one.name, one.stopwatch.code, *one.stopwatch.calls[:1], one.label or ""]

    exact = [one for one in named if one.name == name]
    usual = (one for one in named if one.statistic != "first")
    fitting = exact or [one for one in usual if bare(name) in map(bare, other_forms(one))]
    return fitting[0] if len(fitting) == 1 else None
