"""Slow code, or a slow stopwatch? Checks a verdict on stopwatches in processes of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    OrderUnchecked,
    RunningSecondHelps,
    StopwatchAtFault,
    StopwatchesUnchecked,
    Unlike,
    UnlikeFigures,
    WaitingChangesTheRatio,
)
from perfrepro.model.sample import Round, Sample
from perfrepro.model.stopwatch import METRIC, Span

_APART = 1.5  # between two times of the same code, beyond what noise explains
_FAR_APART = 2.0
_NOTICEABLE = 1.05  # between two times, where a process has also seen why they differ
_MISLEADING = 1.2  # between the two ratios, where the verdict is the same
_LEAST_SECONDS = 2e-4  # that waiting must change; in less, it is the cost of handing work over
_MOST_TRIES = 8
_PAIRS = 4  # of processes with and without the earlier code, before running second is said to help


def _rows(cells: Sequence[Cell], rounds: Sequence[Round]) -> tuple[list[Row], bool]:
    """And whether another process could add one."""
    taken = [one for one in rounds if all(cell.name in one for cell in cells)]
    rows = usable_rows(taken, cells, METRIC)
    calm = [one for one in taken if not any(one[cell.name].disturbance for cell in cells)]
    return rows, len(rows) == len(calm) and len(taken) < _MOST_TRIES


def _suspected(grounds: Grounds, side: int, fair_rows: Sequence[Row]) -> Flaw | None:
    """What would explain the difference between a side's two times. Noise would too."""
    theirs, fair = grounds.seconds[side], median(row.readings[side].seconds for row in fair_rows)
    own = stopwatch_in(grounds.samples(side)[0], grounds.claim.sides[side].span)
    if own and own.compiled and not grounds.claim.of_compiling and theirs > fair * _NOTICEABLE:
        return Flaw.COMPILES
    if own and own.by in ("CUDA events", "do_bench"):
        return None  # the device keeps their time, so pending work is no fault
    # A timer's figure is for one loop, and what it misses may be small in each.
    each = own and (own.by != "clock" or own.divisor)
    if fair > max(theirs * _NOTICEABLE, theirs + _LEAST_SECONDS / (10 if each else 1)):
        return Flaw.STOPS_EARLY
    is_longer = theirs > max(fair * _NOTICEABLE, fair + _LEAST_SECONDS)
    return Flaw.STARTS_EARLY if is_longer else None


def _was_seen(flaw: Flaw, cell: Cell, samples: Sequence[Sample]) -> bool | None:
    """None if it could have been there unseen. A GPU shows only one of its streams."""
    if flaw is Flaw.COMPILES:
        return True
    found = filter(None, (stopwatch_in(sample, cell.span) for sample in samples))
    seen = [o.pending_at_stop if flaw is Flaw.STOPS_EARLY else o.pending_at_start for o in found]
    if any(seen):
        return True
    return None if not seen or None in seen or any(s.used_gpu for s in samples) else False


def _is_beyond_noise(grounds: Grounds, side: int, fair_rows: Sequence[Row]) -> bool:
    times = ([row.readings[side].seconds for row in rows] for rows in (grounds.rows, fair_rows))
    low, high = sorted(times, key=median)
    return min(high) > max(low) * _APART


def _unchecked(grounds: Grounds) -> Caveat:
    without = []
    for side, cell in enumerate(grounds.claim.sides):
        own = stopwatch_in(grounds.samples(side)[0], cell.span)
        share = own.compile_seconds / own.total if own and own.total else 0.0
        without.append(grounds.seconds[side] * max(1 - share, 1e-3))
    return Caveat(StopwatchesUnchecked(), grounds.changes_at(without))


@dataclass(frozen=True)
class _Check:
    """What one check found, or else the cells that it needs."""

    caveat: Caveat | None = None
    needs: tuple[Cell, ...] = ()


def _is_near(fair_ratio: float, grounds: Grounds) -> bool:
    return 1 / _MISLEADING < fair_ratio / (grounds.judged.ratio or 1) < _MISLEADING


