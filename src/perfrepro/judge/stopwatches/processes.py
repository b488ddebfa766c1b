"""The kinds of process that a script with stopwatches is run as."""

from dataclasses import replace

from perfrepro.model.case import Cell
from perfrepro.model.stopwatch import Stopwatch, Target, Watch


def finding(cell: Cell) -> Cell:
    """The one that shows which stopwatches there are, or which side is fastest.

    No verdict uses its times.
    """
    if cell.watch is None:
        return replace(cell, variant=f"{cell.variant}.first")
    watch = Watch("first", wait=cell.watch.wait and not cell.watch.purpose)
    return replace(cell, watch=watch, instead=None).process


def target(stopwatch: Stopwatch) -> Target:
    return Target(stopwatch.site, stopwatch.values, stopwatch.region, stopwatch.count)


def purpose(watch: Watch) -> str:
    if watch.skip:
        return "the later stopwatch, without the code of the earlier"
    if watch.results:
        return "one stopwatch, with its result kept"
    if watch.purpose == "first":
        return "finds the stopwatches"
    return "with the device waited for, and compiling apart" if watch.wait else "as it stands"
