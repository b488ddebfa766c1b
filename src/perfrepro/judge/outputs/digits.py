"""How far apart printed values are, beyond what rounding to the printed digits explains."""

import math
from collections.abc import Sequence
from decimal import Decimal

from perfrepro.judge.outputs import arrays
from perfrepro.judge.outputs.values import Value

_ENOUGH_DIGITS = 3  # to tell rounding from another value
_UNEQUAL = 2.0  # the largest relative error, which stands for words and infinities too


def _rounding(a: Value, b: Value) -> float:
    """The largest difference that printing alone explains."""
    if a.is_whole or b.is_whole or not math.isfinite(float(a.text) - float(b.text)):
        return 0.0
    places = [int(Decimal(one.text).as_tuple().exponent) for one in (a, b)]
    coarser, unit = (a, b)[places[1] > places[0]], 10.0 ** min(max(places), 300)
    if places[0] != places[1] and coarser.digits >= _ENOUGH_DIGITS:
        return unit / 2 * 1.001
    return unit * 1.001 if coarser.digits > _ENOUGH_DIGITS else 0.0


def errors(
    ours: Sequence[Value], theirs: Sequence[Value], limit: float, stated: bool = False
) -> list[float]:
    """Each on its own scale. Whole numbers must be equal, unless the case `stated` the limit."""
    pairs = list(zip(ours, theirs, strict=True))
    found = [0.0 if (a.text, a.suffix) == (b.text, b.suffix) else _UNEQUAL for a, b in pairs]
    if not any(found):
        return found
    numbers = [
        i for i, (a, b) in enumerate(pairs) if a.kind == b.kind == "number" and a.suffix == b.suffix
    ]
    groups = [[i] for i in numbers if not ours[i].listed] + [[i for i in numbers if ours[i].listed]]
    for group in groups:
        x, y = ([float(side[i].text) for i in group] for side in (ours, theirs))
        for i, error in zip(group, arrays.errors(x, y, limit, arrays.FLOAT32_EPSILON), strict=True):
            a, b = pairs[i]
            if a.is_whole and b.is_whole and not stated:
                found[i] = 0.0 if int(a.text) == int(b.text) else max(error, 2 * limit)
            elif not error or abs(float(a.text) - float(b.text)) <= _rounding(a, b):
                found[i] = 0.0
            else:
                found[i] = min(error, _UNEQUAL)
    return found


def in_order(values: Sequence[Value]) -> list[Value]:
    return sorted(values, key=lambda v: (v.kind, float(v.text) if v.kind == "number" else v.text))


def are_equal(ours: Sequence[Value], theirs: Sequence[Value], limit: float) -> bool:
    return len(ours) == len(theirs) and max(errors(ours, theirs, limit), default=0) <= limit
