"""Whether two results hold the same numbers."""

import functools
import math
from collections.abc import Sequence
from statistics import fmean

from perfrepro.judge.outputs.equivalence import TOLERANCES, Equivalence, unchecked
from perfrepro.model.outputs import Leaf

_LEAST_WITNESSES = 4  # elements whose rounding errors tell how large those of an array are
_NOISE_SPREAD = 20
_EPSILONS = {"float64": 2e-16, "complex128": 2e-16, "float16": 1e-3, "bfloat16": 8e-3}
FLOAT32_EPSILON = 1.2e-7
_LARGEST_NOISE = 2e-7
NOISE = "two tiny values differ, which may both be a rounded zero"


def _joined(leaves: Sequence[Leaf]) -> tuple[Leaf]:
    values = tuple(value for leaf in leaves for value in leaf.values)
    lowest = max((leaf.precision for leaf in leaves), key=TOLERANCES.__getitem__)
    return (Leaf(sum(leaf.size for leaf in leaves), values, lowest),)


def errors(
    ours: Sequence[float], theirs: Sequence[float], limit: float, epsilon: float
) -> list[float]:
    """Each difference relative to its own element.

    An element near zero, left over from cancelling, has the rounding errors of its larger
    neighbours. So where those show errors of that size, their scale is used for it.
    """
    pairs = list(zip(ours, theirs, strict=True))
    finite = [(abs(a - b), max(abs(a), abs(b))) for a, b in pairs if math.isfinite(a - b)]
    agreeing = [difference for difference, size in finite if size and difference <= limit * size]
    typical = sum(size / len(finite) for _, size in finite)
    noise = 0.0
    if len(agreeing) >= _LEAST_WITNESSES:
        noise = max(_NOISE_SPREAD * fmean(agreeing), 4 * max(agreeing))
    zero = 8 * epsilon * min(max((size for _, size in finite), default=0), 10) * (len(pairs) > 1)

    def error(a: float, b: float) -> float:
        if a == b or (math.isnan(a) and math.isnan(b)):
            return 0.0
        if not math.isfinite(a - b):
            return math.inf
        size = max(abs(a), abs(b))
        rounding = abs(a - b) <= noise or (size <= zero and size <= limit * typical)
        return abs(a - b) / (max(size, typical) if rounding else size)

    return [error(a, b) for a, b in pairs]


def are_noise(a: float, b: float, epsilon: float = _EPSILONS["float64"]) -> bool:
    """A single number has no neighbours that could tell a small result from a rounded zero."""
    return max(abs(a), abs(b)) <= min(500 * epsilon, _LARGEST_NOISE)


def _structure(a: Leaf, b: Leaf) -> str | None:
    if a.shape != b.shape and min(len(a.shape), len(b.shape)) > 1:
        return f"shape {a.shape} against {b.shape}"
    if a.holes != b.holes:
        return "other elements are infinite or masked"
    return "large whole numbers differ" if a.whole and b.whole and a.whole != b.whole else None


def tolerance_for(leaves: Sequence[Leaf], tf32: bool) -> float:
    """That of the lowest precision among them. TF32 takes the place of float32 alone."""
    names = [leaf.precision for leaf in leaves]
    return max(TOLERANCES["tf32" if tf32 and name == "float32" else name] for name in names)


@functools.lru_cache(maxsize=512)
def compare(
    ours: tuple[Leaf, ...], theirs: tuple[Leaf, ...], limit: float, stated: bool = False
) -> Equivalence:
    """Whole numbers must be equal, unless the limit was `stated` by the case."""
    if [leaf.size for leaf in ours] != [leaf.size for leaf in theirs]:
        folded = any(leaf.size != len(leaf.values) for leaf in (*ours, *theirs))
        ours, theirs = _joined(ours), _joined(theirs)
        if ours[0].size != theirs[0].size:
            return Equivalence("differ", reason=f"{ours[0].size} numbers against {theirs[0].size}")
        if folded:
            return unchecked("the results are grouped differently")
    largest, doubt = 0.0, None
    for a, b in zip(ours, theirs, strict=True):
        if reason := _structure(a, b):
            return Equivalence("differ", reason=reason)
        if a.names and b.names and a.names != b.names:
            doubt = "the results have other keys, or another index"
        epsilon = max(_EPSILONS.get(leaf.dtype, FLOAT32_EPSILON) for leaf in (a, b))
        picks = errors(a.picks, b.picks, limit, epsilon) if a.picks and b.picks else []
        error = max(errors(a.values, b.values, limit, epsilon) + picks, default=0.0)
        if math.isinf(error):
            return Equivalence("differ", reason="a value is NaN or infinite on one side only")
        if error and a.precision == b.precision == "exact" and not stated:
            return Equivalence("differ", error, 0.0, "whole numbers or texts are not the same")
        own = epsilon if a.dtype else _EPSILONS["float64"]
        if error > limit and a.size == 1 and are_noise(a.values[0], b.values[0], own):
            doubt, error = NOISE, 0.0
        largest = max(largest, error)
    if largest > limit:
        return Equivalence("differ", largest, limit)
    if doubt:
        return unchecked(doubt)
    if any(math.isnan(value) for leaf in ours for value in leaf.values):
        return unchecked("both results hold NaN")
    if not any(leaf.size for leaf in ours):
        return unchecked("both results are empty")
    return Equivalence("match", largest, limit)
