"""From an interval to a verdict, and the rule for when to stop."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from perfrepro.judge import intervals
from perfrepro.judge.intervals import LOOKS, Interval
from perfrepro.judge.readings import Reading
from perfrepro.model.judgement import Verdict

Rule = Callable[[Interval, float, bool], Verdict]


@dataclass(frozen=True)
class Decision:
    verdict: Verdict = "inconclusive"
    interval: Interval | None = None
    rounds: int = 0


def slower(interval: Interval, margin: float, last: bool) -> Verdict:
    if interval.low > margin:
        return "reproduced"
    if interval.high < 1 / margin:
        return "reversed"
    # An estimate below 1/margin may yet prove reversed, which says more.
    if interval.high < margin and (last or interval.estimate > 1 / margin):
        return "not-reproduced"
    return "inconclusive"


def same(interval: Interval, margin: float, last: bool) -> Verdict:
    if 1 / margin <= interval.low and interval.high <= margin:
        return "reproduced"
    if interval.low > margin or interval.high < 1 / margin:
        return "not-reproduced"
    return "inconclusive"


def above(interval: Interval, threshold: float, last: bool) -> Verdict:
    if interval.low > threshold:
        return "reproduced"
    return "not-reproduced" if interval.high < threshold else "inconclusive"


RULES: dict[str, Rule] = {
    "slower": slower,
    "cause": slower,
    "fix": slower,
    "same": same,
    "at-least": above,
    "growth": above,
}


def _ratio(rounds: Sequence[Sequence[Reading]]) -> Interval:
    slow, fast = zip(*rounds, strict=True)
    interval = intervals.ratio([r.seconds for r in slow], [r.seconds for r in fast])
    if any(reading.is_bound for reading in slow):
        interval = replace(interval, high=math.inf)
    if any(reading.is_bound for reading in fast):
        interval = replace(interval, low=-math.inf)
    return interval


def decide(
    kind: str, threshold: float, rounds: Sequence[Sequence[Reading]], sizes: Sequence[float] = ()
) -> Decision:
    """The first look that decides stands, whatever later rounds show.

    A round holds the slow and the fast reading, or one reading for each size.
    """
    decision = Decision(rounds=len(rounds))
    for look in (look for look in LOOKS if look <= len(rounds)):
        seen = rounds[:look]
        bounded = any(reading.is_bound for readings in seen for reading in readings)
        if sizes and bounded:
            return Decision(rounds=look)
        if sizes:
            interval = intervals.slope(sizes, [[r.seconds for r in readings] for readings in seen])
        else:
            interval = _ratio(seen)
        verdict = RULES[kind](interval, threshold, look == LOOKS[-1])
        # A bound shows only that its side is the slower one.
        if bounded and not (interval.low > 1 or interval.high < min(1, 1 / threshold)):
            verdict = "inconclusive"
        decision = Decision(verdict, interval, look)
        if verdict != "inconclusive":
            break
    return decision
