"""What a sample notes besides its times. `call` is an index, and -1 during set-up."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Leaf:
    """One array of a result. A long one is folded into fewer values than its size."""

    size: int
    values: tuple[float, ...]
    precision: str  # that of the computation, as far as it can be told
    dtype: str = ""
    shape: tuple[int, ...] = ()  # without axes of length one
    picks: tuple[float, ...] = ()  # single elements of a folded array, which keep their own scale
    names: str = ""  # a checksum of its key, and of a series' index
    holes: str = ""  # of where it is infinite or masked
    whole: str = ""  # of its integers, which a float cannot all hold


@dataclass(frozen=True)
class Result:
    """What a later call returned."""

    call: int
    outputs: tuple[Leaf, ...] = ()
    unchanged: bool = False  # the same as the one before, and so not stored again


@dataclass(frozen=True)
class Stream:
    """Standard output or error of a sample and its children: all, or its two ends."""

    head: str = ""
    tail: str = ""
    left_out: int = 0  # bytes between the two
    checksum: int = 0  # of all of it
    early: int = 0  # characters written while half of a script's work still lay ahead


@dataclass(frozen=True)
class Caught:
    """An exception that did not end the sample."""

    kinds: tuple[str, ...]  # its class, and those that it derives from
    where: str
    # A handler for everything or for certain classes; a pool's task; a child; a printed traceback.
    by: Literal["broad", "narrow", "task", "process", "traceback"]
    reaction: Literal["works", "assigns", "retries", "leaves", "tells", "passes"] = "passes"
    skips: bool = True  # it left calls or turns of a loop undone
    operation: str = ""  # what the failing statement calls, or a child's program
    through: tuple[str, ...] = ()  # whose code it passed on its way up: own, standard, library
    own_kind: bool = False  # the user defined its class
    call: int = 0


@dataclass(frozen=True)
class Paced:
    """Time whose length the code chose by a clock."""

    by: str
    where: str
    seconds: float
    call: int = 0


@dataclass(frozen=True)
class Touched:
    """A file outside the sample's temporary folder."""

    path: str  # relative to the working directory, or with ~ for the home folder
    read: bool = False
    written: bool = False
    modified: float = 0.0  # when it had last been written as it was read, in Unix time
    checksum: str = ""  # of what was written, unless that is empty or large
    appended: bool = False  # it was opened only to add to its end


@dataclass(frozen=True)
class Usage:
    """How a timed phase was spent, in seconds and without imports."""

    wall: float
    main: float  # on a core, by the main thread
    cpu: float  # on cores, by all threads and by the children that have ended
    queued: float | None  # that the main thread waited for a core; None if the kernel does not say


@dataclass(frozen=True)
class GpuState:
    model: str
    driver: str
    sm_clock_mhz: int | None = None
    memory_clock_mhz: int | None = None
    temperature_c: int | None = None
    throttling: tuple[str, ...] = ()
    capability: float | None = None  # the compute capability, such as 8.6
    hidden: int = 0  # other GPUs that the user could see, and the sample could not
