"""A change that was tried against a slowdown."""

from dataclasses import dataclass

from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Why


@dataclass(frozen=True)
class Workaround:
    """One that screening dropped has no claim, and says why."""

    change: str  # a line to paste: variables before the command, code, or a pip command
    claim: Judgement | None = None
    dropped: Why | None = None

    @property
    def holds(self) -> bool:
        return self.claim is not None and self.claim.verdict == "reproduced"
