"""A caveat, and whether it could overturn a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median_high

from perfrepro.judge import intervals, rules
from perfrepro.judge.readings import Row
from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement, Verdict
from perfrepro.model.names import SideName, side_name
from perfrepro.model.reason import Reason
from perfrepro.model.sample import Round, Sample


@dataclass(frozen=True)
class Caveat:
    reason: Reason
    overturns: bool


@dataclass(frozen=True)
class Grounds:
    """All that a verdict rests on."""

    claim: Claim
    judged: Judgement
    rows: Sequence[Row]  # those that it used
    rounds: Sequence[Round]  # all, since one that was not used may have left something behind
    environments: dict[str, Environment]

    def name(self, side: int) -> SideName:
        return side_name(self.claim, side)

    def samples(self, side: int) -> list[Sample]:
        return [row.samples[side] for row in self.rows]

    @property
    def seconds(self) -> list[float]:
        """Of each side, as the median over rounds."""
        columns = zip(*(row.readings for row in self.rows), strict=True)
        return [median_high(one.seconds for one in column) for column in columns]

    @property
    def means(self) -> list[float]:
        """The same, as the geometric mean, which the verdict is about."""
        columns = zip(*(row.readings for row in self.rows), strict=True)
        return [geometric_mean(one.seconds for one in column) for column in columns]

    def verdict_at(self, seconds: Sequence[float]) -> Verdict:
        """If the sides took exactly this long."""
        seconds = [max(one, 1e-9) for one in seconds]
        if self.claim.sizes:
            sizes = [cell.size or 1 for cell in self.claim.sizes]
            value = intervals.slope(sizes, [seconds] * intervals.LOOKS[0]).estimate
        else:
            value = seconds[0] / seconds[1]
        exact = intervals.Interval(value, value, value)
        return rules.RULES[self.claim.kind](exact, self.claim.threshold)

    def changes_at(self, seconds: Sequence[float]) -> bool:
        """Whether the verdict would be another if the sides took this long."""
        return self.verdict_at(seconds) != self.verdict_at(self.seconds)

    @property
    def finds_no_gap(self) -> bool:
        """Whether equal sides would get the same verdict."""
        return not self.changes_at([1.0] * len(self.claim.sides))

    def changes_with(self, side: int, seconds: float = math.inf) -> bool:
        """Whether the verdict would be another if this side's true time were `seconds`."""
        other = [*self.seconds[:side], min(seconds, 1e30), *self.seconds[side + 1 :]]
        # A side that is in truth slower passes through every ratio on the way.
        return self.changes_at(other)

    def in_metric(self, call: int) -> bool:
        return call >= 0 or self.claim.metric == "total"
