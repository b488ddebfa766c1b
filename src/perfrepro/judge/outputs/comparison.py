"""Whether a claim's sides did the same work, by what they returned or printed."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from perfrepro.judge.outputs import printed, returned
from perfrepro.judge.outputs.equivalence import Equivalence, not_comparable, unchecked
from perfrepro.judge.outputs.given import given
from perfrepro.judge.readings import stopwatch_in
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.reason import Verbatim
from perfrepro.model.reasons.outputs import NotComparable, Obstacle
from perfrepro.model.sample import Repeat, Round, Sample
from perfrepro.model.stopwatch import METRIC

Pair = Sequence[Sample]  # the slow and the fast side's sample of one round
_MOST_SEARCHED = 10  # rounds


@dataclass(frozen=True)
class Context:
    """What tells a result from the other values, besides the rounds themselves."""

    repeats: Sequence[Repeat] = ()
    scripts: dict[str, str] = field(default_factory=dict)  # the text of each workload


@dataclass(frozen=True)
class WantedRepeat:
    round: str
    seed: int
    cells: tuple[Cell, ...]


def _with_result(sample: Sample, cell: Cell) -> Sample:
    """As if the sample had returned what the code under its stopwatch gave."""
    found = stopwatch_in(sample, cell.span)
    why = (found and found.unchecked) or NotComparable(Obstacle.ONLY_TIMES)
    return replace(sample, outputs=found.outputs if found else (), unchecked=why)


def _results(pair: Pair, claim: Claim) -> list[Sample]:
    """Several statements give their variables by name. A change need not keep those in between."""
    ours, theirs = map(_with_result, pair, claim.sides)
    timed = stopwatch_in(ours, claim.slow.span)
    names = {leaf.names for leaf in theirs.outputs}
    kept = tuple(leaf for leaf in ours.outputs if leaf.names in names)
    is_partial = kept and claim.sides[1].instead and timed and ";" in timed.code
    return [replace(ours, outputs=kept) if is_partial else ours, theirs]


def _prints(claim: Claim) -> bool:
    return claim.metric != METRIC and all(cell.script for cell in claim.sides)


def whole_pair(claim: Claim, rounds: Sequence[Round]) -> Pair | None:
    """The round in which both sides kept every element of their long arrays."""
    names = [cell.name for cell in claim.sides]
    pairs = ([taken[name] for name in names] for taken in rounds if taken.keys() >= set(names))
    for pair in islice(pairs, _MOST_SEARCHED if claim.fast else 0):
        results = _results(pair, claim) if claim.metric == METRIC else pair
        if all(one.status == "ok" and returned.is_kept_whole(one) for one in results):
            return pair
    return None


def _repeats(cell: Cell, context: Context) -> list[Repeat]:
    return [one for one in context.repeats if one.repeat.cell == cell.name]


def _returned(claim: Claim, pairs: Sequence[Pair], context: Context) -> Equivalence:
    repeats = [one.repeat for one in _repeats(claim.slow, context)]
    if claim.metric == METRIC:
        others = {slow.round: fast for slow, fast in pairs}
        repeats = [_results((s, others[s.round]), claim)[0] for s in repeats if s.round in others]
        pairs = [_results(pair, claim) for pair in pairs]
    return returned.compare(pairs, claim.tolerance, claim.kind == "fix", repeats)


def _printed(
    claim: Claim, pairs: Sequence[Pair], environments: dict[str, Environment], context: Context
) -> Equivalence:
    ours, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
    if any(sample.status != "ok" for sample in ours + theirs):
        return not_comparable(Obstacle.SIDE_UNFINISHED)

    def side(samples: list[Sample], cell: Cell, other: Cell) -> printed.Side:
        repeats = _repeats(cell, context)
        raced = all(one.raced for one in repeats if one.repeat.status == "ok")
        told = given(cell, other, environments, context.scripts)
        return printed.Side(samples, [one.repeat for one in repeats], told, raced)

    slow, fast = side(ours, *claim.sides), side(theirs, *claim.sides[::-1])
    tf32 = returned.uses_tf32(ours if claim.kind == "fix" else ours + theirs)
    return printed.compare(slow, fast, tf32, claim.tolerance)


def equivalence(
    claim: Claim, pairs: Sequence[Pair], environments: dict[str, Environment], context: Context
) -> Equivalence:
    for cell in claim.sides:
        if cell.unchecked:
            return unchecked(Verbatim(cell.unchecked))
    if _prints(claim):
        return _printed(claim, pairs, environments, context)
    return _returned(claim, pairs, context)


def _may_race(cell: Cell, sample: Sample) -> bool:
    """A script that runs in the user's own folder could leave false timings in a file there."""
    return not (os.path.isabs(cell.workload) and any(file.written for file in sample.files))


def wanted_repeat(claim: Claim, pair: Pair, context: Context) -> WantedRepeat | None:
    """The processes that this round still lacks. One that fails with racing clocks runs without."""
    cells = []
    for cell, sample in list(zip(claim.sides, pair, strict=True))[: 2 if _prints(claim) else 1]:
        tried = [
            one
            for one in context.repeats
            if (one.repeat.cell, one.repeat.round) == (cell.name, sample.round)
        ]
        if all(one.raced and one.repeat.status != "ok" for one in tried):
            races = not tried and _prints(claim) and _may_race(cell, sample)
            cells.append(replace(cell.process, racing_clocks=races))
    return WantedRepeat(pair[0].round, pair[0].random_seed, tuple(cells)) if cells else None
