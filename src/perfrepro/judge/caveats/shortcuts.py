"""Ways in which a workload's call returns without having done its work."""

from collections.abc import Iterator
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds

_LOOKUP_SECONDS = 100e-6
_LEAST_SECONDS = 2e-3  # below this, joining a thread or reading a result is only that


def _unfinished(grounds: Grounds, side: int) -> Iterator[Caveat]:
    samples, seconds = grounds.samples(side), grounds.seconds[side]
    # A thread that prepares the next call's input is ahead by one call, and that is no fault.
    background = min(sample.background - 1.5 * median(sample.calls or [0]) for sample in samples)
    reading = min(sample.reading for sample in samples)
    least, name = max(_LEAST_SECONDS, seconds / 2), grounds.name(side)
    if background > least:  # only the end of that work was seen
        text = "has threads that work on after a call has returned. Wait for them within the call."
        yield Caveat(f"{name} {text}", grounds.changes_with(side))
    if reading > least:
        text = "returns a result that may be computed only when it is read. Compute it in the call."
        yield Caveat(f"{name} {text}", grounds.changes_with(side, seconds + reading))


def _stored_result(grounds: Grounds) -> Iterator[Caveat]:
    """Every call has the same input here, which flatters a change that only remembers."""
    (before, after), changed = grounds.seconds, grounds.samples(1)
    # A compiler also works once and makes later calls very short.
    compiles = any(s.compiling or any("numba" in name for name in s.code or ()) for s in changed)
    copies = after < _LOOKUP_SECONDS and not compiles
    if after > before / 100 or not (copies or all(sample.reused for sample in changed)):
        return
    setup = min(sample.setup for sample in grounds.samples(0))
    if all(sample.setup + sample.calls[0] - setup > before / 2 for sample in changed):
        yield Caveat(
            f"{grounds.name(1)} does its work once, and later calls seem to return it again. "
            "Vary the input from call to call, or state the change as a cause.",
            grounds.changes_with(1, before),
        )


def shortcuts(grounds: Grounds) -> Iterator[Caveat]:
    claim = grounds.claim
    for side in (side for side, cell in enumerate(claim.sides) if cell.wait and not cell.script):
        yield from _unfinished(grounds, side)
    if claim.kind == "fix" and not claim.slow.script:
        yield from _stored_result(grounds)
