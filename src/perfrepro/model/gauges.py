"""The metrics that are no mean time: what a process records for them, and what they come to."""

from dataclasses import dataclass

IMPORT, MEMORY, LEAK, DRIFT = GAUGES = ("import", "memory", "leak", "drift")
METRICS = ("time", *GAUGES)  # as a command and a reading name them
OF_ONE_SIDE = (LEAK, DRIFT)  # a side can be set against staying as it began
TRACING = "allocations"  # the gauge of a process that shows where a leak was allocated
FLOORS = {MEMORY: 10_000_000, LEAK: 3_000_000}  # bytes; a smaller gap counts as none
LEAST_BYTES = 1_000_000  # a ratio takes less for this much
FEWEST_TURNS = 10


@dataclass(frozen=True)
class Module:
    name: str
    parent: str  # whose import brought it in; empty for the script's own
    seconds: float  # without those that it imports


@dataclass(frozen=True)
class Part:
    """A module's seconds, or the bytes that a line allocated and that stayed."""

    name: str
    amount: float
    is_new: bool = False  # the fast side does not import it
    within: str = ""  # the library's line, below the user's


@dataclass(frozen=True)
class Course:
    """A loop, or a workload's calls, at up to 128 of its turns. Memory is above the imports."""

    place: str = ""  # of the loop
    turns: tuple[int, ...] = ()
    seconds: tuple[float, ...] = ()  # up to each of those turns
    host: tuple[int, ...] = ()
    device: tuple[int, ...] = ()
    is_cut: bool = False  # the process was ended before the loop was


@dataclass(frozen=True)
class Gauge:
    """Of one process."""

    peak: int = 0  # bytes of its process tree, above its imports
    modules: tuple[Module, ...] = ()  # the interpreter's own start among them
    course: Course | None = None
    allocations: tuple[Part, ...] = ()  # for each turn


@dataclass(frozen=True)
class Step:
    """The seconds of a turn, early in a loop and late."""

    early: float
    late: float


@dataclass(frozen=True)
class Gauged:
    """Of a claim. The tuples have an item for each side."""

    is_one_side: bool = False
    on_device: bool = False
    courses: tuple[Course, ...] = ()  # of a typical process
    steps: tuple[Step, ...] = ()
    parts: tuple[Part, ...] = ()  # that account for the gap, the largest first
    is_traced: bool = False  # allocations were looked for
