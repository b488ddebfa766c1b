"""What was noticed beside a verdict, and could not be accounted for."""

from dataclasses import dataclass

from perfrepro.model.names import SideName
from perfrepro.model.reason import Reason
from perfrepro.model.unfinished import Unfinished


@dataclass(frozen=True)
class UnfinishedWork(Reason):
    side: SideName
    work: Unfinished
    shared: bool = False  # the other side leaves the same
    more: int = 0  # other pieces that this side leaves


@dataclass(frozen=True)
class WentAnotherWay(Reason):
    """A handler did other work in place of what failed."""

    side: SideName
    exception: str
    where: str
    shared: bool = False


@dataclass(frozen=True)
class ResultReturnedAgain(Reason):
    side: SideName


@dataclass(frozen=True)
class PacesItself(Reason):
    side: SideName
    by: str
    where: str
    share: float  # of its time
    is_script: bool


@dataclass(frozen=True)
class OwnTimingsApart(Reason):
    """The whole times are equal, and the timings that the scripts print are not."""

    factor: float


@dataclass(frozen=True)
class StopwatchPaced(Reason):
    side: SideName


@dataclass(frozen=True)
class FirstProcessUnlike(Reason):
    side: SideName
    factor: float  # its time over that of later ones
    file: str | None = None  # that it left for them


@dataclass(frozen=True)
class LeftByEarlierRun(Reason):
    side: SideName
    factor: float | None  # the time of the process that left it over this run's, if that is known
    file: str


@dataclass(frozen=True)
class ReadsOtherSidesFile(Reason):
    side: SideName
    file: str


@dataclass(frozen=True)
class EditedWhileMeasured(Reason):
    side: SideName
    file: str


@dataclass(frozen=True)
class SameCodeLoaded(Reason):
    """Sides that stand for two checkouts load this from one place."""

    package: str


@dataclass(frozen=True)
class LockedPackageHidden(Reason):
    side: SideName
    package: str


@dataclass(frozen=True)
class VariableHeldBack(Reason):
    side: SideName
    name: str


@dataclass(frozen=True)
class MeasuredWithoutGpu(Reason):
    """Though the report is about one, or may be."""

    needs_one: bool
    is_known: bool = True


@dataclass(frozen=True)
class NoSideOnGpu(Reason):
    pass


@dataclass(frozen=True)
class SideOffGpu(Reason):
    side: SideName
    fell_back: bool  # the same code used it in another environment


@dataclass(frozen=True)
class GpuStartLeftOut(Reason):
    seconds: float


@dataclass(frozen=True)
class SpreadOverGpus(Reason):
    side: SideName
    call: str


@dataclass(frozen=True)
class BusyRounds(Reason):
    share: float  # of the cores, that others took in them
    busy: int
    rounds: int


@dataclass(frozen=True)
class DataOutOfReach(Reason):
    """A confined side went on without a file or folder that it had asked for."""

    side: SideName
    path: str
    is_there: bool
