"""What came of `bisect`, with all that its report needs."""

from dataclasses import dataclass, field

from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Claim
from perfrepro.model.commits import Blame
from perfrepro.model.environment import Differences
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine
from perfrepro.model.profile import Account


@dataclass(frozen=True)
class Culprit:
    """Of the packages in which two environments differ."""

    ends: Judgement  # the bad environment against the good one
    differences: Differences
    moved: tuple[str, ...] = ()  # bring the slowdown, and could not be tested apart
    judged: Judgement | None = None  # with them against without them
    is_spread: bool = False  # other packages add to it


@dataclass(frozen=True)
class Search:
    found: Bisection
    names: dict[str, str]  # of all its points in order, for people
    machine: Machine | None
    package: str | None = None  # none where the points are commits, or no package stands out
    differences: Differences = field(default_factory=dict)  # of the last two locks
    subjects: dict[str, str] = field(default_factory=dict)  # of the last two commits
    asked: Claim | None = None  # of each pair of points
    account: Account | None = None  # of the last two points
    hunks: tuple[str, ...] = ()  # of the first bad commit, in the hot functions
    blame: Blame | None = None
    culprit: Culprit | None = None
    is_fix: bool = False  # its points run backwards, from a release that is fast again
    held: tuple[str, ...] = ()  # requirements that all its releases had
