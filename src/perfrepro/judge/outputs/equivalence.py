"""The answer of a comparison, and the error that each precision is allowed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from perfrepro.model.reason import Reason
from perfrepro.model.reasons.outputs import NotComparable, Obstacle

MOST_REPEATS = 3  # rounds of a claim that are taken again, to see what varies under one seed

# Relative errors: well above what reordering a sum gives at each precision, so that rounding is
# never taken for another result.
TOLERANCES = {
    "exact": 0.0,
    "float64": 1e-8,
    "float32": 1e-4,
    "tf32": 1e-2,
    "float16": 2e-2,
    "bfloat16": 1e-1,
}


@dataclass(frozen=True)
class Equivalence:
    outputs: Literal["match", "differ", "unchecked"]
    error: float | None = None
    tolerance: float | None = None
    reason: Reason | None = None
    repeat: str | None = None  # the round that must be taken again before more can be said


def unchecked(reason: Reason) -> Equivalence:
    return Equivalence("unchecked", reason=reason)


def not_comparable(obstacle: Obstacle) -> Equivalence:
    return unchecked(NotComparable(obstacle))


def worst(found: Iterable[Equivalence]) -> Equivalence:
    order = ("match", "unchecked", "differ")
    return max(found, key=lambda one: (order.index(one.outputs), one.error or 0))
