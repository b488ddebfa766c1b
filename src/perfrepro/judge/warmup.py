"""Finds where the calls of one process have settled."""

from collections.abc import Collection, Sequence
from statistics import median

_DRIFT = 1.25


def first_steady(calls: Sequence[float], compiling: Collection[int] = ()) -> int:
    """The index of the first steady call. The first call never is, nor one that still compiles.

    Compiling that goes on into the second half is how the workload behaves, and counts. The rest
    is the MSER rule: cut where the mean of what remains has the least standard error.
    """
    half = len(calls) // 2
    start = max([0, *(index for index in compiling if index < half)]) + 1
    if any(index >= half for index in compiling):
        start = 1
    best, least = start, float("inf")
    total = squares = 0.0
    for index in range(len(calls) - 1, start - 1, -1):
        deviation = calls[index] - calls[-1]  # centred, to keep the sums precise
        total += deviation
        squares += deviation**2
        count = len(calls) - index
        error = (squares - total**2 / count) / count**2
        if index <= half and error <= least:
            best, least = index, error
    return best


def drift(steady: Sequence[float]) -> int:
    """1 if the calls still get slower, -1 if faster, 0 if they have settled."""
    third = len(steady) // 3
    if third == 0:
        return 0
    early, late = median(steady[:third]), median(steady[-third:])
    return (late > early * _DRIFT) - (early > late * _DRIFT)
