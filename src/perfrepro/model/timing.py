"""What each side took, whether or not a verdict rests on it."""

from dataclasses import dataclass, field

from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class Calls:
    """Of a stopwatch in one process, without the first and those that compiled."""

    count: int
    mean: float
    slowest: tuple[float, ...]


@dataclass(frozen=True)
class Timing:
    """`seconds` is the median over its processes, and `low` and `high` are their range."""

    name: str  # empty for the whole of the only script
    environment: str
    releases: dict[str, str] = field(default_factory=dict)
    seconds: float | None = None  # None if its process failed
    low: float | None = None
    high: float | None = None  # None if it had not finished after `seconds`
    processes: int = 0
    by_stopwatch: bool = False
    is_chosen: bool = False  # a claim rests on it
    failure: Reason | None = None
    missing: str | None = None  # the module for want of which it failed
    calls: Calls | None = None  # in the process whose slowest call is the middle one
