"""What more rounds could still show about an undecided claim."""

import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist, median

from perfrepro.judge.intervals import LOOKS, half_width, moments
from perfrepro.judge.readings import Row, log_ratios
from perfrepro.judge.rules import RULES, Decision, slower
from perfrepro.model.case import Claim

_STALL = 8  # median deviations, which is over five standard ones under normal noise


def without_stalls(decision: Decision, rows: Sequence[Row]) -> Decision:
    """A ratio's estimate and spread as later rounds would have them, if a stall was a rare one."""
    assert decision.interval
    logs = log_ratios(rows)
    middle = median(logs)
    most = _STALL * median(abs(one - middle) for one in logs)
    mean, spread = moments([one for one in logs if abs(one - middle) <= most])
    return replace(
        decision, interval=replace(decision.interval, estimate=math.exp(mean), spread=spread)
    )


def distance(claim: Claim, decision: Decision) -> float:
    """From the estimate to the threshold that is in doubt, on the scale of the spread."""
    assert decision.interval
    estimate, threshold = decision.interval.estimate, claim.threshold
    if claim.sizes:
        return abs(estimate - threshold)
    has_two = claim.kind == "same" or (RULES[claim.kind] is slower and decision.may_reverse)
    thresholds = (threshold, 1 / threshold) if has_two else (threshold,)
    low, high = sorted((estimate, estimate * decision.interval.unhindered))
    return min(max(math.log(low / one), math.log(one / high), 0) for one in thresholds)


def rounds_to_decide(claim: Claim, decision: Decision) -> int | None:
    """If the estimate and the spread are the true ones. None if no number would do."""
    assert decision.interval
    spread, apart = decision.interval.spread, distance(claim, decision)
    later = (look for look in LOOKS if look > decision.rounds)
    return next((n for n in later if half_width(n, spread, not claim.sizes) < apart), None)


def chance(claim: Claim, decision: Decision, look: int) -> float:
    """That this later look decides, whichever way."""
    assert decision.interval
    spread = max(decision.interval.spread, 1e-9)
    moved = spread * math.sqrt(1 / decision.rounds - 1 / look)
    then = NormalDist(distance(claim, decision), moved)
    needed = half_width(look, spread, not claim.sizes)
    return 1 - then.cdf(needed) + then.cdf(-needed)
