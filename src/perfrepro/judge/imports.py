"""Whether the imports, which times leave out, would give another verdict."""

import math
from collections.abc import Sequence
from statistics import median

from perfrepro.judge import intervals, rules
from perfrepro.judge.intervals import Interval
from perfrepro.judge.readings import Row
from perfrepro.model.case import DEFAULT_MARGIN, Claim
from perfrepro.model.judgement import Judgement, Verdict
from perfrepro.model.names import side_name
from perfrepro.model.reasons.imports import WithImports

_LEAST_SECONDS = 0.02  # between the sides' imports; a module or two of the standard library
_AGREEING = 0.75  # the share of rounds; the first may have had to read the libraries from disk


def _mostly(answers: Sequence[bool]) -> bool:
    return sum(answers) >= _AGREEING * len(answers)


def _longer_side(imports: Sequence[Sequence[float]]) -> int | None:
    """None where both import alike, which dilutes any gap and is no news."""
    by_luck = math.exp(intervals.half_width(intervals.last_look(len(imports)), 0))
    factor = max(DEFAULT_MARGIN, by_luck)
    for side in (0, 1):
        pairs = [(pair[side], pair[1 - side]) for pair in imports]
        if _mostly([own > max(other * factor, other + _LEAST_SECONDS) for own, other in pairs]):
            return side
    return None


def other_verdict(claim: Claim, judged: Judgement, rows: Sequence[Row]) -> WithImports | None:
    if claim.metric != "total" or len(rows) < intervals.LOOKS[0]:
        return None
    if not (judged.ratio and judged.low and judged.high):
        return None
    # Opening the GPU has a caveat of its own.
    imports = [[max(one.imports - one.device_start, 0) for one in row.samples] for row in rows]
    side = _longer_side(imports)
    if side is None:
        return None

    def verdict(low: float, high: float) -> Verdict:
        return rules.RULES[claim.kind](Interval(low, low, high), claim.threshold)

    ratios = [
        (row.readings[0].seconds + slow) / (row.readings[1].seconds + fast)
        for row, (slow, fast) in zip(rows, imports, strict=True)
    ]
    without, ratio = verdict(judged.low, judged.high), median(ratios)
    if not _mostly([verdict(one, one) != without for one in ratios]):
        return None
    if judged.low <= ratio <= judged.high:
        return None
    longer, shorter = (median(pair[at] for pair in imports) for at in (side, 1 - side))
    return WithImports(side_name(claim, side), longer, shorter, ratio)
