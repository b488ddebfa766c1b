"""What a sample notes besides its times. `call` is an index, and -1 during set-up."""

from dataclasses import dataclass
from typing import Literal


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
    would_make: bool = False  # the code that read it makes it where it is missing


@dataclass(frozen=True)
class Inherited:
    """A file that an earlier process of the same script made, and that this one did not."""

    path: str
    seconds: float  # that the earlier process took
    stopwatches: dict[str, float]  # and each of its stopwatches, by id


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


@dataclass(frozen=True)
class Missed:
    """A path outside its own folders that a confined sample tried in vain."""

    path: str  # with ~ for the home folder
    own: bool = False  # its own code asked, at most through the standard library
    written: bool = False
    listed: bool = False
    is_there: bool = False  # so that only the sandbox kept it away
