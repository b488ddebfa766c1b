"""The figures beside such a verdict, and the modules or lines that account for the gap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from perfrepro.judge.gauges import amounts
from perfrepro.judge.readings import Row
from perfrepro.model.case import Claim
from perfrepro.model.gauges import DRIFT, FLOORS, IMPORT, Gauged, Module, Part, Step
from perfrepro.model.judgement import Judgement
from perfrepro.model.sample import Round, Sample

_NEARLY_ALL, _WORTH_NAMING = 0.8, 0.1  # of the gap
_MOST_NAMED = 5


def _modules(samples: Sequence[Sample]) -> list[Module]:
    """With the median of each one's own time."""
    seconds: list[dict[str, float]] = []
    parents: dict[str, str] = {}
    for sample in samples:
        seconds.append(defaultdict(float))
        for one in sample.gauge.modules if sample.gauge else ():
            seconds[-1][one.name] += one.seconds
            parents.setdefault(one.name, one.parent)
    return [Module(n, parent, median(one[n] for one in seconds)) for n, parent in parents.items()]


def _added_modules(slow: Sequence[Module], fast: Sequence[Module]) -> list[Part]:
    """Each with all that it imports. One gives way to those within it that hold nearly all of it.

    Own times are subtracted, so it does not matter who imports a shared module first.
    """
    theirs = {one.name: one.seconds for one in fast}
    inner: dict[str, list[Module]] = defaultdict(list)
    for one in slow:
        inner[one.parent].append(one)
    gap = sum(one.seconds for one in slow) - sum(theirs.values())

    def parts(module: Module) -> tuple[float, list[Part]]:
        below = [parts(one) for one in inner.pop(module.name, ())]
        added = module.seconds - theirs.get(module.name, 0) + sum(one for one, _ in below)
        named = [part for _, own in below for part in own]
        is_new = module.name not in theirs
        if added < _WORTH_NAMING * gap:
            return added, []
        if not is_new and sum(part.amount for part in named) >= _NEARLY_ALL * added:
            return added, named
        if is_new and len(named) == 1 and named[0].amount >= _NEARLY_ALL * added:
            is_own = named[0].name.startswith(f"{module.name}.")
            return added, [Part(module.name, added, True)] if is_own else named
        return added, [Part(module.name, added, is_new)]

    found = [part for one in inner.pop("", ()) for part in parts(one)[1]] if gap > 0 else []
    return sorted(found, key=lambda part: -part.amount)[:_MOST_NAMED]


def traced(claim: Claim, rounds: Sequence[Round]) -> Sample | None:
    name = claim.tracing.name if claim.tracing else ""
    return next((taken[name] for taken in reversed(rounds) if name in taken), None)


def _allocations(sample: Sample, gauged: Gauged, grown: float) -> list[Part]:
    """Over as many turns as the growth."""
    turns = gauged.courses[0].turns[-1] / 2
    every = sample.gauge.allocations if sample.gauge else ()
    scaled = (replace(one, amount=one.amount * turns) for one in every)
    return [one for one in scaled if one.amount >= _WORTH_NAMING * grown]


def with_gauged(
    claim: Claim, judged: Judgement, rows: Sequence[Row], rounds: Sequence[Round]
) -> Judgement:
    metric, sides = claim.metric, claim.sides
    every = [amounts.of_sides(metric, row.samples, sides) for row in rows]
    slow, fast = map(median, zip(*every, strict=True))
    typical = rows[sorted(range(len(rows)), key=lambda n: every[n][0])[len(rows) // 2]].samples
    count = 1 if sides[1].is_level else 2
    gauged = Gauged(
        count == 1, amounts.is_on_device(metric, typical), tuple(amounts.courses(typical)[:count])
    )
    if metric == IMPORT:
        modules = [_modules([row.samples[side] for row in rows]) for side in (0, 1)]
        parts = _added_modules(*modules) if judged.verdict == "reproduced" else []
        return replace(judged, gauged=replace(gauged, parts=tuple(parts)))
    if metric == DRIFT:
        columns = zip(
            *(map(amounts.step, amounts.courses(row.samples)) for row in rows), strict=True
        )
        steps = [
            Step(median(one.early for one in side), median(one.late for one in side))
            for side in columns
        ]
        gauged = replace(gauged, steps=tuple(steps[:count]))
        late, other = steps[0].late, steps[0].early if count == 1 else steps[1].late
        return replace(judged, slow_seconds=late, fast_seconds=other, gauged=gauged)
    tracing = traced(claim, rounds)
    if tracing and tracing.gauge and tracing.gauge.course and not gauged.on_device:
        gauged = replace(gauged, parts=tuple(_allocations(tracing, gauged, slow)), is_traced=True)
    judged = replace(judged, slow_seconds=None, fast_seconds=None, gauged=gauged)
    return replace(judged, slow_bytes=slow, fast_bytes=fast, floor_bytes=FLOORS[metric])
