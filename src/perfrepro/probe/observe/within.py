"""When one of the script's stopwatches was running, so that only that time is explained."""

from __future__ import annotations

import array
import bisect
import sys
from time import perf_counter
from typing import Any, Tuple

from ..hooks import wrap
from ..stopwatches.ledger import Entry, named
from ..stopwatches.watcher import Mark, Watcher

Window = Tuple[float, float, int]  # its start, its end, and how often the timed code ran in it


class Within:
    def __init__(self, watcher: Watcher, span: dict[str, Any]) -> None:
        self._span = span
        # When each reading was asked for, and when our own work on it was over.
        self._asked, self._taken = array.array("d", [0.0]), array.array("d", [0.0])
        self._spans: dict[Entry, list[tuple[float, float]]] = {}
        self._loops: list[Window] = []  # of timers, whose spans also hold their set-up
        wrap(watcher, "mark", self._mark)
        wrap(watcher, "book", self._book)
        self.attach("timeit", sys.modules.get("timeit"))

    def attach(self, name: str, module: Any) -> None:
        if name == "timeit" and module:
            wrap(module.Timer, "timeit", self._timeit)

    def _timeit(self, real: Any, timer: Any, number: int = 1_000_000) -> Any:
        clock, readings = timer.timer, []

        def reading() -> Any:
            value = clock()
            readings.append(perf_counter())
            return value

        timer.timer = reading
        try:
            return real(timer, number)
        finally:
            timer.timer = clock
            self._loops += [(a, b, number) for a, b in zip(readings[::2], readings[1::2])]

    def _mark(self, real: Any, *arguments: Any) -> Any:
        self._asked.append(perf_counter())
        try:
            return real(*arguments)
        finally:
            self._taken.append(perf_counter())

    def _book(self, real: Any, entry: Entry, start: Mark, end: Mark, seconds: float) -> None:
        self._spans.setdefault(entry, []).append((self._taken[start.tick], self._asked[end.tick]))
        real(entry, start, end, seconds)

    def _is_meant(self, entry: Entry) -> bool:
        values = (f"{name}={value}" for name, value in named(entry.values).items())
        return bool(entry.count and " ".join([entry.site, *values]) == self._span["id"])

    def _turns(self, entry: Entry) -> int:
        """By which a span is divided, as `judge/readings.py` has it."""
        return (self._span["per_turn"] and entry.facts.get("turns")) or 1

    def windows(self) -> list[Window]:
        """Those that its figure covers, in order."""
        meant = [entry for entry in self._spans if self._is_meant(entry)]
        # Readings against one start make one span, which the last of them ends.
        spans = sorted(dict(sorted(s for entry in meant for s in self._spans[entry])).items())
        statistic = self._span["statistic"]
        if statistic == "first":
            spans = spans[:1]
        elif statistic not in ("mean", "total"):
            spans = spans[1:] or spans
        loops, found = sorted(self._loops), []
        for start, end in spans:
            own = loops[bisect.bisect(loops, (start,)) : bisect.bisect(loops, (end,))]
            is_timer = meant[0].facts["by"] != "clock"
            found += own if own and is_timer else [(start, end, self._turns(meant[0]))]
        if statistic == "total":
            return [(start, end, int(not n)) for n, (start, end, _) in enumerate(found)]
        return found

    def indices(self, times: list[float]) -> set[int]:
        """Of those among these sorted times that lie in a window."""
        edges = ((bisect.bisect(times, a), bisect.bisect(times, b)) for a, b, _ in self.windows())
        return {index for first, last in edges for index in range(first, last)}
