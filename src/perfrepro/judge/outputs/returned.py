"""Whether the calls of two workloads returned the same."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from perfrepro.judge.outputs import arrays
from perfrepro.judge.outputs.equivalence import Equivalence, not_comparable, unchecked, worst
from perfrepro.model.outputs import Leaf
from perfrepro.model.reasons import outputs
from perfrepro.model.reasons.outputs import Obstacle
from perfrepro.model.sample import Sample

# Training lets rounding errors grow. That is told from another computation by its pace: the error
# is a small part of how far the result itself has moved, or has only multiplied over many calls.
_OF_THE_MOVEMENT = 0.02
_GROWTH, _CALLS_TO_GROW = 30, 4
_AMPERE = 8.0  # the first compute capability with TF32
_UNLUCKY = 100  # times the tolerance: the error of a sum that one seed brings near zero


def uses_tf32(samples: Sequence[Sample]) -> bool:
    able = [one for one in samples if not one.gpu or (one.gpu.capability or _AMPERE) >= _AMPERE]
    settings = (item for sample in able for item in sample.settings.items())
    return any(name.endswith(".tf32") and value == "on" for name, value in settings)


def _by_call(sample: Sample) -> dict[int, tuple[Leaf, ...]]:
    found, outputs = {0: sample.outputs}, sample.outputs
    for result in sample.later:
        outputs = found[result.call] = outputs if result.unchanged else result.outputs
    return found


def _over_calls(slow: Sample, fast: Sample, compare: Callable[..., Equivalence]) -> Equivalence:
    ours, theirs = _by_call(slow), _by_call(fast)
    found = compare(ours[0], theirs[0])
    last = 0
    for call in sorted(ours.keys() & theirs.keys() - {0}) if found.outputs == "match" else ():
        if not (ours[call] or theirs[call]):
            continue
        if not (ours[call] and theirs[call]):
            return unchecked(outputs.OneSideReturnsNothing(call + 1))
        now = compare(ours[call], theirs[call])
        if now.outputs == "match":
            found, last = worst((found, now)), call
            continue
        moved = compare(ours[last], ours[call]).error or 0.0
        grown = _GROWTH * (found.error or 0) * (call - last >= _CALLS_TO_GROW)
        if (
            found.error
            and now.tolerance
            and (now.error or 1) <= max(_OF_THE_MOVEMENT * moved, grown)
        ):
            return replace(found, reason=outputs.RoundingAddsUp(last + 1))
        size = now.reason or outputs.RelativeError(now.error or 0)
        return replace(now, reason=outputs.InLaterCall(call + 1, size))
    return found


def _pair(
    slow: Sample, fast: Sample, tolerance: float | None, is_fix: bool, trusts_sums: bool
) -> Equivalence:
    if not (slow.outputs and fast.outputs):
        why = slow.unchecked or fast.unchecked
        return unchecked(why) if why else not_comparable(Obstacle.SIDE_UNFINISHED)
    lowest = arrays.tolerance_for(slow.outputs + fast.outputs, uses_tf32((slow, fast)))
    # A fix must not buy its speed with precision, so it is held to that of the original.
    original = arrays.tolerance_for(slow.outputs, uses_tf32([slow]))
    limit = tolerance or (original if is_fix else lowest)
    options = {"limit": limit, "stated": bool(tolerance), "trusts_sums": trusts_sums}
    found = _over_calls(slow, fast, functools.partial(arrays.compare, **options))
    if found.outputs == "differ" and not tolerance and (found.error or 1) <= lowest > original:
        return replace(found, reason=outputs.PrecisionLowered(found.error or 0))
    return found


def is_kept_whole(sample: Sample) -> bool:
    """Whether it holds every element of a long array, as only a claim's first round does."""
    return any(leaf.packed for leaf in sample.outputs)


def compare(
    pairs: Sequence[Sequence[Sample]],
    tolerance: float | None,
    is_fix: bool,
    repeats: Sequence[Sample] | None = None,
) -> Equivalence:
    """The worst of all rounds, each of which holds the slow and the fast side's sample.

    `repeats` are the slow side's, or None if none can be asked for.
    """
    whole = [all(map(is_kept_whole, pair)) for pair in pairs]
    rounds = [
        _pair(slow, fast, tolerance, is_fix, trusts_sums=any(whole) and not is_whole)
        for (slow, fast), is_whole in zip(pairs, whole, strict=True)
    ]
    found = worst(rounds)
    if found.outputs != "differ":
        return found
    is_slight = found.error and found.error < _UNLUCKY * (found.tolerance or 0)
    if is_slight and 2 * sum(one.outputs == "match" for one in rounds) > len(rounds):
        return unchecked(outputs.RelativeError(found.error or 0))

    def is_steady(original: Sample, other: Sample) -> bool:
        return _pair(original, other, tolerance, is_fix, trusts_sums=True).outputs != "differ"

    original = next(
        pair[0] for pair, one in zip(pairs, rounds, strict=True) if one.outputs == "differ"
    )
    others = [slow for slow, _ in pairs if slow is not original]
    if repeats is None or (others and all(is_steady(original, other) for other in others)):
        return found
    again = next((s for s in repeats if s.round == original.round and s.status == "ok"), None)
    if again is None:
        return replace(not_comparable(Obstacle.NOT_REPEATED), repeat=original.round)
    return found if is_steady(original, again) else not_comparable(Obstacle.VARIES)
