"""A sample's time by each metric."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from perfrepro.judge import usage, warmup
from perfrepro.judge.gauges import amounts
from perfrepro.model.case import Cell, window
from perfrepro.model.gauges import FLOORS, GAUGES, LEAST_BYTES
from perfrepro.model.sample import Round, Sample
from perfrepro.model.stopwatch import METRIC, Span, Stopwatch
from perfrepro.model.timing import Calls

_CLOCK_TICK = 1e-9
_FEWEST_CALLS = 5
_first_steady = functools.lru_cache(maxsize=1024)(warmup.first_steady)


@dataclass(frozen=True)
class Reading:
    """A sample's time, or its amount by a gauge. After a time-out the true one is at least this."""

    seconds: float
    is_bound: bool = False
    lost: float = 0.0  # the share of it that went to waiting for a core


def first_steady(sample: Sample) -> int:
    return _first_steady(sample.calls, sample.one_time_calls)


def total(sample: Sample) -> float:
    return sample.setup + sum(sample.calls)


def ignores_cache(sample: Sample, metric: str) -> bool:
    """Whether the metric covers only calls that a compile cache cannot have sped up."""
    calls = window(metric)
    if calls is None:
        return metric == "steady"
    return calls.start > 0 and not any(index in calls for index in sample.compiling)


def serves(sample: Sample, metric: str) -> bool:
    return sample.cold or ignores_cache(sample, metric)


def stopwatch_in(sample: Sample, span: Span | None) -> Stopwatch | None:
    return next((one for one in sample.stopwatches if span and one.id == span.id), None)


def seconds_of(stopwatch: Stopwatch, span: Span) -> float:
    seconds = {
        "steady": stopwatch.total / stopwatch.count
        if stopwatch.steady is None
        else stopwatch.steady,
        "first": stopwatch.first,
        "mean": stopwatch.total / stopwatch.count,
        "total": stopwatch.total,
        "least": stopwatch.least,
        "median": stopwatch.median,
    }[span.statistic]
    return max(seconds, _CLOCK_TICK) / divisor_of(stopwatch, span)


def divisor_of(stopwatch: Stopwatch, span: Span) -> float:
    divides = span.divided and stopwatch.by in ("clock", "CUDA events")
    return (divides and stopwatch.divisor) or (span.per_turn and stopwatch.turns) or 1


def calls_of(stopwatch: Stopwatch | None) -> Calls | None:
    """A timer's repeats are means already."""
    if not (stopwatch and stopwatch.steady and stopwatch.slowest and stopwatch.by == "clock"):
        return None
    count = stopwatch.count - max(stopwatch.compiled, 1)
    return Calls(count, stopwatch.steady, stopwatch.slowest) if count >= _FEWEST_CALLS else None


def reading(sample: Sample, metric: str, span: Span | None = None) -> Reading | None:
    """None if the sample ended before the metric's first call began."""
    if sample.status == "failed":
        return None
    if metric in GAUGES:
        least = LEAST_BYTES if metric in FLOORS else _CLOCK_TICK
        return next((Reading(max(one, least)) for one in amounts.amounts(metric, [sample])), None)
    if metric == METRIC:
        found = stopwatch_in(sample, span) if sample.status == "ok" else None
        return Reading(seconds_of(found, span)) if found and span else None
    if metric == "printed":
        return Reading(sample.figure) if sample.figure else None
    cut = sample.status == "timeout" and len(sample.calls) < sample.planned
    times = (*sample.calls, sample.unfinished) if cut else sample.calls
    if metric == "total":
        return Reading(sample.setup + sum(times), cut)
    calls = window(metric) or range(first_steady(sample), sample.planned)
    seen = times[calls.start : calls.stop]
    if not seen:
        return None
    if cut and calls.stop > len(sample.calls):
        return Reading(max(sum(seen) / len(calls), _CLOCK_TICK), is_bound=True)
    return Reading(max(fmean(seen), _CLOCK_TICK))


@dataclass(frozen=True)
class Row:
    """A round that can be used for some cells by one metric."""

    samples: tuple[Sample, ...]
    readings: tuple[Reading, ...]
    sliced: bool = False  # what one of the readings covers


def usable_rows(
    rounds: Sequence[Round], cells: Sequence[Cell], metric: str, loaded: bool = False
) -> list[Row]:
    """With `loaded`, also those in which others took too much of the cores."""

    def counts(sample: Sample) -> bool:
        return serves(sample, metric) and (not sample.disturbance or (loaded and sample.bears_load))

    def read(sample: Sample, cell: Cell) -> Reading | None:
        found = reading(sample, metric, cell.span)
        lost = found and loaded and sample.bears_load and usage.lost(sample, metric)
        return replace(found, lost=lost) if found and lost else found

    found = []
    for taken in rounds:
        samples = [taken[cell.name] for cell in cells if cell.name in taken]
        if len(samples) < len(cells) or not all(map(counts, samples)):
            continue
        if metric in GAUGES:
            readings = list(map(Reading, amounts.as_compared(metric, samples, cells)))
        else:
            readings = list(filter(None, map(read, samples, cells)))
        if len(readings) == len(cells):
            sliced = window(metric) != range(1) and any(sample.sliced for sample in samples)
            found.append(Row(tuple(samples), tuple(readings), sliced))
    return found


def log_ratios(rows: Sequence[Row]) -> list[float]:
    return [math.log(row.readings[0].seconds / row.readings[-1].seconds) for row in rows]
