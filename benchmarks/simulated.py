"""The stopping rule's error rates, on seeded noise."""

import math
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from numpy.typing import NDArray

from benchmarks import page
from benchmarks.page import table
from benchmarks.tools import MARGIN
from perfrepro.judge.intervals import LOOKS, of_logs
from perfrepro.judge.rules import Decision, first_that_decides, slower

TRIALS = 40_000
RATIOS = (1, MARGIN, 1.25, 3)
_BASE = 0.03  # normal noise that lies under drift, outliers and humps

Factors = NDArray[np.float64]
# Factors on the times of samples, from their side (0 is the slow one) and their places in the run.
Noise = Callable[[np.random.Generator, int, NDArray[np.int64]], Factors]


def _normal(spread: float) -> Noise:
    return lambda draw, side, places: draw.normal(1, spread, len(places))


def _skewed(spread: float) -> Noise:
    return lambda draw, side, places: 1 + spread * (draw.exponential(1, len(places)) - 1)


def _drift(draw: np.random.Generator, side: int, places: NDArray[np.int64]) -> Factors:
    return draw.normal(1, _BASE, len(places)) * (1 + 0.02 * places)


def _outliers(draw: np.random.Generator, side: int, places: NDArray[np.int64]) -> Factors:
    return draw.normal(1, _BASE, len(places)) * np.where(draw.random(len(places)) < 0.05, 3, 1)


def _humps(apart: float, sides: tuple[int, ...]) -> Noise:
    """Equally likely, around a geometric mean of 1."""
    return lambda draw, side, places: (
        draw.normal(1, _BASE, len(places))
        * apart ** ((draw.integers(0, 2, len(places)) - 0.5) * (side in sides))
    )


NOISES: dict[str, Noise] = {
    "normal, 3%": _normal(0.03),
    "normal, 10%": _normal(0.10),
    "skewed, 3%": _skewed(0.03),
    "skewed, 10%": _skewed(0.10),
    "steady drift": _drift,
    "5% of samples 3 times slower": _outliers,
    "humps 1.3 apart, one side": _humps(1.3, (0,)),
    "humps 1.3 apart, both sides": _humps(1.3, (0, 1)),
    "humps 1.5 apart, one side": _humps(1.5, (0,)),
    "humps 1.5 apart, both sides": _humps(1.5, (0, 1)),
}


def _looks(draw: np.random.Generator, factor: Noise, ratio: float) -> Iterator[Decision]:
    """Draws rounds only as the rule asks for them. Each side goes first in one of a pair."""
    total = squares = 0.0
    coins = draw.integers(0, 2, LOOKS[-1] // 2, dtype=bool)
    for before, look in zip((0, *LOOKS), LOOKS, strict=False):
        numbers = np.arange(before, look)
        first = coins[numbers // 2] ^ (numbers % 2)
        slow, fast = (factor(draw, side, 2 * numbers + (first != side)) for side in (0, 1))
        logs = np.log(slow / fast)
        total, squares = total + logs.sum(), squares + logs @ logs
        spread = math.sqrt(max(squares - total**2 / look, 0) / (look - 1))
        interval = of_logs(look, math.log(ratio) + total / look, spread)
        yield Decision(slower(interval, MARGIN), interval, look)


def simulate(noise: str, ratio: float, trials: int = TRIALS) -> Counter[str]:
    """How often each verdict came, how often `soon`, and how often its interval `covered`."""
    draw = np.random.default_rng(zlib.crc32(f"{noise} {ratio}".encode()))
    counts: Counter[str] = Counter()
    for _ in range(trials):
        decision = first_that_decides("slower", MARGIN, _looks(draw, NOISES[noise], ratio))
        assert decision.interval
        counts[decision.verdict] += 1
        counts["soon"] += decision.rounds <= 5
        counts["covered"] += decision.interval.low <= ratio <= decision.interval.high
    return counts


def run() -> str:
    with ProcessPoolExecutor() as pool:
        begun = {(n, ratio): pool.submit(simulate, n, ratio) for n in NOISES for ratio in RATIOS}

    def rates(ratio: float, *outcomes: str) -> dict[str, float]:
        return {n: sum(begun[n, ratio].result()[o] for o in outcomes) / TRIALS for n in NOISES}

    alarms, at_margin = rates(1, "reproduced", "reversed"), rates(MARGIN, "reproduced")
    denied, soon = rates(1.25, "not-reproduced", "reversed"), rates(3, "soon")
    covered = {n: min(rates(ratio, "covered")[n] for ratio in RATIOS) for n in NOISES}
    page.quote(
        simulated_alarms=max(alarms.values()),
        simulated_at_margin=max(at_margin.values()),
        simulated_coverage=min(covered.values()),
        simulated_denied=max(denied.values()),
    )
    header = ("Noise", "Reproduced at the margin", "False alarms", "Coverage", "1.25× denied")
    return table(
        (*header, "3× within five rounds", "Target"),
        (
            (
                noise,
                f"{at_margin[noise]:.2%}",
                f"{alarms[noise]:.2%}",
                f"{covered[noise]:.1%}",
                f"{denied[noise]:.2%}",
                f"{soon[noise]:.0%}",
                page.against(at_margin[noise] <= 0.01, "1% at the margin"),
            )
            for noise in NOISES
        ),
    )
