"""From an interval to a verdict, and the rule for when to stop."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from perfrepro.judge import intervals
from perfrepro.judge.intervals import LOOKS, Interval
from perfrepro.judge.readings import Reading
from perfrepro.model.judgement import Verdict

Rule = Callable[[Interval, float], Verdict]
_LOOKS_FOR_REVERSAL = 2  # after the one that refutes a claim


@dataclass(frozen=True)
class Decision:
    verdict: Verdict = "inconclusive"
    interval: Interval | None = None
    rounds: int = 0
    may_reverse: bool = False  # it is refuted, and another look may show the opposite
    may_be_luck: bool = False  # a few random draws may have made its rounds agree
    is_vague: bool = False  # it holds, and another look may say by how much

    @property
    def is_provisional(self) -> bool:
        """It takes more rounds if it can have them."""
        return self.may_reverse or self.may_be_luck or self.is_vague


def slower(interval: Interval, margin: float) -> Verdict:
    if interval.low > margin:
        return "reproduced"
    if interval.high < 1 / margin:
        return "reversed"
    return "not-reproduced" if interval.high < margin else "inconclusive"


def same(interval: Interval, margin: float) -> Verdict:
    if 1 / margin <= interval.low and interval.high <= margin:
        return "reproduced"
    if interval.low > margin or interval.high < 1 / margin:
        return "not-reproduced"
    return "inconclusive"


def above(interval: Interval, threshold: float) -> Verdict:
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
    """It holds both the ratio as measured, and that without the waiting for a core."""
    sides = list(zip(*rounds, strict=True))
    interval = intervals.ratio(*([r.seconds for r in side] for side in sides))
    unhindered = intervals.ratio(*([r.seconds * (1 - r.lost) for r in side] for side in sides))
    low, high = min(interval.low, unhindered.low), max(interval.high, unhindered.high)
    slow, fast = (any(reading.is_bound for reading in side) for side in sides)
    low, high = -math.inf if fast else low, math.inf if slow else high
    return replace(interval, low=low, high=high, unhindered=unhindered.estimate / interval.estimate)


def _looks(
    kind: str, threshold: float, rounds: Sequence[Sequence[Reading]], sizes: Sequence[float]
) -> Iterator[Decision]:
    for look in (look for look in LOOKS if look <= len(rounds)):
        seen = rounds[:look]
        bounded = any(reading.is_bound for readings in seen for reading in readings)
        if sizes and bounded:
            yield Decision(rounds=look)
            return
        if sizes:
            interval = intervals.slope(sizes, [[r.seconds for r in readings] for readings in seen])
        else:
            interval = _ratio(seen)
        verdict = RULES[kind](interval, threshold)
        # A bound shows only that its side is the slower one.
        if bounded and not (interval.low > 1 or interval.high < min(1, 1 / threshold)):
            verdict = "inconclusive"
        yield Decision(verdict, interval, look)


def _is_vague(look: Decision) -> bool:
    return look.verdict == "reproduced" and look.interval is not None and look.interval.is_vague


def first_that_decides(kind: str, threshold: float, looks: Iterable[Decision]) -> Decision:
    """Its verdict stands. Later looks may narrow a vague ratio, or reverse a refuted claim."""
    standing, spare = Decision(), _LOOKS_FOR_REVERSAL
    for look in looks:
        if standing.may_reverse and look.verdict not in ("not-reproduced", "reversed"):
            return replace(standing, may_reverse=False)
        if standing.is_vague and look.verdict != "reproduced":
            return replace(standing, is_vague=False)
        standing = look
        if look.verdict == "inconclusive":
            continue
        if RULES[kind] is slower and look.rounds < LOOKS[2] and _is_vague(look):
            standing = replace(look, is_vague=True)
            continue
        is_refuted = look.verdict == "not-reproduced" and RULES[kind] is slower
        if not (is_refuted and spare and look.interval and look.interval.estimate < 1 / threshold):
            break
        standing, spare = replace(look, may_reverse=look.rounds < LOOKS[-1]), spare - 1
    return standing


def decide(
    kind: str,
    threshold: float,
    rounds: Sequence[Sequence[Reading]],
    sizes: Sequence[float] = (),
    after: int = 0,
) -> Decision:
    """A round holds the slow and the fast reading, or one reading for each size.

    The looks up to round `after` are left out, since they were spent on other rounds.
    """
    if len(rounds) < LOOKS[0]:
        return Decision(rounds=len(rounds))
    looks = (look for look in _looks(kind, threshold, rounds, sizes) if look.rounds > after)
    return first_that_decides(kind, threshold, looks)
