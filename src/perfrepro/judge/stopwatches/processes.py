"""The kinds of process that a script with stopwatches is run as."""

from collections.abc import Sequence
from dataclasses import replace

from perfrepro.judge.readings import stopwatch_in
from perfrepro.model.case import Cell
from perfrepro.model.sample import Round
from perfrepro.model.stopwatch import Stopwatch, Target, Watch


def finding(cell: Cell) -> Cell:
    """The one that shows which stopwatches there are, or which side is fastest.

    No verdict uses its times.
    """
    if cell.watch is None:
        return replace(cell, variant=f"{cell.variant}.first")
    watch = Watch("first", wait=cell.watch.wait and not cell.watch.purpose)
    return replace(cell, watch=watch, instead=None).process


def as_first_seen(cell: Cell, rounds: Sequence[Round]) -> Stopwatch | None:
    """The cell's stopwatch in its first process, which runs the script's own code."""
    # A statement's first process waits for the device, and a script's does not.
    names = [finding(replace(cell, watch=Watch(wait=wait))).name for wait in (False, True)]
    firsts = (taken[name] for taken in rounds for name in names if name in taken)
    first = None if cell.instead else next(firsts, None)
    return stopwatch_in(first, cell.span) if first else None


def target(stopwatch: Stopwatch) -> Target:
    return Target(stopwatch.site, stopwatch.values, stopwatch.region, stopwatch.count)
