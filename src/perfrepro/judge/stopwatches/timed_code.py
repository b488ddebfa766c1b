"""Timed code that leaves its work undone, or whose later loops have other work than the first."""

from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.stopwatches.processes import as_first_seen
from perfrepro.model.names import side_name
from perfrepro.model.reasons.caveats import UnfinishedWork
from perfrepro.model.reasons.stopwatches import InputWearsOut
from perfrepro.model.stopwatch import Wear

_APART = 2.0  # between a run on the fresh input and the figure
_DOUBT = 3.0  # the time of that run comes from one process, and may be so far off


def _worn_out(grounds: Grounds, side: int, wear: Wear) -> Iterator[Caveat]:
    name = side_name(grounds.claim, side)
    if not (wear.fresh and wear.worn):
        yield Caveat(InputWearsOut(name, wear.name, None), grounds.changes_with(side))
        return
    factor, figure = wear.fresh / wear.worn, grounds.seconds[side]
    reason = InputWearsOut(name, wear.name, factor)
    if factor > 1 and wear.fresh > figure * _APART:
        yield Caveat(reason, grounds.changes_with(side, wear.fresh * _DOUBT))
    elif factor < 1 and wear.fresh < figure / _APART:
        yield Caveat(reason, grounds.changes_with(side, wear.fresh / _DOUBT))


def timed_code(grounds: Grounds) -> Iterator[Caveat]:
    for side, cell in enumerate(grounds.claim.sides):
        own = as_first_seen(cell, grounds.rounds)
        if own and own.unfinished:
            reason = UnfinishedWork(side_name(grounds.claim, side), own.unfinished)
            yield Caveat(reason, grounds.changes_with(side))
        if own and own.wear:
            yield from _worn_out(grounds, side, own.wear)