def _is_cleared_by(grounds: Grounds, row: Row) -> bool:
    """One fair round will do if it has the script's times, and the verdict has room to spare."""
    slow, fast = fair = [one.seconds for one in row.readings]
    own = (stopwatch_in(grounds.samples(n)[0], c.span) for n, c in enumerate(grounds.claim.sides))
    return (
        not any(one and one.compiled for one in own)
        and all(1 / _APART < a / b < _APART for a, b in zip(fair, grounds.seconds, strict=True))
        and _is_near(slow / fast, grounds)
        and not any(grounds.changes_at([slow * by, fast]) for by in (_FAR_APART, 1 / _FAR_APART))
    )


def _fair_ratio(grounds: Grounds, rows: Sequence[Row]) -> Judgement:
    """As it was, if code that compiles cannot be run again."""
    for side, cell in enumerate(grounds.claim.sides if not grounds.claim.of_compiling else ()):
        own = stopwatch_in(grounds.samples(side)[0], cell.span)
        if own and own.compiled and own.by == "clock" and not own.region:
            return grounds.judged
    if not rows:
        return grounds.judged
    slow, fast = ([row.readings[side].seconds for row in rows] for side in (0, 1))
    if len(rows) == 1:
        return replace(grounds.judged, fair_ratio=slow[0] / fast[0])
    ratio = intervals.ratio(slow, fast)
    low, high = finite(ratio.low), finite(ratio.high)
    return replace(grounds.judged, fair_ratio=ratio.estimate, fair_low=low, fair_high=high)


def _blame(grounds: Grounds, rows: Sequence[Row], can_go_on: bool) -> _Check:
    """Times only say where to look. A stopwatch is blamed for what a process then sees.

    The verdict of one that is at fault stands only if the fair rounds give it too.
    """
    claim, judged = grounds.claim, grounds.judged
    if not (judged.ratio and judged.fair_ratio):
        return _Check(_unchecked(grounds))
    means = [geometric_mean(row.readings[side].seconds for row in rows) for side in (0, 1)]
    decided = rules.decide(claim.kind, claim.threshold, [row.readings for row in rows]).verdict
    is_open = decided == "inconclusive"
    differs = grounds.changes_at(means)
    overturns = differs or (is_open and judged.verdict != "inconclusive")
    if not overturns and _is_near(judged.fair_ratio, grounds):
        return _Check()
    looks, can_look = _rows(claim.pending, grounds.rounds) if claim.pending else ([], False)
    flaws = {side: flaw for side in (0, 1) if (flaw := _suspected(grounds, side, rows))}
    seen = {
        side: _was_seen(flaw, claim.sides[side], [row.samples[side] for row in looks])
        for side, flaw in flaws.items()
    }
    is_suspect = differs or not _is_near(judged.fair_ratio, grounds)
    if not all(seen.values()) and can_look and len(looks) < (3 if is_suspect else 1):
        return _Check(needs=claim.pending)
    faults = [Fault(side_name(claim, side), flaws[side]) for side in flaws if seen[side]]
    hidden = [side for side in flaws if seen[side] is None]
    if (faults or (hidden and differs)) and is_open and can_go_on:
        return _Check(needs=claim.fair)
    if faults:
        holds = None if is_open else decided == "reproduced"
        fair = judged.fair_ratio, judged.fair_low, judged.fair_high
        return _Check(
            Caveat(StopwatchAtFault(tuple(faults), judged.ratio, *fair, holds), overturns)
        )
    if any((differs and not is_open) or _is_beyond_noise(grounds, side, rows) for side in hidden):
        return _Check(Caveat(WaitingChangesTheRatio(judged.ratio, judged.fair_ratio), differs))
    return _Check()


def _without_queueing(row: Row, span: Span | None) -> float:
    own, seconds = stopwatch_in(row.samples[0], span), row.readings[0].seconds
    spent = own.spent if own else None
    if spent is None or spent.wall <= 0:
        return seconds
    return seconds * min(max(spent.wall - spent.queued, 0) / max(spent.shown, 1e-9), 1)


