"""What the probe saw while it watched one run."""

import tempfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from perfrepro.engine.left_behind import read_observed
from perfrepro.engine.recorder import Recorder
from perfrepro.judge.outcome import disturbance
from perfrepro.judge.readings import total
from perfrepro.model.case import Cell
from perfrepro.model.conditions import Conditions
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.diagnosis import NoObservation
from perfrepro.model.reasons.measuring import EnvironmentUnavailable
from perfrepro.model.sample import Sample

T = TypeVar("T")
_SLOWER_WHEN_WATCHED = 5
_SPARE_SECONDS = 60  # its samples may have had a warm compile cache


@dataclass(frozen=True)
class Placed:
    """Something at a line of the user's; the file is relative to the script's folder."""

    file: str | None = None
    line: int | None = None
    name: str = ""
    count: int = 0

    @property
    def site(self) -> tuple[str | None, int | None]:
        return self.file, self.line


@dataclass(frozen=True)
class Spent(Placed):
    labels: tuple[str, ...] = ()
    seconds: float = 0.0

    def label(self, kind: str) -> str | None:
        """What follows `kind:` in one of the labels."""
        found = (text.partition(":")[2] for text in self.labels if text.startswith(f"{kind}:"))
        return next(found, None)


@dataclass(frozen=True)
class Operations(Placed):
    """Counted within windows. `covered` is the seconds there that they account for."""

    small: int = 0
    row: int = 0
    conversion: int = 0
    joins: int = 0
    covered: float = 0.0


@dataclass(frozen=True)
class Unit(Placed):
    """A piece of code that was compiled `count` times."""

    own: bool = False  # not one of the framework's single operations
    changes: dict[str, int] = field(default_factory=dict)
    after_break: bool = False


@dataclass(frozen=True)
class Stopwatch(Placed):
    shown: float = 0.0
    missed: float = 0.0


@dataclass(frozen=True)
class Observation:
    spent: tuple[Spent, ...] = ()
    operations: tuple[Operations, ...] = ()
    remade: tuple[Placed, ...] = ()
    units: tuple[Unit, ...] = ()
    breaks: tuple[Placed, ...] = ()
    callbacks: tuple[Placed, ...] = ()
    modes: tuple[Placed, ...] = ()
    threads: Placed = Placed()
    stopwatches: tuple[Stopwatch, ...] = ()
    torch_calls: int = 0
    unhooked: tuple[str, ...] = ()
    frameworks: tuple[str, ...] = ()
    cores: int = 1
    cpu: float = 0.0  # seconds of all threads, imports aside
    wall: float = 0.0
    stretch: float = 1.0  # by which a neighbour may have lengthened its seconds
    failure: Reason | None = None
    disturbance: Reason | None = None

    @property
    def seconds(self) -> float:
        return sum(row.seconds for row in self.spent)


@dataclass(frozen=True)
class Traced:
    """Each operator's own seconds, by a framework's profiler."""

    host: dict[str, float] = field(default_factory=dict)
    gpu: dict[str, float] = field(default_factory=dict)
    seconds: float = 0.0  # of all that was traced


def limited(cell: Cell, samples: Iterable[Sample]) -> Cell:
    """With a time limit that fits what its samples took, since it holds the machine's turn."""
    walls = [one.wall for one in samples if one.cell == cell.name and one.status == "ok"]
    if not walls:
        return cell
    known = round(max(walls) * _SLOWER_WHEN_WATCHED + _SPARE_SECONDS)
    return replace(cell, timeout=min(cell.timeout, known))


def _run(
    recorder: Recorder, cell: Cell, kind: type[T], **options: object
) -> tuple[T | None, Sample | None, Reason | None]:
    if failure := recorder.environments[cell.environment].failure:
        return None, None, EnvironmentUnavailable(cell.environment, failure)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "observed.json")
        sample = recorder.observe(replace(cell, figure=None), {"out": str(out), **options})
        if not sample.error and (found := read_observed(kind, out)) is not None:
            return found, sample, None
        return None, None, NoObservation(sample.error, sample.tail)


def observe(recorder: Recorder, cell: Cell, cores: int) -> Observation:
    """Of a cell that reads a stopwatch, only the time under that."""
    seen, sample, failure = _run(recorder, cell, Observation, span=cell.span and asdict(cell.span))
    if seen is None or sample is None:
        return Observation(cores=cores, failure=failure)
    # --busy-limit is about timings, which are repeated. An observation is taken once.
    disturbed = disturbance(sample, Conditions.busy_limit)
    cpu = sample.cpu - sample.imports
    stretch = max(sample.wall / sample.cpu, 1) if disturbed and sample.cpu else 1
    return replace(
        seen, cores=cores, cpu=cpu, wall=sample.wall, stretch=stretch, disturbance=disturbed
    )


def profile(recorder: Recorder, cell: Cell, traces: Path | None) -> Traced | Reason:
    """Or why there is none. The trace is kept in `traces`."""
    if traces:
        traces.mkdir(parents=True, exist_ok=True)
    folder = str(traces.absolute()) if traces else None
    seen, sample, failure = _run(recorder, replace(cell, span=None), Traced, traces=folder)
    if seen is None or sample is None:
        return failure or Traced()
    host, gpu = (
        {name: one for name, one in (times or {}).items() if isinstance(one, float)}
        for times in (seen.host, seen.gpu)
    )
    return Traced(host, gpu, total(sample))
