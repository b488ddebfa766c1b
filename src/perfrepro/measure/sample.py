"""One fresh process measuring one cell, and its time by each metric."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Literal

from perfrepro.cases.blocks import window
from perfrepro.verdicts import warmup
from perfrepro.verdicts.equivalence import Leaf
from perfrepro.verdicts.rules import Reading

_CLOCK_TICK = 1e-9


@dataclass(frozen=True)
class GpuState:
    model: str
    driver: str
    sm_clock_mhz: int | None = None
    memory_clock_mhz: int | None = None
    temperature_c: int | None = None
    throttling: tuple[str, ...] = ()


@dataclass(frozen=True)
class Sample:
    """Times are seconds, without imports; memory is bytes."""

    key: str
    cell: str
    round: str
    status: Literal["ok", "timeout", "failed"]
    cold: bool
    planned: int
    started: str = ""
    wall: float = 0.0
    cpu: float = 0.0
    imports: float = 0.0
    setup: float = 0.0
    calls: tuple[float, ...] = ()
    compiling: tuple[int, ...] = ()  # the calls in which something was compiled or recorded
    resumed: tuple[int, ...] = ()  # the calls that followed a pause, in which others ran
    crowded: bool = False  # it started, and made its first call, beside other samples
    unfinished: float = 0.0  # spent in the call that the time limit cut off
    peak_memory: int = 0
    peak_device_memory: int = 0
    counters: dict[str, float] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    gpu: GpuState | None = None
    outputs: tuple[Leaf, ...] = ()
    printed: tuple[str, ...] = ()  # a script's outputs, as it wrote them
    figure: float | None = None
    unchecked: str | None = None
    disturbance: str | None = None
    error: str | None = None
    missing: str | None = None  # the module that the interpreter lacks
    tail: str = ""

    @cached_property
    def first_steady(self) -> int:
        return warmup.first_steady(self.calls, self.compiling)

    def ignores_cache(self, metric: str) -> bool:
        """Whether the metric covers only calls that a compile cache cannot have sped up."""
        calls = window(metric)
        if calls is None:
            return metric == "steady"
        return calls.start > 0 and not any(index in calls for index in self.compiling)

    def serves(self, metric: str) -> bool:
        return self.cold or self.ignores_cache(metric)

    def reading(self, metric: str) -> Reading | None:
        """None if the sample ended before the metric's first call began."""
        if self.status == "failed":
            return None
        if metric == "printed":
            return Reading(self.figure) if self.figure else None
        cut = self.status == "timeout" and len(self.calls) < self.planned
        times = (*self.calls, self.unfinished) if cut else self.calls
        if metric == "total":
            return Reading(self.setup + sum(times), cut)
        calls = window(metric) or range(self.first_steady, self.planned)
        seen = times[calls.start : calls.stop]
        if not seen:
            return None
        if cut and calls.stop > len(self.calls):
            return Reading(max(sum(seen) / len(calls), _CLOCK_TICK), is_bound=True)
        return Reading(max(fmean(seen), _CLOCK_TICK))
