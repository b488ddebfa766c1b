"""What is known so far about one issue."""

from dataclasses import dataclass, field

from perfrepro.model.case import Reader
from perfrepro.model.explanation import Explanation
from perfrepro.model.reasons.steps import CaseIsDraft


@dataclass(frozen=True)
class Triage:
    title: str
    device: str
    command: str  # with its paths, so it is not posted
    url: str | None = None
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    reader: Reader | None = None
    draft: CaseIsDraft | None = None  # so nothing can be measured
    script: str | None = None  # that shows it without perfrepro
    explanation: Explanation = field(default_factory=Explanation)
