"""A fix whose calls return without having done their work."""

from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.model.reasons.caveats import ResultReturnedAgain

_LOOKUP_SECONDS = 100e-6


def stored_result(grounds: Grounds) -> Iterator[Caveat]:
    """Every call has the same input here, which flatters a change that only remembers."""
    if grounds.claim.kind != "fix" or grounds.claim.slow.script:
        return
    (before, after), changed = grounds.seconds, grounds.samples(1)
    # A compiler also works once and makes later calls very short.
    compiles = any(s.compiling or any("numba" in name for name in s.code or ()) for s in changed)
    copies = after < _LOOKUP_SECONDS and not compiles
    if after > before / 100 or not (copies or all(sample.reused for sample in changed)):
        return
    setup = min(sample.setup for sample in grounds.samples(0))
    if all(sample.setup + sample.calls[0] - setup > before / 2 for sample in changed):
        yield Caveat(ResultReturnedAgain(grounds.name(1)), grounds.changes_with(1, before))
