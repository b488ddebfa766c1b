"""Rounds that count although other processes took too much of the cores."""

from collections.abc import Iterator
from statistics import fmean

from perfrepro.judge import usage
from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.rules import Decision
from perfrepro.model.reasons.caveats import BusyRounds

_FAR_LESS = 1e-3
_ENOUGH_ROUNDS, _FAR_APART = 20, 1.15


def _unknown_sides(grounds: Grounds) -> Iterator[int]:
    """Those that the load may have slowed by any factor."""
    for side in range(len(grounds.claim.sides)):
        loaded = (sample for sample in grounds.samples(side) if sample.disturbance)
        if any(usage.lost(sample, grounds.claim.metric) is None for sample in loaded):
            yield side


def needs_calm(grounds: Grounds, decision: Decision) -> bool:
    """Whether the load could have made this verdict. It would hardly make unequal sides equal."""
    judged, unknown = grounds.judged, list(_unknown_sides(grounds))
    is_loaded = any(sample.disturbance for row in grounds.rows for sample in row.samples)
    if grounds.claim.sizes:
        return is_loaded
    if judged.verdict == "inconclusive" and is_loaded and decision.rounds >= _ENOUGH_ROUNDS:
        assert decision.interval
        slow, fast = grounds.means
        unhindered = [slow * decision.interval.unhindered, fast]
        is_far = not 1 / _FAR_APART < decision.interval.unhindered < _FAR_APART
        if is_far and grounds.verdict_at(unhindered) != grounds.verdict_at([slow, fast]):
            return True  # it slows one side far more, so no number of such rounds would decide
    if not unknown or judged.ratio is None:
        return False
    margin = min(judged.threshold, 1.25)
    if judged.verdict == "inconclusive":
        return not (judged.low or 0) <= 1 <= (judged.high or 1)
    if grounds.finds_no_gap and len(unknown) == 2 and 1 / margin < judged.ratio < margin:
        return False
    return any(grounds.changes_with(side, grounds.seconds[side] * _FAR_LESS) for side in unknown)


def busy_machine(grounds: Grounds) -> Iterator[Caveat]:
    loaded = [row for row in grounds.rows if any(one.disturbance for one in row.samples)]
    if loaded:
        share = fmean(sample.busy for row in loaded for sample in row.samples)
        yield Caveat(BusyRounds(share, len(loaded), len(grounds.rows)), overturns=False)
