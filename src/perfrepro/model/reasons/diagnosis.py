"""What shows a cause of lost time, what mends it, and why one could not be looked for."""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class LongCompile(Reason):
    function: str
    seconds: float


@dataclass(frozen=True)
class CompiledAgain(Reason):
    function: str
    count: int
    changes: tuple[str, ...]  # the most frequent first
    others: int  # functions that repeat too


@dataclass(frozen=True)
class GraphBreaks(Reason):
    count: int
    most_frequent: str


class Seen(str, Enum):
    CALLBACK = "callback"
    BUSY_PIPELINE = "busy-pipeline"
    WAITING_FOR_BATCHES = "waiting-for-batches"
    SINGLE_ROWS = "single-rows"
    PREDICT = "predict"
    REMADE = "remade"
    SMALL_OPERATIONS = "small-operations"
    SINGLE_VALUES = "single-values"
    LISTS = "lists"
    MODES = "modes"


@dataclass(frozen=True)
class Observed(Reason):
    what: Seen
    count: int = 0  # at least
    names: tuple[str, ...] = ()  # of what is made anew, or of the modes that are on


@dataclass(frozen=True)
class ThreadsOnCores(Reason):
    threads: int
    cores: int


@dataclass(frozen=True)
class DeviceWorksOn(Reason):
    """After a stopwatch has stopped."""

    shown: float  # seconds
    missed: float


@dataclass(frozen=True)
class SwitchedOff(Reason):
    """The change that rids a script of a cause."""

    cause: str
    threads: int = 0  # that are left


@dataclass(frozen=True)
class TimeLost(Reason):
    """A finding's evidence. Once it is confirmed, `change` made the script `gain` times faster."""

    seconds: float
    of_seconds: float
    sign: Reason
    change: SwitchedOff | None = None
    gain: float | None = None


@dataclass(frozen=True)
class RemedyFor(Reason):
    cause: str
    trigger: str | None = None  # what sets it off, as the probe names that


@dataclass(frozen=True)
class HookMissing(Reason):
    hook: str  # as the probe names it


@dataclass(frozen=True)
class ObservationDisturbed(Reason):
    by: Reason


@dataclass(frozen=True)
class NoFramework(Reason):
    pass


@dataclass(frozen=True)
class NoObservation(Reason):
    error: Reason | None = None  # none if it ended well, and left nothing that can be read
    last_words: str = ""


@dataclass(frozen=True)
class CannotTrace(Reason):
    machine: str | None = None  # if it is the processor's kind that stands in the way


@dataclass(frozen=True)
class TooShortToProfile(Reason):
    pass
