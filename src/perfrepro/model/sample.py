"""One fresh process measuring one cell."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from perfrepro.model.facts import Caught, GpuState, Inherited, Missed, Paced, Touched, Usage
from perfrepro.model.gauges import Gauge
from perfrepro.model.outputs import Leaf, Result, Stream
from perfrepro.model.reason import Reason
from perfrepro.model.stopwatch import Printed, Stopwatch
from perfrepro.model.unfinished import Unfinished


@dataclass(frozen=True)
class Sample:
    """Times are seconds, without the import of libraries; memory is bytes."""

    key: str
    cell: str
    round: str
    status: Literal["ok", "timeout", "failed"]
    cold: bool
    planned: int
    started: str = ""
    begun: float = 0.0  # the same, in Unix time
    position: int = 0  # in its round
    seed: int | None = None  # of the order within rounds
    random_seed: int = 0  # that its generators got
    drew_few: bool = False  # it used one of them, for no more than a few hundred numbers
    wall: float = 0.0
    cpu: float = 0.0
    imports: float = 0.0
    setup: float = 0.0
    calls: tuple[float, ...] = ()
    compiling: tuple[int, ...] = ()  # the calls in which something was compiled
    recording: tuple[int, ...] = ()  # and those that recorded a CUDA graph
    resumed: tuple[int, ...] = ()  # the calls that followed a pause, in which others ran
    slices: int = 0  # in how many it ran, if it was in memory together with others
    crowded: bool = False  # it started, and made its first call, beside other samples
    unfinished: float = 0.0  # spent in the call that the time limit cut off
    unfinished_work: tuple[Unfinished, ...] = ()  # apart from what `caught` shows
    had_children: bool = False

    usage: tuple[Usage, ...] = ()  # up to the end of the first call, and of the later calls
    beside: bool = False  # another block was measured on this machine, on other cores
    busy: float = 0.0  # the share of the cores that others took
    gpu_busy: float = 0.0  # the largest share of the GPU that others took
    gpu_shared: bool = False  # others held the GPU, and the driver did not say what they took
    gpu_processes: int = 0  # of its own, that the driver saw on the GPU
    gpu_context: bool = False  # a framework in its main process opened the GPU
    device_start: float = 0.0  # what opening the GPU took, which counts among `imports`
    spread: str | None = None  # what it called to spread work over several GPUs
    disk_reads: int = 0  # blocks that were not in memory yet
    peak_memory: int = 0
    peak_device_memory: int | None = None
    gauge: Gauge | None = None
    counters: dict[str, float] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    gpu: GpuState | None = None

    outputs: tuple[Leaf, ...] = ()  # of the first call
    later: tuple[Result, ...] = ()
    unchecked: Reason | None = None  # why the first call's result could not be captured
    reused: bool = False  # the third call returned the very object that the second did
    stdout: Stream | None = None
    stderr: Stream | None = None
    warnings: tuple[str, ...] = ()  # those of several lines, as they stand in `stderr`
    caught: tuple[Caught, ...] = ()
    paced: tuple[Paced, ...] = ()
    # Variables that it asked for in vain; false where the name may as well be that of a setting.
    withheld: dict[str, bool] = field(default_factory=dict)
    files: tuple[Touched, ...] = ()
    missed: tuple[Missed, ...] = ()
    inherited: Inherited | None = None
    uses: tuple[str, ...] = ()  # ports, sockets and temporary files that another sample could use
    clock: str | None = None  # where the user's code reads one
    code: dict[str, str] | None = None  # a stamp for each module, library and input that it loaded
    named: str = ""  # one stamp for the paths that its variables, parameters and arguments name

    stopwatches: tuple[Stopwatch, ...] = ()
    printed_lines: tuple[Printed, ...] = ()
    needs_skipped: bool = False  # its timed code failed for want of the result of skipped code

    error: Reason | None = None
    missing: str | None = None  # the module that the interpreter lacks
    tail: str = ""

    # Earlier releases stored these in place of `unfinished_work`.
    background: float = 0.0
    left_running: int = 0
    reading: float = 0.0

    # `judge.outcome` derives these. Only the first release stored them, in place of their facts.
    disturbance: Reason | None = None
    figure: float | None = None
    printed: tuple[str, ...] = ()
    # Where the limit on others' load is the default, a load on the cores alone widens intervals.
    bears_load: bool = False

    @property
    def sliced(self) -> bool:
        return bool(self.slices or self.resumed)

    @property
    def one_time_calls(self) -> tuple[int, ...]:
        return tuple(sorted({*self.compiling, *self.recording}))

    @property
    def used_gpu(self) -> bool:
        """JAX and TensorFlow open the GPU even where they compute on the CPU."""
        return bool(self.peak_device_memory) or self.gpu_processes > self.gpu_context


@dataclass(frozen=True)
class Repeat:
    """A cell's process once more, with the `round` and the seed of an earlier one.

    It shows which outputs vary by themselves. No verdict uses its times.
    """

    repeat: Sample
    raced: bool = False  # its clocks ran too fast


Round = dict[str, Sample]  # by cell


def packages_in(samples: Iterable[Sample]) -> set[str]:
    """The names of the libraries and files that they loaded."""
    return {os.path.basename(path) for sample in samples for path in sample.code or ()}
