"""Where a search through releases ended."""

from dataclasses import dataclass, field

from perfrepro.model.judgement import Judgement


@dataclass
class Bisection:
    claim: Judgement  # on the two releases that are named, or else on the ends
    last_good: str | None = None
    first_bad: str | None = None
    against_good: dict[str, Judgement] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    between: list[str] = field(default_factory=list)  # releases within the answer's range
    spread: bool = False
    share: float | None = None  # of the whole slowdown, on a log scale
