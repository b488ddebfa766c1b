"""Why a claim of a case, or an entry of its matrix, is not measured."""

from dataclasses import dataclass

from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class NeedsGpu(Reason):
    pass


@dataclass(frozen=True)
class IsAboutTheCpu(Reason):
    """And the run used a GPU."""


@dataclass(frozen=True)
class ReplacesWithoutStopwatch(Reason):
    """A variant has `instead`, and its claim reads no stopwatch."""


@dataclass(frozen=True)
class NeedsTwoEnvironments(Reason):
    pass


@dataclass(frozen=True)
class NotMeasuredYet(Reason):
    pass
