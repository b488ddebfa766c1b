"""The stopping rule's error rates, on seeded noise."""

import math
import random
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

from benchmarks import page
from benchmarks.page import table
from benchmarks.tools import MARGIN
from perfrepro.judge.intervals import LOOKS
from perfrepro.judge.readings import Reading
from perfrepro.judge.rules import decide

TRIALS = 10_000
RATIOS = (1, 1.25, 1.5, 2)
_BASE = 0.03  # normal noise that lies under drift, outliers and humps

# A factor on a sample's time, from its side (0 is the slow one) and its place in the run.
Noise = Callable[[random.Random, int, int], float]


def _normal(spread: float) -> Noise:
    return lambda draw, side, place: draw.gauss(1, spread)


def _skewed(spread: float) -> Noise:
    return lambda draw, side, place: 1 + spread * (draw.expovariate(1) - 1)


def _drift(draw: random.Random, side: int, place: int) -> float:
    return draw.gauss(1, _BASE) * (1 + 0.02 * place)


def _outliers(draw: random.Random, side: int, place: int) -> float:
    return draw.gauss(1, _BASE) * (3 if draw.random() < 0.05 else 1)


def _humps(apart: float, sides: tuple[int, ...]) -> Noise:
    """Equally likely, around a geometric mean of 1."""
    return lambda draw, side, place: (
        draw.gauss(1, _BASE) * math.sqrt(apart) ** (draw.choice((-1, 1)) if side in sides else 0)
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


def simulate(noise: str, ratio: float, trials: int = TRIALS) -> Counter[str]:
    """How often each verdict came, and how often the interval `covered` the true ratio."""
    draw, factor = random.Random(f"{noise} {ratio}"), NOISES[noise]
    counts: Counter[str] = Counter()
    for _ in range(trials):
        rounds = []
        for number in range(LOOKS[-1]):
            first = draw.getrandbits(1)
            slow, fast = (factor(draw, side, 2 * number + (side != first)) for side in (0, 1))
            rounds.append((Reading(ratio * slow), Reading(fast)))
        decision = decide("slower", MARGIN, rounds)
        assert decision.interval
        counts[decision.verdict] += 1
        counts["covered"] += decision.interval.low <= ratio <= decision.interval.high
    return counts


def run() -> str:
    with ProcessPoolExecutor() as pool:
        begun = {(n, ratio): pool.submit(simulate, n, ratio) for n in NOISES for ratio in RATIOS}

    def rate(noise: str, ratio: float, *outcomes: str) -> float:
        return sum(begun[noise, ratio].result()[outcome] for outcome in outcomes) / TRIALS

    alarms = {noise: rate(noise, 1, "reproduced", "reversed") for noise in NOISES}
    covered = {noise: min(rate(noise, ratio, "covered") for ratio in RATIOS) for noise in NOISES}
    found = {noise: rate(noise, 1.25, "reproduced") for noise in NOISES}
    denied = {noise: rate(noise, 1.25, "not-reproduced", "reversed") for noise in NOISES}
    page.quote(
        simulated_alarms=max(alarms.values()),
        simulated_coverage=min(covered.values()),
        simulated_found=min(found.values()),
        simulated_denied=max(denied.values()),
    )
    return table(
        ("Noise", "False alarms", "Coverage", "1.25× found", "1.25× denied", "Targets"),
        (
            (
                noise,
                f"{alarms[noise]:.2%}",
                f"{covered[noise]:.1%}",
                f"{found[noise]:.1%}",
                f"{denied[noise]:.2%}",
                page.against(alarms[noise] <= 0.01 and covered[noise] >= 0.94, "1%, 94%"),
            )
            for noise in NOISES
        ),
    )
