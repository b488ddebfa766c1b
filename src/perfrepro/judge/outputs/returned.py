"""Whether the calls of two workloads returned the same."""

from collections.abc import Sequence
from dataclasses import replace

from perfrepro.judge.outputs import arrays
from perfrepro.judge.outputs.equivalence import Equivalence, unchecked, worst
from perfrepro.model.outputs import Leaf
from perfrepro.model.sample import Sample

# Training lets rounding errors grow. That is told from another computation by its pace: the error
# is a small part of how far the result itself has moved, or has only multiplied over many calls.
_OF_THE_MOVEMENT = 0.02
_GROWTH, _CALLS_TO_GROW = 30, 4
_AMPERE = 8.0  # the first compute capability with TF32


def uses_tf32(samples: Sequence[Sample]) -> bool:
    able = [one for one in samples if not one.gpu or (one.gpu.capability or _AMPERE) >= _AMPERE]
    settings = (item for sample in able for item in sample.settings.items())
    return any(name.endswith(".tf32") and value == "on" for name, value in settings)


def _by_call(sample: Sample) -> dict[int, tuple[Leaf, ...]]:
    found, outputs = {0: sample.outputs}, sample.outputs
    for result in sample.later:
        outputs = found[result.call] = outputs if result.unchanged else result.outputs
    return found


def _over_calls(slow: Sample, fast: Sample, limit: float, stated: bool) -> Equivalence:
    ours, theirs = _by_call(slow), _by_call(fast)
    found = arrays.compare(ours[0], theirs[0], limit, stated)
    last = 0
    for call in sorted(ours.keys() & theirs.keys() - {0}) if found.outputs == "match" else ():
        if not (ours[call] or theirs[call]):
            continue
        if not (ours[call] and theirs[call]):
            return unchecked(f"in call {call + 1}, only one side returns numbers")
        now = arrays.compare(ours[call], theirs[call], limit, stated)
        if now.outputs == "match":
            found, last = worst((found, now)), call
            continue
        moved = arrays.compare(ours[last], ours[call], limit, stated).error or 0.0
        grown = _GROWTH * (found.error or 0) * (call - last >= _CALLS_TO_GROW)
        if (
            found.error
            and now.tolerance
            and (now.error or 1) <= max(_OF_THE_MOVEMENT * moved, grown)
        ):
            return replace(found, reason=f"up to call {last + 1}; then rounding errors add up")
        size = now.reason or f"largest relative error {now.error:.2g}"
        return replace(now, reason=f"in call {call + 1}, {size}")
    return found


def _pair(slow: Sample, fast: Sample, tolerance: float | None, is_fix: bool) -> Equivalence:
    if not (slow.outputs and fast.outputs):
        return unchecked(slow.unchecked or fast.unchecked or "a side gave no outputs")
    lowest = arrays.tolerance_for(slow.outputs + fast.outputs, uses_tf32((slow, fast)))
    # A fix must not buy its speed with precision, so it is held to that of the original.
    original = arrays.tolerance_for(slow.outputs, uses_tf32([slow]))
    found = _over_calls(slow, fast, tolerance or (original if is_fix else lowest), bool(tolerance))
    if found.outputs == "differ" and not tolerance and (found.error or 1) <= lowest > original:
        reason = f"a lower precision gives an error of {found.error:.2g}; set tolerance to allow it"
        return replace(found, reason=reason)
    return found


def compare(
    pairs: Sequence[Sequence[Sample]], tolerance: float | None, is_fix: bool
) -> Equivalence:
    """The worst of all rounds, each of which holds the slow and the fast side's sample."""
    found = worst(_pair(slow, fast, tolerance, is_fix) for slow, fast in pairs)
    originals = [pair[0] for pair in pairs]
    if found.outputs == "differ" and len(originals) > 1:
        again = (_pair(originals[0], other, tolerance, is_fix) for other in originals[1:])
        if all(one.outputs == "differ" for one in again):
            return unchecked("the result changes from run to run; seed what is random")
    return found
