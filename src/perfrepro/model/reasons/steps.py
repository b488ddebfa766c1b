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


@dataclass(frozen=True)
class NoRepository(Reason):
    package: str


@dataclass(frozen=True)
class RepositoryUnreachable(Reason):
    address: str


@dataclass(frozen=True)
class NoTag(Reason):
    release: str


@dataclass(frozen=True)
class NotInPythonFiles(Reason):
    """The same commit's Python files are fast on one release's wheel and slow on the other's."""

    package: str
    others: tuple[str, ...]  # that the code loads, and that differ between the two
    has_compiled: bool = True


@dataclass(frozen=True)
class CompiledUnderSameCallers(Reason):
    """The gap stays when the hot native function's Python callers are those of the fast release."""


@dataclass(frozen=True)
class OverlaysShowNothing(Reason):
    package: str
    is_native: bool  # the added time is in compiled code


# Points of a search.


@dataclass(frozen=True)
class ReleaseWithdrawn(Reason):
    pass


@dataclass(frozen=True)
class RunsOnNoWheel(Reason):
    commit: str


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


# Jobs of a sweep.


@dataclass(frozen=True)
class JobCrashed(Reason):
    log: str
    last_line: str


@dataclass(frozen=True)
class JobLost(Reason):
    log: str
