"""Where a search through releases or commits ended."""

from dataclasses import dataclass, field

from perfrepro.model.environment import Differences
from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class Companion:
    """The locks of two releases differ in speed, but not because of the package itself."""

    slow: str
    fast: str
    differences: Differences  # in other packages that the code loads, from the fast lock
    package: str | None = None  # the one of those that makes the difference
    judged: Judgement | None = None  # the slow lock, against itself with that one changed


@dataclass
class Bisection:
    claim: Judgement  # on the two releases that are named, or else on the ends
    last_good: str | None = None
    first_bad: str | None = None
    against_good: dict[str, Judgement] = field(default_factory=dict)
    skipped: dict[str, Reason] = field(default_factory=dict)
    between: list[str] = field(default_factory=list)  # releases within the answer's range
    spread: bool = False
    share: float | None = None  # of the whole slowdown, on a log scale
    before: Judgement | None = None  # another slowdown, from the good end to `last_good`
    after: Judgement | None = None  # and from `first_bad` to the bad end
    held: tuple[str, ...] = ()  # other packages in which the two locks differ, shown not to matter
    companion: Companion | None = None  # in place of the two releases

    def level(self, point: str) -> float:
        """Its time over that of the good end, or 1 where the two were not compared."""
        judged = self.against_good.get(point)
        return (judged and judged.ratio) or 1
