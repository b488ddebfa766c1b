"""Whether two cells computed the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from perfrepro.model.sample import Leaf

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
    reason: str | None = None


def _joined(leaves: Sequence[Leaf]) -> list[Leaf]:
    values = tuple(value for leaf in leaves for value in leaf.values)
    lowest = max((leaf.precision for leaf in leaves), key=TOLERANCES.__getitem__)
    return [Leaf(sum(leaf.size for leaf in leaves), values, lowest)]


def _error(ours: Sequence[float], theirs: Sequence[float]) -> float:
    """The largest difference, relative to the element or, near zero, to the array's mean size."""
    finite = [abs(value) for value in (*ours, *theirs) if math.isfinite(value)]
    typical = sum(value / len(finite) for value in finite)
    errors = [
        abs(a - b) / max(abs(a), abs(b), typical) if math.isfinite(a - b) else math.inf
        for a, b in zip(ours, theirs, strict=True)
        if a != b and not (math.isnan(a) and math.isnan(b))
    ]
    return max(errors, default=0.0)


def compare(
    ours: Sequence[Leaf], theirs: Sequence[Leaf], tf32: bool = False, tolerance: float | None = None
) -> Equivalence:
    if [leaf.size for leaf in ours] != [leaf.size for leaf in theirs]:
        folded = any(leaf.size != len(leaf.values) for leaf in (*ours, *theirs))
        ours, theirs = _joined(ours), _joined(theirs)
        if ours[0].size != theirs[0].size:
            return Equivalence("differ", reason=f"{ours[0].size} numbers against {theirs[0].size}")
        if folded:
            return Equivalence("unchecked", reason="the results are grouped differently")
    precisions = [leaf.precision for leaf in (*ours, *theirs)] + ["tf32"] * tf32
    limit = tolerance or max(TOLERANCES[precision] for precision in precisions)
    largest = 0.0
    for a, b in zip(ours, theirs, strict=True):
        error = _error(a.values, b.values)
        if math.isinf(error):
            return Equivalence("differ", reason="a value is NaN or infinite on one side only")
        if error and a.precision == b.precision == "exact" and not tolerance:
            return Equivalence("differ", error, 0.0)
        largest = max(largest, error)
    if largest > limit:
        return Equivalence("differ", largest, limit)
    if any(math.isnan(value) for leaf in ours for value in leaf.values):
        return Equivalence("unchecked", reason="both results hold NaN")
    return Equivalence("match", largest, limit)
