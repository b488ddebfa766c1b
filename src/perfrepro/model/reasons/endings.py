"""Why a process did not end well."""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class ExitedEarly(Reason):
    status: int


@dataclass(frozen=True)
class Killed(Reason):
    signal: str


@dataclass(frozen=True)
class TimedOut(Reason):
    seconds: float
    calls: int | None  # that it had made; None before the timed phase
    planned: int


@dataclass(frozen=True)
class LackedSecret(Reason):
    """Its error names a variable that was held back."""

    error: Reason
    variable: str


class Barrier(str, Enum):
    READING = "reading"
    WRITING = "writing"
    FILE = "file"  # one of those two, or a process, which gives the same error
    NETWORK = "network"
    TASKS = "tasks"
    MEMORY = "memory"
    DISK = "disk"


@dataclass(frozen=True)
class MetTheSandbox(Reason):
    error: Reason
    barrier: Barrier
    path: str | None = None
