"""What a sample's raw facts mean: whether it counts, and the figure that it printed."""

from dataclasses import replace

from perfrepro.judge.figures import figures_of
from perfrepro.model.case import Cell
from perfrepro.model.conditions import Conditions
from perfrepro.model.sample import Sample


def disturbance(sample: Sample, busy_limit: float) -> str | None:
    if sample.gpu_busy > busy_limit:
        return f"another process used the GPU, for {sample.gpu_busy:.0%} of its time"
    if sample.gpu_shared and busy_limit < 1:
        return "another process used the GPU or held it; if it is idle, add --busy-limit 1"
    if sample.busy > busy_limit:
        return f"other processes took {sample.busy:.0%} of the cores"
    return sample.disturbance


def _figure(sample: Sample, label: str, rate: bool) -> float | str:
    """A rate is turned over. Text says why there is none."""
    found = next(iter(figures_of(sample, label)), None)
    if found is None:
        return f'it printed no single, clear number above zero after "{label}"'
    if found.kind == ("time" if rate else "rate"):
        remedy = f"{'drop' if rate else 'add'} higher-is-better"
        return f'its "{label}" is a {found.kind}; {remedy}' + ", or print a unit" * (not found.unit)
    return 1 / found.value if rate else found.value


def _false_claim(sample: Sample, cell: Cell) -> str | None:
    if sample.status == "ok" and cell.compiled and sample.counters.get("compiles") == 0:
        return "it is marked as compiled, but nothing was compiled"
    # A script chooses its own device, and code without a framework may have none to choose.
    asked = cell.device == "cuda" or (sample.counters and not cell.script)
    if asked and sample.gpu and sample.peak_device_memory == 0 and not sample.used_gpu:
        return "it asked for the GPU, but ran on the CPU"
    return None


def assessed(sample: Sample, cell: Cell, conditions: Conditions) -> Sample:
    limit = conditions.busy_limit
    bears_load = limit == Conditions.busy_limit and not (sample.gpu or sample.disturbance)
    sample = replace(sample, disturbance=disturbance(sample, limit), bears_load=bears_load)
    if sample.status == "failed":
        return sample
    found: float | str | None = _false_claim(sample, cell)
    if found is None and cell.figure and sample.status == "ok":
        found = _figure(sample, cell.figure, cell.rate)
    if isinstance(found, str):
        return replace(sample, status="failed", error=found)
    return replace(sample, figure=found)
