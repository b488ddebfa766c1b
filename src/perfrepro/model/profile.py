"""Where one side's time goes, and where two sides' times differ."""

from dataclasses import dataclass

from perfrepro.model.finding import Operator

TOP_LEVEL = "<module>"  # the code of a script or a statement that is in no function
GENERATED = "<generated>"  # as a file: machine code that a compiler made while the process ran


@dataclass(frozen=True)
class Function:
    """It has no line, so it is the same function in a release where it has moved."""

    name: str
    file: str  # as below site-packages, or the script's folder
    package: str | None = None  # as the index names it; None for the user's code and the system's
    is_native: bool = False
    is_stripped: bool = False  # its file has no symbol for it, so `name` is its Python caller's

    @property
    def library(self) -> str:
        """A compiled file's name, or else what the module is imported from."""
        if self.is_native:
            return self.file.rpartition("/")[2]
        return self.file.partition("/")[0].removesuffix(".py")


@dataclass(frozen=True)
class Stack:
    functions: tuple[int, ...]  # their places in the profile's list, the outermost first
    share: float  # of the time
    waits: bool = False  # nothing was at work


@dataclass(frozen=True)
class Profile:
    functions: tuple[Function, ...]
    stacks: tuple[Stack, ...]
    looks: float  # as many looks of equal weight would be as precise
    seconds: float  # that the shares are of


@dataclass(frozen=True)
class Hot:
    """Its seconds include those of all that it calls."""

    function: Function
    callers: tuple[Function, ...]  # the nearest first
    slow_seconds: float
    fast_seconds: float | None
    share: float  # of the gap, or of the time of a lone side
    is_own: bool = True  # most of that share is in its own code, and not in what it calls
    waits: bool = False  # for most of that share
    slow_calls: float | None = None  # in those seconds
    fast_calls: float | None = None


@dataclass(frozen=True)
class Account:
    """Where the added time is, or the time of a lone side."""

    slow: Profile
    fast: Profile | None = None
    hot: tuple[Hot, ...] = ()
    is_spread: bool = False  # no function holds most of it
    operators: tuple[Operator, ...] = ()

    @property
    def holder(self) -> Hot | None:
        return self.hot[0] if self.hot and not self.is_spread else None
