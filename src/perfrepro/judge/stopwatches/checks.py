"""Slow code, or a slow stopwatch? Checks a verdict on stopwatches in processes of their own."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean, median

from perfrepro.judge import intervals, rules
from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.readings import Row, stopwatch_in, usable_rows
from perfrepro.model.case import Cell, Claim
from perfrepro.model.judgement import Judgement, finite
from perfrepro.model.names import side_name
from perfrepro.model.reasons.stopwatches import (
    Fault,
    Flaw,
    RunningSecondHelps,
    StopwatchAtFault,
    StopwatchesUnchecked,
    Unlike,
    UnlikeFigures,
)
from perfrepro.model.sample import Round
from perfrepro.model.stopwatch import METRIC

_APART = 1.5  # between two times of the same code, beyond what noise explains
_FAR_APART = 2.0  # between the two ratios, where the verdict is the same
_LEAST_SECONDS = 2e-4  # that waiting must change; in less, it is the cost of handing work over
_MOST_TRIES = 8


def _rows(cells: Sequence[Cell], rounds: Sequence[Round]) -> tuple[list[Row], bool]:
    """And whether another process could add one."""
    taken = [one for one in rounds if all(cell.name in one for cell in cells)]
    rows = usable_rows(taken, cells, METRIC)
    calm = [one for one in taken if not any(one[cell.name].disturbance for cell in cells)]
    return rows, len(rows) == len(calm) and len(taken) < _MOST_TRIES


def _faults(grounds: Grounds, rows: Sequence[Row]) -> list[Fault]:
    found = []
    for side, cell in enumerate(grounds.claim.sides):
        theirs, fair = grounds.seconds[side], median(row.readings[side].seconds for row in rows)
        own = stopwatch_in(grounds.samples(side)[0], cell.span)
        name = side_name(grounds.claim, side)
        # A timer's figure is for one loop, and what it misses may be small in each.
        each = own and (own.by != "clock" or own.divisor)
        matters = abs(fair - theirs) > _LEAST_SECONDS / (10 if each else 1)
        if own and own.compiled and grounds.claim.fair[side].watch and theirs > fair * _APART:
            found.append(Fault(name, Flaw.COMPILES))
        elif matters and fair > theirs * _APART:
            found.append(Fault(name, Flaw.STOPS_EARLY))
        elif abs(fair - theirs) > _LEAST_SECONDS and theirs > fair * _FAR_APART:
            found.append(Fault(name, Flaw.STARTS_EARLY))
    return found


def _unchecked(grounds: Grounds) -> Caveat:
    without = []
    for side, cell in enumerate(grounds.claim.sides):
        own = stopwatch_in(grounds.samples(side)[0], cell.span)
        share = own.compile_seconds / own.total if own and own.total else 0.0
        without.append(grounds.seconds[side] * max(1 - share, 1e-3))
    return Caveat(StopwatchesUnchecked(), grounds.changes_at(without))


def _fair(grounds: Grounds, rows: Sequence[Row]) -> tuple[Judgement, Caveat | None]:
    claim, judged = grounds.claim, grounds.judged
    used = rows[: intervals.last_look(len(rows))]
    if not used:
        return judged, _unchecked(grounds)
    slow, fast = ([row.readings[side].seconds for row in used] for side in (0, 1))
    ratio = intervals.ratio(slow, fast)
    judged = replace(
        judged, fair_ratio=ratio.estimate, fair_low=finite(ratio.low), fair_high=finite(ratio.high)
    )
    for side, cell in enumerate(claim.sides):  # code that cannot be run again
        own = stopwatch_in(grounds.samples(side)[0], cell.span)
        if own and own.compiled and own.by == "clock" and not own.region and not claim.of_compiling:
            return replace(judged, fair_ratio=None, fair_low=None, fair_high=None), _unchecked(
                grounds
            )
    faults = _faults(grounds, used)
    overturns = grounds.changes_at([geometric_mean(slow), geometric_mean(fast)])
    apart = not 1 / _FAR_APART < ratio.estimate / (judged.ratio or 1) < _FAR_APART
    if not (faults and (overturns or apart)):
        return judged, None
    decided = rules.decide(claim.kind, claim.threshold, [row.readings for row in used]).verdict
    holds = None if decided == "inconclusive" else decided == "reproduced"
    reason = StopwatchAtFault(
        tuple(faults), judged.ratio or 1, ratio.estimate, judged.fair_low, judged.fair_high, holds
    )
    return replace(judged, stopwatch_at_fault=True), Caveat(reason, overturns)


def _helped(grounds: Grounds, rows: Sequence[Row]) -> Caveat | None:
    """None as soon as one process shows that the later stopwatch is as fast by itself."""
    claim = grounds.claim
    assert claim.alone
    side = [cell.span for cell in claim.sides].index(claim.alone.span)
    usual = max(row.readings[side].seconds for row in grounds.rows)
    alone = min(row.readings[0].seconds for row in rows)
    overturns = grounds.changes_with(side, alone)
    if alone < max(usual * 1.1, grounds.seconds[side] * (_APART if overturns else _FAR_APART)):
        return None
    own = stopwatch_in(rows[0].samples[0], claim.alone.span)
    if own and own.compiled and claim.fair:
        return None  # the earlier code compiled it, which the fair ratio covers
    names = claim.alone.stopwatch or "", claim.sides[1 - side].stopwatch or ""
    return Caveat(RunningSecondHelps(*names, alone / grounds.seconds[side]), overturns)


def _misread(grounds: Grounds, factor: float) -> Caveat:
    slow, fast = grounds.seconds
    return Caveat(
        UnlikeFigures(Unlike.PRINTED_RATIO, factor=slow / fast * factor),
        grounds.changes_at([slow * factor, fast]),
    )


def checked(
    claim: Claim, judged: Judgement, rows: Sequence[Row], rounds: Sequence[Round]
) -> tuple[Judgement, tuple[Cell, ...]]:
    """With the caveats of the checks; or else the cells that they still need."""
    if judged.ratio is None or not (claim.fair or claim.alone or claim.misread):
        return judged, ()
    grounds = Grounds(claim, judged, rows[: judged.rounds], rounds, {})
    needs: list[Cell] = []
    found: list[Caveat | None] = []
    if claim.fair:
        fair, can_go_on = _rows(claim.fair, rounds)
        needs += claim.fair if can_go_on and len(fair) < intervals.LOOKS[0] else ()
        judged, caveat = _fair(grounds, fair)
        found.append(caveat)
    if claim.alone:
        alone, can_go_on = _rows([claim.alone], rounds)
        caveat = _helped(grounds, alone) if alone else None
        if can_go_on and len(alone) < intervals.LOOKS[0] and (caveat or not alone):
            needs.append(claim.alone)
        found.append(caveat if len(alone) >= intervals.LOOKS[0] else None)
    found.append(_misread(grounds, claim.misread) if claim.misread else None)
    if needs:
        return grounds.judged, tuple(needs)
    caveats = [caveat for caveat in found if caveat]
    judged = replace(judged, caveats=(*(one.reason for one in caveats), *judged.caveats))
    if first := next((one for one in caveats if one.overturns), None):
        judged = replace(judged, verdict="inconclusive", reason=first.reason)
    return judged, ()
