"""What the first process of each script has shown."""

import functools
from collections.abc import Mapping, Sequence

from perfrepro.judge.stopwatches.likeness import Script
from perfrepro.judge.stopwatches.naming import Named, by_name, calls_by_name, names_of
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Cell
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.stopwatches import NoSuchStopwatch
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import LAST
from perfrepro.model.timing import Calls


class Unsettled(Exception):
    """Holds what the user must decide."""

    def __init__(self, question: Reason) -> None:
        self.question = question


def usual(named: Sequence[Named]) -> list[Named]:
    return [one for one in named if one.statistic != "first"]


def listed(named: Sequence[Named]) -> tuple[str, ...]:
    return tuple(one.name for one in usual(named))


class Findings:
    def __init__(self, firsts: Mapping[str, Sample], scripts: Mapping[str, str]) -> None:
        """`firsts` are by the names of their cells."""
        self._firsts, self._scripts = firsts, scripts
        self._parsed = functools.cache(Script)  # every round asks for the timings again
        self._named = {name: names_of(sample) for name, sample in firsts.items()}

    def sample(self, cell: Cell) -> Sample:
        return self._firsts[finding(cell).name]

    def first(self, cell: Cell) -> Sample | None:
        """None if its environment could not be had."""
        return self._firsts.get(finding(cell).name)

    def named(self, cell: Cell) -> list[Named]:
        return self._named.get(finding(cell).name, [])

    def script(self, cell: Cell) -> Script:
        return self._parsed(self._scripts.get(cell.workload, ""))

    def seconds(self) -> dict[str, dict[str, float]]:
        every = self._named.items()
        return {cell: {one.name: one.seconds for one in named} for cell, named in every}

    def calls(self) -> dict[str, dict[str, Calls]]:
        return {cell: calls_by_name(named) for cell, named in self._named.items()}

    def of(self, cell: Cell) -> Named:
        named = self.named(cell)
        own = usual(named)
        if own and (cell.stopwatch == LAST or (cell.stopwatch is None and len(own) == 1)):
            return own[-1]
        # In another environment the name may differ, as a label can hold a version.
        spans = (one for one in named if cell.span and one.span.id == cell.span.id)
        same = (one for one in spans if cell.span and one.statistic == cell.span.statistic)
        if found := next(same, None) or by_name(cell.stopwatch or "", named):
            return found
        raise Unsettled(NoSuchStopwatch(cell.workload, cell.stopwatch or "", listed(named)))
