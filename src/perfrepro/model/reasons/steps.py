"""Why a step has no answer, a search skipped a point, or a workaround was dropped."""

from dataclasses import dataclass

from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class StepBegins(Reason):
    step: str
    number: int
    steps: int
    seconds_left: float


@dataclass(frozen=True)
class CaseIsDraft(Reason):
    todo: tuple[str, ...]  # as case.yaml has it
    lock_failures: tuple[str, ...] = ()  # in the solver's words


@dataclass(frozen=True)
class StepRanOutOfTime(Reason):
    pass


@dataclass(frozen=True)
class NoLibraryToVary(Reason):
    pass


@dataclass(frozen=True)
class NoReleasesInIndex(Reason):
    package: str


@dataclass(frozen=True)
class FailedUnderObservation(Reason):
    error: Reason


# Points of a search.


@dataclass(frozen=True)
class PointHasNoRatio(Reason):
    pass


@dataclass(frozen=True)
class CommitNotCheckedOut(Reason):
    commit: str
    error: str  # git's


@dataclass(frozen=True)
class CommitNotBuilt(Reason):
    commit: str
    status: int
    output: str  # its last lines


@dataclass(frozen=True)
class LoadedFromCheckout(Reason):
    commit: str
    file: str


@dataclass(frozen=True)
class SearchedOnBusyMachine(Reason):
    pass


# Workarounds.


@dataclass(frozen=True)
class ChangeTimedOut(Reason):
    pass


@dataclass(frozen=True)
class ChangeFailed(Reason):
    error: Reason | None


@dataclass(frozen=True)
class ChangeGainedNothing(Reason):
    pass


@dataclass(frozen=True)
class OtherChangesGainedMore(Reason):
    pass
