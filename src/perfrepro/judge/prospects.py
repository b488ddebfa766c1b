"""What more rounds could still show about an undecided claim."""

import math
from statistics import NormalDist

from perfrepro.judge.intervals import LOOKS, half_width
from perfrepro.judge.rules import RULES, Decision, slower
from perfrepro.model.case import Claim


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
