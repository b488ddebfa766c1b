"""One fresh process measuring one cell."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Leaf:
    """One array of a result. A long one is folded into fewer values than its size."""

    size: int
    values: tuple[float, ...]
    precision: str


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


Round = dict[str, Sample]  # by cell
