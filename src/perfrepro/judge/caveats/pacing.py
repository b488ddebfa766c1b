"""Code that decides by a clock how long it runs, so that its whole time says nothing."""

import math
from collections.abc import Iterator
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.outputs.values import timings
from perfrepro.judge.readings import stopwatch_in, total
from perfrepro.model.reasons.caveats import OwnTimingsApart, PacesItself, StopwatchPaced
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC

_WORTH_A_WORD, _MOST_OF_IT = 0.1, 0.5  # shares of a side's time
_CLEARLY_APART = 1.5


def _share(grounds: Grounds, sample: Sample) -> float:
    seconds = sum(one.seconds for one in sample.paced if grounds.in_metric(one.call))
    whole = total(sample) if grounds.claim.metric == "total" else sum(sample.calls)
    return min(seconds / whole, 1.0) if whole else 0.0


def _observed(grounds: Grounds) -> Iterator[Caveat]:
    sides = range(len(grounds.claim.sides))
    shares = [median(_share(grounds, one) for one in grounds.samples(side)) for side in sides]
    if max(shares) < _WORTH_A_WORD:
        return
    side = shares.index(max(shares))
    paced = max((p for s in grounds.samples(side) for p in s.paced), key=lambda one: one.seconds)
    rest = [seconds * (1 - share) for seconds, share in zip(grounds.seconds, shares, strict=True)]
    # That part would be as long whichever side is slower, so it can hide any gap.
    yield Caveat(
        PacesItself(
            grounds.name(side), paced.by, paced.where, shares[side], grounds.claim.slow.script
        ),
        shares[side] >= _MOST_OF_IT or grounds.changes_at(rest) or grounds.finds_no_gap,
    )


def _own_timings(samples: list[Sample]) -> dict[str, list[float]]:
    """By label, the last time or rate that each run printed."""
    found: dict[str, list[float]] = {}
    for sample in samples:
        for label, value in timings(sample).items():
            found.setdefault(label, []).append(value)
    return found


def _contradicted(grounds: Grounds) -> Iterator[Caveat]:
    """Equal whole times beside unequal own timings show a pace that was not observed."""
    if grounds.claim.sizes or not all(cell.script for cell in grounds.claim.sides):
        return
    slow, fast = grounds.seconds
    if abs(math.log(max(slow, 1e-9) / max(fast, 1e-9))) > math.log(
        min(grounds.claim.threshold, 1.1)
    ):
        return
    ours, theirs = (_own_timings(grounds.samples(side)) for side in (0, 1))
    for label in (label for label in ours if label in theirs):
        low, high = sorted((ours[label], theirs[label]), key=median)
        if min(high) > max(low) * _CLEARLY_APART > 0:
            yield Caveat(OwnTimingsApart(median(high) / max(median(low), 1e-12)), overturns=True)
            return


def _within_stopwatches(grounds: Grounds) -> Iterator[Caveat]:
    for side, cell in enumerate(grounds.claim.sides):
        found = stopwatch_in(grounds.samples(side)[0], cell.span)
        if found and found.paced and not found.divisor:
            yield Caveat(StopwatchPaced(grounds.name(side)), overturns=True)


def self_paced(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric == METRIC:
        yield from _within_stopwatches(grounds)
    elif grounds.claim.metric != "printed":
        yield from list(_observed(grounds)) or _contradicted(grounds)
