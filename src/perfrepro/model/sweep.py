"""A sweep's settings, and what it knows of each issue."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from perfrepro.model.conditions import Conditions
from perfrepro.model.explanation import Explanation
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.cases import NeedsGpu
from perfrepro.model.reasons.caveats import MeasuredWithoutGpu
from perfrepro.model.reasons.steps import NoLibraryToVary, StepRanOutOfTime
from perfrepro.model.triage import Triage

# In the table's order: what can be closed comes first.
State = Literal[
    "fixed", "not-seen", "still-slow", "undecided", "needs-gpu", "needs-input", "failed"
]
STATES: tuple[State, ...] = get_args(State)


@dataclass(frozen=True)
class Sweep:
    conditions: Conditions
    budget: float  # seconds, for each issue
    disk: int = 0  # bytes, for the cache
    model: str | None = None
    as_of: str | None = None
    repository: str | None = None  # in place of the packages' own
    elsewhere: bool = False  # other machines measure


@dataclass(frozen=True)
class Listed:
    """An issue of a sweep."""

    name: str  # of its folder
    source: str  # its path as it was given, or its address
    is_remote: bool = False
    file: str | None = None  # that holds today's text; None if that could not be had
    version: str = ""  # changes when the issue does
    failure: Reason | None = None  # why there is no file

    @property
    def folder(self) -> str:
        return f"issues/{self.name}"


def _of_confirmed(found: Explanation, device: str) -> State:
    if found.still_slow or isinstance(found.newest.unknown, NoLibraryToVary):
        return "still-slow"
    if found.still_slow is None:
        return "undecided"
    is_of_gpu = found.real.claim and found.real.claim.reported_on == "cuda"
    return "needs-gpu" if is_of_gpu and device == "cpu" else "fixed"


def state_of(triage: Triage) -> State:
    real = triage.explanation.real
    if triage.draft:
        return "failed" if triage.draft.lock_failures else "needs-input"
    reason = real.judged and real.judged.reason
    if isinstance(reason, NeedsGpu):
        return "needs-gpu"
    if isinstance(reason, MeasuredWithoutGpu) and reason.needs_one:
        return "needs-gpu"
    if real.question:
        return "needs-input"
    if real.judged is None:
        return "undecided" if real.unknown in (None, StepRanOutOfTime()) else "failed"
    if real.is_real:
        return _of_confirmed(triage.explanation, triage.device)
    if real.judged.verdict in ("not-reproduced", "reversed"):
        return "not-seen"
    return "failed" if real.judged.verdict in ("failed", "not-run") else "undecided"


@dataclass(frozen=True)
class Swept:
    issue: Listed
    triage: Triage
    text: str = ""  # a digest of the issue as it was read
    failure: Reason | None = None  # why it has no case, or no answer
    has_comment: bool = False

    @property
    def state(self) -> State:
        return "failed" if self.failure else state_of(self.triage)


@dataclass(frozen=True)
class Summary:
    """What the next sweep is set against."""

    title: str
    state: State
    text: str
    facts: dict[str, str] = field(default_factory=dict)  # by the table's column


@dataclass(frozen=True)
class LastSweep:
    day: str
    issues: dict[str, Summary]  # by name
