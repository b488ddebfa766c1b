"""Every time that the first processes of a claim's candidates have shown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from perfrepro.judge.readings import calls_of, reading, stopwatch_in
from perfrepro.judge.stopwatches import likeness
from perfrepro.judge.stopwatches.findings import Findings, usual
from perfrepro.judge.stopwatches.likeness import Script, Size
from perfrepro.judge.stopwatches.naming import Named
from perfrepro.model.case import Candidate, Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.reasons.measuring import EnvironmentUnavailable
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import LAST, METRIC
from perfrepro.model.timing import Timing

_MOST_STOPWATCHES = 60  # of one script
_SPAN_NOISE, _SCRIPT_NOISE = 2e-4, 2e-3  # seconds, by which a single time may be off
_LEAST_STEM = 4  # letters, from which a word may be part of a longer one


@dataclass(frozen=True, eq=False)
class Seen:
    """A stopwatch of a candidate or, without `named`, its whole script."""

    side: Candidate
    script: Script
    seconds: float
    named: Named | None = None
    size: Size | None = None
    is_bound: bool = False

    @property
    def cell(self) -> Cell:
        if self.named is None:
            return replace(self.side.cell, watch=None, stopwatch=None)
        return replace(self.side.cell, stopwatch=self.named.name)

    @property
    def noise(self) -> float:
        if self.named is None:
            return _SCRIPT_NOISE
        own = self.named.stopwatch
        return _SPAN_NOISE * self.seconds / max(own.total, 1e-9) if own.by == "clock" else 0

    @property
    def words(self) -> set[str]:
        text = f"{self.side.name} {self.named.name if self.named else ''}"
        spelled = re.sub(r"\w+", lambda word: self.script.libraries.get(word[0], word[0]), text)
        return _words(spelled)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{2,}", text.lower()))


def is_in_title(words: set[str], title: str) -> bool:
    within = (word for word in words if len(word) >= _LEAST_STEM and word in title.lower())
    return bool(words & _words(title) or any(within))


def whole(side: Candidate, findings: Findings) -> Seen | None:
    sample = findings.first(side.cell)
    if not (sample and (read := reading(sample, "total"))):
        return None
    size = Size(("size",), side.cell.size, frozenset()) if side.cell.size else None
    return Seen(side, findings.script(side.cell), read.seconds, None, size, read.is_bound)


def stopwatches(side: Candidate, findings: Findings) -> list[Seen]:
    """In the order in which they ended."""
    named, script = usual(findings.named(side.cell))[:_MOST_STOPWATCHES], findings.script(side.cell)
    if side.cell.stopwatch == LAST:  # unless the script ended well, that one was never reached
        named = named[-1:] if named and findings.sample(side.cell).status == "ok" else []
    sizes = likeness.sizes(named, script)
    if side.cell.size:
        sizes = [Size(("size", at), side.cell.size, frozenset()) for at in range(len(named))]
    return [
        Seen(side, script, one.seconds, one, size) for one, size in zip(named, sizes, strict=True)
    ]


def times(side: Candidate, findings: Findings) -> list[Seen]:
    """Its stopwatches, or else its whole script."""
    return stopwatches(side, findings) or list(filter(None, [whole(side, findings)]))


def candidates(claim: Claim) -> tuple[Candidate, ...]:
    return claim.among or tuple(map(Candidate, claim.sides))


def _name(one: Seen) -> str:
    name, is_one = one.side.name, bool(one.side.cell.stopwatch)
    if one.named is None:
        return f"the script with {name}" if name and is_one else name
    if name and one.side.cell.stopwatch == LAST:
        return name
    return one.named.name if name in ("", one.named.name) else f"{name}: {one.named.name}"


def _timing(one: Seen, samples: Sequence[Sample], chosen: Sequence[Cell]) -> Timing:
    """From the processes that ran the script as it is, and failing those from the first."""
    side, span = one.side, one.named.span if one.named else None
    names = {side.cell.name, one.cell.name}
    own = [s for s in samples if s.cell in names and (span or not s.sliced)]
    calls = sorted(
        filter(None, (calls_of(stopwatch_in(s, span)) for s in own)), key=lambda c: c.slowest
    )
    read = list(filter(None, (reading(s, METRIC if span else "total", span) for s in own)))
    times = [r.seconds for r in read if not r.is_bound] or [one.seconds]
    is_chosen = any(
        (cell.workload, cell.environment, cell.arguments, cell.variables, cell.stopwatch)
        == (
            side.cell.workload,
            side.cell.environment,
            side.cell.arguments,
            side.cell.variables,
            one.cell.stopwatch,
        )
        for cell in chosen
    )
    return Timing(
        _name(one),
        side.cell.environment,
        side.releases,
        seconds=median(times),
        low=min(times),
        high=None if one.is_bound else max(times),
        processes=len(times),
        by_stopwatch=bool(span),
        is_chosen=is_chosen,
        calls=calls[len(calls) // 2] if calls else None,
    )


def _troubles(side: Candidate, findings: Findings, built: Environment) -> Iterator[Timing]:
    sample, nothing = findings.first(side.cell), Timing(side.name, built.name, side.releases)
    if sample is None:
        yield replace(nothing, failure=EnvironmentUnavailable(built.name, built.failure or ""))
    elif sample.status == "failed":
        yield replace(nothing, failure=sample.error, missing=sample.missing)


def timings(
    claim: Claim,
    findings: Findings,
    environments: dict[str, Environment],
    samples: Sequence[Sample] = (),
    chosen: Sequence[Cell] = (),
) -> tuple[Timing, ...]:
    """Those whose labels occur in the title come first."""
    every = candidates(claim)
    sides = {side.cell.name: side for side in every}.values()
    if len(sides) < len(every):  # a name stands for one stopwatch of a script that they share
        sides = {side.cell.name: replace(side, name="") for side in every}.values()
    seen: list[Seen] = []
    for side in sides:
        own, script = stopwatches(side, findings), whole(side, findings)
        is_wanted = not own or any(cell.watch is None for cell in chosen)
        seen += [*own, script] if script and (is_wanted or script.is_bound) else own
    title = claim.said.title if claim.said else ""
    shared = set.intersection(*(one.words for one in seen)) if seen else set()
    seen.sort(key=lambda one: not is_in_title(one.words - shared, title))
    failed = (
        t for side in sides for t in _troubles(side, findings, environments[side.cell.environment])
    )
    return (*(_timing(one, samples, chosen) for one in seen), *failed)
