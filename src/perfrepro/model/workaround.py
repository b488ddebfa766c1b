"""A change that was tried against a slowdown."""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Reason

# Ends the name of the slow side's environment with one package from another.
ALONE = "-alone"


class ChangeKind(str, Enum):
    VARIABLES = "variables"  # before the command
    FIRST_LINE = "first-line"
    COMPILE_CACHE = "compile-cache"  # a first line that helps from the second run on
    RELEASE = "release"
    VARIANT = "variant"  # of the case, such as a commenter's code


@dataclass(frozen=True)
class Workaround:
    """One that screening dropped has no claim, and says why."""

    change: str  # a line to paste, or the description of a variant
    claim: Judgement | None = None
    dropped: Reason | None = None
    kind: ChangeKind = ChangeKind.VARIABLES
    only_for: str | None = None

    @property
    def holds(self) -> bool:
        return self.claim is not None and self.claim.verdict == "reproduced"
