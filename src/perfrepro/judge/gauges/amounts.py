"""What one process comes to by each of these metrics, and what two of a round are compared as."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from perfrepro.model.case import Cell
from perfrepro.model.gauges import DRIFT, FLOORS, IMPORT, LEAK, LEAST_BYTES, MEMORY, Course, Step
from perfrepro.model.sample import Sample

_EARLY, _LATE = (0.1, 0.3), (0.8, 1.0)  # parts of the turns; what comes before is warm-up
_CLOCK_TICK = 1e-9


def _within(values: Sequence[float], start: float, end: float) -> Sequence[float]:
    first = min(round(len(values) * start), len(values) - 1)
    return values[first : max(round(len(values) * end), first + 1)]


def turn_times(course: Course) -> list[float]:
    """The mean between each two of its points."""
    pairs = itertools.pairwise(zip(course.turns, course.seconds, strict=True))
    return [max((end - start) / (b - a), _CLOCK_TICK) for (a, start), (b, end) in pairs]


def step(course: Course) -> Step:
    times = turn_times(course)
    return Step(median(_within(times, *_EARLY)), median(_within(times, *_LATE)))


def growth(levels: Sequence[int]) -> float:
    """Over the second half, at the pace of its slower quarter: a cache that fills stops growing.

    Each level is the lowest of an eighth of the turns, so garbage that is collected counts as none.
    """
    half, later, last = (min(_within(levels, end - 1 / 8, end)) for end in (1 / 2, 3 / 4, 1))
    return 2 * max(min(later - half, last - later), 0)


def courses(samples: Sequence[Sample]) -> list[Course]:
    """Over as many turns, if a loop was cut off."""
    found = [one.gauge.course for one in samples if one.gauge and one.gauge.course]
    if not any(one.is_cut for one in found):
        return found
    last = min(one.turns[-1] for one in found)

    def cut(one: Course) -> Course:
        end = max(sum(turn <= last for turn in one.turns), 2)
        kept = replace(one, turns=one.turns[:end], seconds=one.seconds[:end])
        return replace(kept, host=one.host[:end], device=one.device[:end], is_cut=True)

    return list(map(cut, found))


def is_on_device(metric: str, samples: Sequence[Sample]) -> bool:
    """A peak is the device's if all sides use one. A leak is where the slow side grows more."""
    if metric == LEAK:
        return any(growth(one.device) > growth(one.host) for one in courses(samples)[:1])
    return metric == MEMORY and all(one.peak_device_memory for one in samples)


def amounts(metric: str, samples: Sequence[Sample]) -> list[float]:
    """Seconds, bytes, or a late step over an early one. Fewer, if a sample has none."""
    gauges = [one.gauge for one in samples if one.gauge and one.status == "ok"]
    on_device = is_on_device(metric, samples)
    if len(gauges) < len(samples):
        return []
    if metric == IMPORT:
        return [sum(module.seconds for module in one.modules) for one in gauges]
    if metric == MEMORY and on_device:
        return [one.peak_device_memory or 0 for one in samples]
    if metric == MEMORY:
        return [one.peak for one in gauges]
    if metric == LEAK:
        return [growth(one.device if on_device else one.host) for one in courses(samples)]
    return [one.late / one.early for one in map(step, courses(samples))]


def of_sides(metric: str, samples: Sequence[Sample], cells: Sequence[Cell]) -> list[float]:
    pairs = zip(amounts(metric, samples), cells, strict=False)
    return [float(metric == DRIFT) if cell.is_level else amount for amount, cell in pairs]


def as_compared(metric: str, samples: Sequence[Sample], cells: Sequence[Cell]) -> list[float]:
    """A gap below the floor is none. Nor does a side drift because the other still warms up."""
    found = of_sides(metric, samples, cells)
    if metric in FLOORS:
        is_gap = len(found) != 2 or abs(found[0] - found[1]) >= FLOORS[metric]
        found = [max(one, LEAST_BYTES) for one in found]
        return found if is_gap else [math.sqrt(found[0] * found[1])] * 2
    if metric == DRIFT and len(found) == 2 and not cells[1].is_level:
        return [max(one, 1) for one in found]
    return found
