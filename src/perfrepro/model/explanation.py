"""The answers about one slowdown. Each is a file that one step writes."""

import math
from dataclasses import dataclass, field

from perfrepro.model.bisection import Bisection
from perfrepro.model.case import DEFAULT_MARGIN, Claim
from perfrepro.model.commits import Blame
from perfrepro.model.environment import Differences, Environment
from perfrepro.model.finding import Diagnosis
from perfrepro.model.frameworks import NUMERIC
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine
from perfrepro.model.profile import Account
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.model.stopwatch import Stopwatch
from perfrepro.model.timing import Timing
from perfrepro.model.workaround import Workaround

_SLOWDOWNS = ("slower", "at-least", "growth")
_DECIDED = ("reproduced", "not-reproduced", "reversed")


@dataclass(frozen=True)
class Answer:
    unknown: Reason | None = None  # why there is none, or only a part of one
    is_open: bool = False  # the same command takes this step again
    basis: str | None = None  # a digest of the answers that it was made from


@dataclass(frozen=True)
class Confirmation(Answer):
    """Is it real?"""

    claim: Claim | None = None
    judged: Judgement | None = None
    question: Reason | None = None  # what the issue leaves open about its stopwatches
    trouble: bool = False
    machine: Machine | None = None
    environments: dict[str, Environment] = field(default_factory=dict)
    loaded: tuple[str, ...] = ()  # the packages that the two sides import
    package: str | None = None  # whose releases are tried
    release: str | None = None  # that of the slow side
    good: str | None = None  # that of the fast side, where the sides differ in it alone
    fixes: dict[str, Judgement] = field(default_factory=dict)  # the case's own, if a run has them
    timings: tuple[Timing, ...] = ()
    imported: tuple[str, ...] = ()  # the packages that the slow side's own code names
    stopwatches: dict[str, Stopwatch] = field(default_factory=dict)  # that the sides read, by id

    @property
    def subjects(self) -> tuple[str, ...]:
        """Whose releases a verdict names. NumPy may only supply the data for another library."""
        others = [name for name in self.imported if name not in NUMERIC]
        is_plain = self.package and self.package not in NUMERIC
        return tuple(filter(None, (*others[: not is_plain], self.package)))

    @property
    def is_one_side(self) -> bool:
        return isinstance(self.question, OneSide)

    @property
    def is_real(self) -> bool:
        judged = self.judged
        return judged is not None and judged.verdict == "reproduced" and judged.kind in _SLOWDOWNS

    @property
    def ratio(self) -> float:
        return (self.judged and self.judged.ratio) or 1

    @property
    def margin(self) -> float:
        """From which it counts as slower. The factor of an `at-least` claim is none."""
        assert self.claim
        if self.claim.kind == "at-least":
            return min(self.claim.threshold, DEFAULT_MARGIN)
        return self.claim.threshold

    def remains(self, there: Judgement | None) -> bool | None:
        """By the claim's verdict in another release. Only an interval can rule a slowdown out."""
        if there is None or there.verdict not in _DECIDED:
            return None
        if there.high is not None and there.high < self.margin:
            return False
        return True if there.low is not None and there.low > self.margin else None

    def is_mostly_gone(self, there: Judgement | None) -> bool:
        """More than half of it, on the log scale that a bisection uses."""
        if there is None or there.ratio is None or there.reason in there.caveats:
            return self.remains(there) is False
        return self.remains(there) is False or there.ratio < math.sqrt(self.ratio)


@dataclass(frozen=True)
class Profiled(Answer):
    """Where is the added time?"""

    account: Account | None = None
    # Whose releases are tried, where the profile shows that and the sides do not.
    package: str | None = None
    release: str | None = None


@dataclass(frozen=True)
class Newest(Answer):
    """Is it in the newest release?"""

    newest: str | None = None
    later: dict[str, Judgement] = field(default_factory=dict)  # the claim there, if that is later


@dataclass(frozen=True)
class Cause(Answer):
    """Why is it slow?"""

    diagnosis: Diagnosis | None = None
    lines: dict[str, str] = field(default_factory=dict)  # the code at each FILE:LINE that it names


@dataclass(frozen=True)
class Since(Answer):
    """Since when?"""

    since: Bisection | None = None
    differences: Differences = field(default_factory=dict)


@dataclass(frozen=True)
class Fixed(Answer):
    """Which release removed most of it?"""

    fixed_in: str | None = None
    mended: Bisection | None = None  # from a fast later release back to the slow one
    later: dict[str, Judgement] = field(default_factory=dict)  # the claim at later releases
    differences: Differences = field(default_factory=dict)


@dataclass(frozen=True)
class Blamed(Answer):
    """Which commit?"""

    blame: Blame | None = None


@dataclass(frozen=True)
class Against(Answer):
    """Is it there with the user's own code?"""

    name: str | None = None  # as the user gave it; for a checkout, its branch and commit
    over: str | None = None  # the release over whose wheel its Python files were laid
    judged: Judgement | None = None  # the claim there
    gain: Judgement | None = None  # the slow side as reported, against the same there
    differences: Differences = field(default_factory=dict)  # from the reporter's environment


@dataclass(frozen=True)
class Helps(Answer):
    """What helps?"""

    workarounds: tuple[Workaround, ...] | None = None


@dataclass(frozen=True)
class Explanation:
    """All answers so far, by the names of their steps. A step that has not begun is open."""

    real: Confirmation = field(default_factory=lambda: Confirmation(is_open=True))
    hot: Profiled = field(default_factory=lambda: Profiled(is_open=True))
    newest: Newest = field(default_factory=lambda: Newest(is_open=True))
    cause: Cause = field(default_factory=lambda: Cause(is_open=True))
    since: Since = field(default_factory=lambda: Since(is_open=True))
    fixed: Fixed = field(default_factory=lambda: Fixed(is_open=True))
    commit: Blamed = field(default_factory=lambda: Blamed(is_open=True))
    fixing_commit: Blamed = field(default_factory=lambda: Blamed(is_open=True))
    against: Against = field(default_factory=Against)  # only if it is asked for
    workarounds: Helps = field(default_factory=lambda: Helps(is_open=True))

    @property
    def unknown(self) -> dict[str, Reason]:
        return {name: one.unknown for name, one in vars(self).items() if one.unknown}

    @property
    def later(self) -> dict[str, Judgement]:
        return self.fixed.later | self.newest.later

    @property
    def at_newest(self) -> Judgement | None:
        """The claim's verdict in the newest release, which may be the reporter's own."""
        if self.newest.newest and self.newest.newest == self.real.release:
            return self.real.judged
        return self.newest.later.get(self.newest.newest or "")

    @property
    def still_slow(self) -> bool | None:
        return self.real.remains(self.at_newest)
