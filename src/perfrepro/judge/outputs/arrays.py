"""Whether two results hold the same numbers."""

import array
import base64
import functools
import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from perfrepro.judge.outputs.equivalence import (
    TOLERANCES,
    Equivalence,
    not_comparable,
    unchecked,
    worst,
)
from perfrepro.model.outputs import MOST_WHOLE, Leaf
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import outputs
from perfrepro.model.reasons.outputs import Obstacle

_LEAST_WITNESSES = 4  # elements whose rounding errors tell how large those of an array are
_NOISE_SPREAD = 20
_EPSILONS = {"float64": 2e-16, "complex128": 2e-16, "float16": 1e-3, "bfloat16": 8e-3}
FLOAT32_EPSILON = 1.2e-7
_LARGEST_NOISE = 2e-7
# An element so far below all that agree is not what cancelling left of them, unless it is tiny.
_ALONE, _TINY = 1e-4, 1e-3


def _unfolded(leaf: Leaf) -> Leaf:
    if not leaf.packed:
        return leaf
    values = array.array(leaf.packed[0], zlib.decompress(base64.b64decode(leaf.packed[1:])))
    return replace(leaf, values=tuple(values), picks=(), packed="")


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
    witnesses = [(gap, size) for gap, size in finite if size and gap <= limit * size]
    agreeing = [gap for gap, _ in witnesses]
    alone = _ALONE * min((size for _, size in witnesses), default=0)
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
        cancelled = abs(a - b) <= noise and not _TINY < size < alone
        rounding = cancelled or (size <= zero and size <= limit * typical)
        return abs(a - b) / (max(size, typical) if rounding else size)

    return [error(a, b) for a, b in pairs]


def _are_noise(a: float, b: float, epsilon: float) -> bool:
    """A single number has no neighbours that could tell a small result from a rounded zero."""
    return max(abs(a), abs(b)) <= min(500 * epsilon, _LARGEST_NOISE)


def _structure(a: Leaf, b: Leaf) -> Reason | None:
    if a.shape != b.shape and min(len(a.shape), len(b.shape)) > 1:
        return outputs.ShapesDiffer(a.shape, b.shape)
    if a.holes != b.holes:
        return outputs.HolesDiffer()
    return outputs.ExactValuesDiffer() if a.whole and b.whole and a.whole != b.whole else None


def tolerance_for(leaves: Sequence[Leaf], tf32: bool) -> float:
    """That of the lowest precision among them. TF32 takes the place of float32 alone."""
    names = [leaf.precision for leaf in leaves]
    return max(TOLERANCES["tf32" if tf32 and name == "float32" else name] for name in names)


def _of_leaves(a: Leaf, b: Leaf, limit: float, stated: bool, trusts_sums: bool) -> Equivalence:
    if reason := _structure(a, b):
        return Equivalence("differ", reason=reason)
    is_identical = bool(a.digest) and a.digest == b.digest
    if a.packed and b.packed and not is_identical:
        a, b = _unfolded(a), _unfolded(b)
    epsilon = max(_EPSILONS.get(leaf.dtype, FLOAT32_EPSILON) for leaf in (a, b))
    picks = errors(a.picks, b.picks, limit, epsilon) if a.picks and b.picks else []
    error = (
        0.0
        if is_identical
        else max(errors(a.values, b.values, limit, epsilon) + picks, default=0.0)
    )
    if math.isinf(error):
        return Equivalence("differ", reason=outputs.HolesDiffer())
    is_exact = a.precision == b.precision == "exact" and not stated
    if is_exact and (error or (a.digest and b.digest and not is_identical)):
        return Equivalence("differ", error, 0.0, outputs.ExactValuesDiffer())
    if error > limit:
        own = epsilon if a.dtype else _EPSILONS["float64"]
        if a.size == 1 and _are_noise(a.values[0], b.values[0], own):
            return not_comparable(Obstacle.ROUNDED_ZERO)
        return Equivalence("differ", error, limit)
    if a.names and b.names and a.names != b.names:
        return not_comparable(Obstacle.OTHER_KEYS)
    if any(map(math.isnan, a.values)):
        return not_comparable(Obstacle.NAN)
    if a.is_folded and not (is_identical or trusts_sums):
        return unchecked(outputs.TooLargeToCompare(a.size, MOST_WHOLE))
    return Equivalence("match", error, limit)


@functools.lru_cache(maxsize=512)
def compare(
    ours: tuple[Leaf, ...],
    theirs: tuple[Leaf, ...],
    limit: float,
    stated: bool = False,
    trusts_sums: bool = False,
) -> Equivalence:
    """Whole numbers must be equal, unless the limit was `stated` by the case.

    The sums of a folded array can show a difference, but a small element can hide in them.
    """
    if [leaf.size for leaf in ours] != [leaf.size for leaf in theirs]:
        ours, theirs = (_joined(list(map(_unfolded, side))) for side in (ours, theirs))
        if ours[0].size != theirs[0].size:
            return Equivalence("differ", reason=outputs.SizesDiffer(ours[0].size, theirs[0].size))
        if ours[0].is_folded or theirs[0].is_folded:
            found = Equivalence("match", 0.0, limit)
            return found if trusts_sums else not_comparable(Obstacle.GROUPED_OTHERWISE)
    if not any(leaf.size for leaf in ours):
        return not_comparable(Obstacle.EMPTY)
    return worst(
        _of_leaves(a, b, limit, stated, trusts_sums) for a, b in zip(ours, theirs, strict=True)
    )
