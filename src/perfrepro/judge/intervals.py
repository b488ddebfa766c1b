"""Intervals over rounds. docs/method.md says why the looks and the floors are what they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import covariance, fmean, linear_regression, stdev, variance

# Student's t for a two-sided 99% interval at each look. A table keeps SciPy off measuring hosts;
# a test checks it against SciPy.
T_99 = {3: 9.924843, 5: 4.604095, 8: 3.499483, 12: 3.105807, 20: 2.860935, 30: 2.756386}
LOOKS = tuple(T_99)
# A few rounds can agree by luck, so an interval is at least this factor wide on each side.
_FLOORS = {3: 1.5, 5: 1.2, 8: 1.05, 12: 1.05}


@dataclass(frozen=True)
class Interval:
    """An estimate and its limits. An infinite limit is unknown."""

    estimate: float
    low: float = -math.inf
    high: float = math.inf


def _mean(values: Sequence[float], floor_scale: float = 1.0) -> Interval:
    rounds, mean = len(values), fmean(values)
    half = max(
        T_99[rounds] * stdev(values) / math.sqrt(rounds),
        math.log(_FLOORS.get(rounds, 1.0)) * floor_scale,
    )
    return Interval(mean, mean - half, mean + half)


def ratio(slow: Sequence[float], fast: Sequence[float]) -> Interval:
    """Of paired times, at a look."""
    logs = _mean([math.log(a / b) for a, b in zip(slow, fast, strict=True)])
    return Interval(math.exp(logs.estimate), math.exp(logs.low), math.exp(min(logs.high, 700)))


def slope(sizes: Sequence[float], rounds: Sequence[Sequence[float]]) -> Interval:
    """Of log time against log size, fitted in each round, at a look."""
    x = [math.log(size) for size in sizes]
    slopes = [linear_regression(x, [math.log(t) for t in times]).slope for times in rounds]
    # The floor applies to the ratio between the largest size and the smallest.
    return _mean(slopes, floor_scale=1 / (max(x) - min(x)))


def share(
    slow: Sequence[float], changed: Sequence[float], fast: Sequence[float]
) -> Interval | None:
    """(slow - changed) / (slow - fast) with Fieller's interval, at a look."""
    gained = [a - b for a, b in zip(slow, changed, strict=True)]
    gap = [a - b for a, b in zip(slow, fast, strict=True)]
    mean_gained, mean_gap = fmean(gained), fmean(gap)
    if mean_gap <= 0:
        return None
    spread = T_99[len(gap)] ** 2 / len(gap)
    a = mean_gap**2 - spread * variance(gap)
    b = mean_gained * mean_gap - spread * covariance(gained, gap)
    c = mean_gained**2 - spread * variance(gained)
    if a <= 0:
        return Interval(mean_gained / mean_gap)
    root = math.sqrt(max(b * b - a * c, 0))
    return Interval(mean_gained / mean_gap, (b - root) / a, (b + root) / a)


def last_look(rounds: int) -> int:
    return max((look for look in LOOKS if look <= rounds), default=0)


def next_look(rounds: int) -> int:
    return min((look for look in LOOKS if look > rounds), default=LOOKS[-1])


def time(seconds: Sequence[float]) -> Interval:
    """The geometric mean of one cell's times, at a look."""
    return ratio(seconds, [1.0] * len(seconds))
