"""Which commits brought a slowdown, or removed it."""

import math
from dataclasses import dataclass

from perfrepro.model.bisection import Bisection
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine
from perfrepro.model.reason import Reason

SHORT = 10  # digits of a hash
_LEAST_NAMED, _NEARLY_ALL = 1 / 3, 0.85  # of the whole change, on a log scale


@dataclass(frozen=True)
class Commit:
    hash: str
    subject: str
    pull: int | None = None  # the number of its pull request

    @property
    def short(self) -> str:
        return self.hash[:SHORT]


@dataclass(frozen=True)
class Jump:
    """A commit whose Python files change the time, by a verdict on fresh samples and one wheel."""

    commit: Commit
    judged: Judgement  # the slower of the two against the faster
    untested: int = 0  # commits just before it that do not run, so it may be any of them


@dataclass(frozen=True)
class Blame:
    """Between two releases. Its ratio is theirs."""

    ratio: float
    address: str | None = None  # of the repository, for links
    jumps: tuple[Jump, ...] = ()  # the earliest first
    why_not: Reason | None = None  # there is no jump
    no_history: Reason | None = None  # why no commit could be tried
    nightlies: Bisection | None = None
    suspects: tuple[Commit, ...] = ()  # touch the hot functions, and were not measured
    more_suspects: int = 0

    def share(self, jump: Jump) -> float:
        return math.log(jump.judged.ratio or 1) / math.log(self.ratio)

    @property
    def is_whole(self) -> bool:
        """The jumps hold most of the change, and their intervals leave room for nearly all."""
        most = math.prod(one.judged.high or math.inf for one in self.jumps)
        return sum(map(self.share, self.jumps)) > 0.5 and most > self.ratio**_NEARLY_ALL

    @property
    def commit(self) -> Commit | None:
        """The largest jump, if it is known to the commit and is no small part."""
        jump = max(self.jumps, key=self.share, default=None)
        is_named = jump and not jump.untested and self.share(jump) > _LEAST_NAMED
        return jump.commit if jump and is_named else None


@dataclass(frozen=True)
class KeptSearch:
    """What a search of commits found, which a case may keep so that its runs need no clone."""

    package: str
    slow: str  # the releases between which it searched
    fast: str
    is_fix: bool
    script: str
    figure: str | None  # the label of the number that was judged, if not the whole time
    held: tuple[str, ...]  # requirements that both releases had
    blame: Blame
    machine: Machine | None
    day: str
