"""Ways in which a workload's call returns without having done its work."""

from collections.abc import Iterator
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds

_LOOKUP_SECONDS = 50e-6
_LEAST_SECONDS = 2e-3  # below this, joining a thread or reading a result is only that


def _unfinished(grounds: Grounds, side: int) -> Iterator[Caveat]:
    samples, seconds = grounds.samples(side), grounds.seconds[side]
    # A thread that prepares the next call's input is ahead by one call, and that is no fault.
    background = min(sample.background - 1.5 * median(sample.calls or [0]) for sample in samples)
    reading = min(sample.reading for sample in samples)
    for extra, text in (
        (background, "has threads that work on after a call has returned. Wait for them"),
        (reading, "returns a result that may be computed only when it is read. Compute it"),
    ):
        if extra > max(_LEAST_SECONDS, seconds / 2):
            overturns = grounds.changes_with(side, seconds + extra)
            yield Caveat(f"{grounds.name(side)} {text} within the call.", overturns)


def _stored_result(grounds: Grounds) -> Iterator[Caveat]:
    """Every call has the same input here, which flatters a change that only remembers."""
    (before, after), changed = grounds.seconds, grounds.samples(1)
    if not all(sample.reused for sample in changed) or after > min(_LOOKUP_SECONDS, before / 100):
        return
    setup = min(sample.setup for sample in grounds.samples(0))
    if all(sample.setup + sample.calls[0] - setup > before / 2 for sample in changed):
        yield Caveat(
            f"{grounds.name(1)} does its work once, and later calls return the stored result. "
            "Vary the input from call to call, or state the change as a cause.",
            grounds.changes_with(1, before),
        )


def shortcuts(grounds: Grounds) -> Iterator[Caveat]:
    claim = grounds.claim
    for side in (side for side, cell in enumerate(claim.sides) if cell.wait and not cell.script):
        yield from _unfinished(grounds, side)
    if claim.kind == "fix" and not claim.slow.script:
        yield from _stored_result(grounds)
