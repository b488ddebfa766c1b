"""Code that decides by a clock how long it runs, so that its whole time says nothing."""

import math
from collections.abc import Iterator
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.outputs.values import values_of
from perfrepro.judge.readings import stopwatch_in, total
from perfrepro.judge.streams import shown
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC

_WORTH_A_WORD, _MOST_OF_IT = 0.1, 0.5  # shares of a side's time
_CLEARLY_APART = 1.5


def _remedy(grounds: Grounds) -> str:
    if not grounds.claim.slow.script:
        return "Make each call do a fixed amount of work."
    return "Judge the number that it prints, with --figure (in a case: figure)."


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
        f"{grounds.name(side)} decides for itself how long it runs ({paced.by} at {paced.where}, "
        f"{shares[side]:.0%} of its time), and that time says nothing of speed. {_remedy(grounds)}",
        shares[side] >= _MOST_OF_IT or grounds.changes_at(rest) or grounds.finds_no_gap,
    )


def _own_timings(samples: list[Sample]) -> dict[str, list[float]]:
    """By label, the last time or rate that each run printed."""
    found: dict[str, list[float]] = {}
    for sample in samples:
        for label, values in values_of(shown(sample)).items():
            if values[-1].role == "timing" and values[-1].kind == "number":
                found.setdefault(label, []).append(float(values[-1].text) * values[-1].scale)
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
            apart = f"{median(high) / max(median(low), 1e-12):.1f} times apart"
            text = f"The sides take equally long as a whole, but print timings that are {apart}."
            yield Caveat(f"{text} {_remedy(grounds)}", overturns=True)
            return


def _within_stopwatches(grounds: Grounds) -> Iterator[Caveat]:
    for side, cell in enumerate(grounds.claim.sides):
        found = stopwatch_in(grounds.samples(side)[0], cell.span)
        if found and found.paced and not found.divisor:
            text = "times a loop that a clock ends, which says nothing of speed"
            yield Caveat(f"{grounds.name(side)} {text}. Give it fixed work.", overturns=True)


def self_paced(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric == METRIC:
        yield from _within_stopwatches(grounds)
    elif grounds.claim.metric != "printed":
        yield from list(_observed(grounds)) or _contradicted(grounds)
