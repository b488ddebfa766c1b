"""Why two sides' outputs differ or are unchecked, and remarks on those that match.

A `call` counts from 1. The probe names some of these classes, in `probe/outputs.py`.
"""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.reason import Reason


class Obstacle(str, Enum):
    SIDE_UNFINISHED = "side-unfinished"
    ONLY_TIMES = "only-times"
    NO_NUMBERS = "no-numbers"
    NOTHING_PRINTED = "nothing-printed"
    BEFORE_THE_WORK = "before-the-work"
    BESIDE_COSTS = "beside-costs"
    EMPTY = "empty"
    NAN = "nan"
    VARIES = "varies"
    NOT_REPEATED = "not-repeated"
    GROUPED_OTHERWISE = "grouped-otherwise"
    OTHER_KEYS = "other-keys"
    OTHER_WORDS = "other-words"
    OTHER_ORDER = "other-order"
    ROUNDED_ZERO = "rounded-zero"
    ELIDED = "elided"
    MORE_THAN_KEPT = "more-than-kept"
    LARGE_SPARSE = "large-sparse"
    MANY_ARRAYS = "many-arrays"


class Doubt(str, Enum):
    """Why two printed values that are unlike need not be two results."""

    COST = "cost"
    CONSTANTS = "constants"
    UNSEEDED = "unseeded"
    LAYOUT = "layout"


@dataclass(frozen=True)
class NotComparable(Reason):
    obstacle: Obstacle


@dataclass(frozen=True)
class ResultOfOtherType(Reason):
    type_name: str


@dataclass(frozen=True)
class TooLargeToCompare(Reason):
    size: int
    most: int


@dataclass(frozen=True)
class RelativeError(Reason):
    error: float


@dataclass(frozen=True)
class SizesDiffer(Reason):
    ours: int
    theirs: int
    printed: bool = False


@dataclass(frozen=True)
class ShapesDiffer(Reason):
    ours: tuple[int, ...]
    theirs: tuple[int, ...]


@dataclass(frozen=True)
class HolesDiffer(Reason):
    """Other elements are NaN, infinite or masked."""


@dataclass(frozen=True)
class ExactValuesDiffer(Reason):
    """Whole numbers or texts."""


@dataclass(frozen=True)
class PrecisionLowered(Reason):
    error: float


@dataclass(frozen=True)
class InLaterCall(Reason):
    call: int
    how: Reason


@dataclass(frozen=True)
class OneSideReturnsNothing(Reason):
    call: int


@dataclass(frozen=True)
class RoundingAddsUp(Reason):
    last_equal_call: int


@dataclass(frozen=True)
class PrintedOtherwise(Reason):
    """The first value or word that differs. One is empty if only the other side prints it."""

    ours: str
    theirs: str
    label: str = ""  # the words before it, if both sides have the same
    doubt: Doubt | None = None


@dataclass(frozen=True)
class WrittenOtherwise(Reason):
    file: str


@dataclass(frozen=True)
class VaryingValuesSetAside(Reason):
    pass
