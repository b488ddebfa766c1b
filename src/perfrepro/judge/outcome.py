"""What a sample's raw facts mean: whether it counts, and the figure that it printed."""

from dataclasses import replace

from perfrepro.judge.figures import figures_of
from perfrepro.model import gauges
from perfrepro.model.case import Cell
from perfrepro.model.conditions import Conditions
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import measuring
from perfrepro.model.sample import Sample


def disturbance(sample: Sample, busy_limit: float) -> Reason | None:
    if sample.gpu_busy > busy_limit:
        return measuring.GpuWasBusy(sample.gpu_busy)
    if sample.gpu_shared and busy_limit < 1:
        return measuring.GpuWasBusy(None)
    if sample.busy > busy_limit:
        return measuring.CoresWereBusy(sample.busy)
    return sample.disturbance


def _figure(sample: Sample, label: str, rate: bool) -> float | Reason:
    """A rate is turned over. A reason says why there is none."""
    found = next(iter(figures_of(sample, label)), None)
    if found is None:
        return measuring.FigureNotPrinted(label)
    if found.kind == ("time" if rate else "rate"):
        return measuring.FigureOfOtherKind(label, is_rate=not rate, has_unit=bool(found.unit))
    return 1 / found.value if rate else found.value


def _false_claim(sample: Sample, cell: Cell) -> Reason | None:
    if sample.status == "ok" and cell.compiled and sample.counters.get("compiles") == 0:
        return measuring.NothingWasCompiled()
    has_course = sample.gauge and sample.gauge.course
    if sample.status == "ok" and cell.gauge in gauges.OF_ONE_SIDE and not has_course:
        return measuring.NoLoopToWatch(gauges.FEWEST_TURNS)
    # A script chooses its own device, and code without a framework may have none to choose.
    asked = cell.device == "cuda" or (sample.counters and not cell.script)
    if asked and sample.gpu and sample.peak_device_memory == 0 and not sample.used_gpu:
        return measuring.RanOnTheCpu()
    return None


def assessed(sample: Sample, cell: Cell, conditions: Conditions) -> Sample:
    limit = conditions.busy_limit
    bears_load = limit == Conditions.busy_limit and not (sample.gpu or sample.disturbance)
    sample = replace(sample, disturbance=disturbance(sample, limit), bears_load=bears_load)
    if cell.gauge in gauges.FLOORS:  # a neighbour takes none of its memory
        sample = replace(sample, disturbance=None)
    if sample.status == "failed":
        return sample
    found: float | Reason | None = _false_claim(sample, cell)
    if found is None and cell.figure and sample.status == "ok":
        found = _figure(sample, cell.figure, cell.rate)
    if isinstance(found, Reason):
        return replace(sample, status="failed", error=found)
    return replace(sample, figure=found)
