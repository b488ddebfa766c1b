"""Intervals over rounds. README.md says why the looks and the floors are what they are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import covariance, fmean, linear_regression, variance

from perfrepro.model.judgement import VAGUE

# The rounds after which the rule looks, each with its part of the 1% by which a limit may be wrong
# over all looks together, and Student's t for that part. A table keeps SciPy off measuring hosts;
# a test checks it against SciPy.
SPENDING = {
    3: (0.003, 12.8518),
    5: (0.0015, 6.4348),
    8: (0.001, 4.7853),
    12: (0.0006, 4.3273),
    20: (0.0006, 3.8036),
    30: (0.0005, 3.6594),
    45: (0.0004, 3.6014),
    70: (0.0004, 3.5077),
    100: (0.0004, 3.4594),
    150: (0.0004, 3.4230),
    220: (0.00012, 3.7344),
    330: (0.00012, 3.7135),
    500: (0.00012, 3.6995),
    750: (0.00012, 3.6905),
    1100: (0.00012, 3.6848),
    1700: (0.00012, 3.6805),
    2500: (0.00012, 3.6780),
    4000: (0.00012, 3.6760),
    6000: (0.00012, 3.6749),
    10000: (0.00012, 3.6740),
}
LOOKS = tuple(SPENDING)
# A few rounds can agree by luck, so an interval is at least this factor wide on each side.
_FLOORS = {3: 1.6, 5: 1.3, 8: 1.05, 12: 1.05}


@dataclass(frozen=True)
class Interval:
    """An estimate and its limits. An infinite limit is unknown."""

    estimate: float
    low: float = -math.inf
    high: float = math.inf
    spread: float = 0.0  # the standard deviation over rounds; of a ratio, that of its logarithm
    unhindered: float = 1.0  # the factor on a ratio's estimate, had no side waited for a core

    @property
    def is_vague(self) -> bool:
        """Of a slowdown whose lower limit has under half of it, on a log scale."""
        return self.high < math.inf and self.low * VAGUE < self.estimate > self.low**2 > 1


def half_width(rounds: int, spread: float, floor_scale: float = 1.0) -> float:
    floor = math.log(_FLOORS.get(rounds, 1.0)) * floor_scale
    return max(SPENDING[rounds][1] * spread / math.sqrt(rounds), floor)


def moments(values: Sequence[float]) -> tuple[float, float]:
    """The mean and the standard deviation. `statistics.stdev` is exact, and slow."""
    mean = fmean(values)
    return mean, math.sqrt(sum((one - mean) ** 2 for one in values) / max(len(values) - 1, 1))


def of_logs(rounds: int, mean: float, spread: float, floor_scale: float = 1.0) -> Interval:
    half = half_width(rounds, spread, floor_scale)
    return Interval(math.exp(mean), math.exp(mean - half), math.exp(min(mean + half, 700)), spread)


def ratio(slow: Sequence[float], fast: Sequence[float]) -> Interval:
    """Of paired times, at a look."""
    return of_logs(len(slow), *moments([math.log(a / b) for a, b in zip(slow, fast, strict=True)]))


def slope(sizes: Sequence[float], rounds: Sequence[Sequence[float]]) -> Interval:
    """Of log time against log size, fitted in each round, at a look."""
    x = [math.log(size) for size in sizes]
    slopes = [linear_regression(x, [math.log(t) for t in times]).slope for times in rounds]
    mean, spread = moments(slopes)
    # The floor applies to the ratio between the largest size and the smallest.
    half = half_width(len(slopes), spread, floor_scale=1 / (max(x) - min(x)))
    return Interval(mean, mean - half, mean + half, spread)


def share(
    slow: Sequence[float], changed: Sequence[float], fast: Sequence[float]
) -> Interval | None:
    """(slow - changed) / (slow - fast) with Fieller's interval, at a look."""
    gained = [a - b for a, b in zip(slow, changed, strict=True)]
    gap = [a - b for a, b in zip(slow, fast, strict=True)]
    mean_gained, mean_gap = fmean(gained), fmean(gap)
    if mean_gap <= 0:
        return None
    spread = SPENDING[len(gap)][1] ** 2 / len(gap)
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
    """The geometric mean of one cell's times, at a look. The floors are for two cells' noise."""
    mean, spread = moments([math.log(one) for one in seconds])
    return of_logs(len(seconds), mean, spread, floor_scale=math.sqrt(0.5))
