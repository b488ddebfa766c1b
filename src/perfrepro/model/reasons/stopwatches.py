"""What is wrong with a stopwatch or a printed figure, and what a claim on them must ask."""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.names import SideName
from perfrepro.model.reason import Reason


class Flaw(str, Enum):
    COMPILES = "compiles"
    STOPS_EARLY = "stops-early"  # work was pending when it stopped
    STARTS_EARLY = "starts-early"  # work was pending when it started


@dataclass(frozen=True)
class Fault:
    side: SideName
    flaw: Flaw


@dataclass(frozen=True)
class StopwatchAtFault(Reason):
    """`ratio` is the script's own. The others are with the device waited for, compiling apart."""

    faults: tuple[Fault, ...]
    ratio: float
    fair_ratio: float
    fair_low: float | None
    fair_high: float | None
    holds: bool | None  # the claim, when it is timed fairly; None if that is undecided


@dataclass(frozen=True)
class WaitingChangesTheRatio(Reason):
    """On a device that does not show all that is pending, so that no stopwatch is blamed."""

    ratio: float
    fair_ratio: float


@dataclass(frozen=True)
class StopwatchesUnchecked(Reason):
    """They could not be timed with the device waited for and compiling apart."""


@dataclass(frozen=True)
class RunningSecondHelps(Reason):
    later: str
    earlier: str
    factor: float  # its time by itself, over its time after the earlier


@dataclass(frozen=True)
class OrderUnchecked(Reason):
    """The later stopwatch could not be timed without the code of the earlier."""

    later: str
    earlier: str


@dataclass(frozen=True)
class InputWearsOut(Reason):
    """A timer repeats a statement on an input that the statement changes."""

    side: SideName
    name: str  # the variable that leads to it
    factor: float | None  # a run on the fresh input over one on the worn; None for an iterator


class Unlike(str, Enum):
    PROCESSOR_CLOCK = "processor-clock"  # `factor` is the wall time over the figure
    ONE_TURN = "one-turn"  # of `factor` turns, and the other side covers them all
    PRINTED_RATIO = "printed-ratio"  # the script prints numbers that are `factor` apart
    NO_UNIT = "no-unit"  # and the other side has one
    THINGS = "things"  # `texts` are what each counts
    TEXT = "text"  # `texts` follow the two numbers


@dataclass(frozen=True)
class UnlikeFigures(Reason):
    """Two figures that cannot be set against each other."""

    how: Unlike
    side: SideName | None = None
    factor: float | None = None
    texts: tuple[str, ...] = ()


@dataclass(frozen=True)
class LabelFitsSeveral(Reason):
    """And the figures give different verdicts."""

    label: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class NoSuchStopwatch(Reason):
    script: str
    wanted: str
    stopwatches: tuple[str, ...]


@dataclass(frozen=True)
class NothingToCompareWith(Reason):
    stopwatches: tuple[str, ...]


@dataclass(frozen=True)
class SpansOverlap(Reason):
    stopwatches: tuple[str, ...]


@dataclass(frozen=True)
class WhichStopwatches(Reason):
    """Two scripts time several things each, and nothing tells which belong together."""

    slow: tuple[str, ...]
    fast: tuple[str, ...]


@dataclass(frozen=True)
class NoSizes(Reason):
    """Growth was asked for."""

    stopwatches: tuple[str, ...]


@dataclass(frozen=True)
class OneSide(Reason):
    """Something was measured, and nothing that it could be set against."""

    has_failed: bool = False  # some code, which may have held the other side
    is_unfinished: bool = False


@dataclass(frozen=True)
class FirstProcessFailed(Reason):
    """Before it showed a stopwatch."""


@dataclass(frozen=True)
class NothingToReplace(Reason):
    """A variant's `instead` needs a stopwatch."""


@dataclass(frozen=True)
class GapUnsettled(Reason):
    """A fix or a cause is about a claim that asks a question."""