def _running_second(grounds: Grounds, cell: Cell) -> _Check:
    """One process in which the later stopwatch is as fast by itself clears it.

    Time in which it waited for a core does not count. The machine may also have slowed down since
    the verdict's rounds, so the script then runs whole beside each further process.
    """
    claim = grounds.claim
    side = [one.span for one in claim.sides].index(cell.span)
    rows, can_go_on = _rows([cell], grounds.rounds)
    names = cell.stopwatch or "", claim.sides[1 - side].stopwatch or ""
    unchecked = _Check(Caveat(OrderUnchecked(*names), False))
    if not rows:
        if any(one[cell.name].needs_skipped for one in grounds.rounds if cell.name in one):
            return _Check()  # it works on the earlier's result, so there is no other order
        return _Check(needs=(cell,)) if can_go_on else unchecked
    pairs, can_pair = _rows([cell, claim.sides[side]], grounds.rounds)
    beside = median(row.readings[1].seconds for row in pairs) if len(pairs) >= _PAIRS else 0
    alone = min(_without_queueing(row, cell.span) for row in rows)
    overturns = grounds.changes_with(side, alone)
    if alone < max(grounds.seconds[side], beside) * (_APART if overturns else _FAR_APART):
        return _Check()
    own = stopwatch_in(rows[0].samples[0], cell.span)
    if own and own.compiled and claim.fair:
        return _Check()  # the earlier code compiled it, which the fair ratio covers
    if not beside:
        return _Check(needs=(cell, claim.sides[side])) if can_go_on and can_pair else unchecked
    # The load may have changed since the verdict's rounds, so the earlier's time is taken anew too.
    sides = [cell if index == side else one for index, one in enumerate(claim.sides)]
    if anew := _rows(sides, grounds.rounds)[0]:
        least = [min(row.readings[index].seconds for row in anew) for index in (0, 1)]
        overturns |= grounds.changes_at(least)
    return _Check(Caveat(RunningSecondHelps(*names, alone / grounds.seconds[side]), overturns))


def _misread(grounds: Grounds, factor: float) -> _Check:
    slow, fast = grounds.seconds
    reason = UnlikeFigures(Unlike.PRINTED_RATIO, factor=slow / fast * factor)
    return _Check(Caveat(reason, grounds.changes_at([slow * factor, fast])))


def checked(
    claim: Claim, judged: Judgement, rows: Sequence[Row], rounds: Sequence[Round]
) -> tuple[Judgement, tuple[Cell, ...]]:
    """With the caveats of the checks; or else the cells that they still need."""
    if judged.ratio is None or not (claim.fair or claim.alone or claim.misread):
        return judged, ()
    grounds = Grounds(claim, judged, rows[: judged.rounds], rounds, {})
    checks = []
    if claim.fair:
        fair, can_go_on = _rows(claim.fair, rounds)
        used = fair[: intervals.last_look(len(fair))]
        is_cleared = bool(fair) and not used and _is_cleared_by(grounds, fair[0])
        grounds = replace(grounds, judged=_fair_ratio(grounds, fair[:1] if is_cleared else used))
        if not is_cleared:
            is_short = can_go_on and not used
            checks.append(
                _Check(needs=claim.fair) if is_short else _blame(grounds, used, can_go_on)
            )
    if claim.alone:
        checks.append(_running_second(grounds, claim.alone))
    if claim.misread:
        checks.append(_misread(grounds, claim.misread))
    if needs := tuple(cell for check in checks for cell in check.needs):
        return judged, needs
    caveats = [check.caveat for check in checks if check.caveat]
    judged = replace(
        grounds.judged,
        caveats=(*(one.reason for one in caveats), *judged.caveats),
        stopwatch_at_fault=any(isinstance(one.reason, StopwatchAtFault) for one in caveats),
    )
    if first := next((one for one in caveats if one.overturns), None):
        judged = replace(judged, verdict="inconclusive", reason=first.reason)
    return judged, ()
