"""When one of the script's stopwatches was running, so that only that time is explained."""

from __future__ import annotations

import array
import bisect
from time import perf_counter
from typing import Any

from ..hooks import wrap
from ..stopwatches.ledger import Entry, named
from ..stopwatches.watcher import Mark, Watcher


class Within:
    def __init__(self, watcher: Watcher, span: dict[str, Any]) -> None:
        self._span = span
        self._ticks = array.array("d", [0.0])  # when each reading was taken
        self._spans: dict[Entry, list[tuple[float, float]]] = {}
        wrap(watcher, "mark", self._mark)
        wrap(watcher, "book", self._book)

    def _mark(self, real: Any, *arguments: Any) -> Any:
        self._ticks.append(perf_counter())
        return real(*arguments)

    def _book(self, real: Any, entry: Entry, start: Mark, end: Mark, seconds: float) -> None:
        self._spans.setdefault(entry, []).append((self._ticks[start.tick], self._ticks[end.tick]))
        real(entry, start, end, seconds)

    def _is_meant(self, entry: Entry) -> bool:
        values = (f"{name}={value}" for name, value in named(entry.values).items())
        return bool(entry.count and " ".join([entry.site, *values]) == self._span["id"])

    def indices(self, times: list[float]) -> set[int]:
        """Of those among these sorted times that its figure covers."""
        spans = sorted(
            s for entry, own in self._spans.items() if self._is_meant(entry) for s in own
        )
        if self._span["statistic"] == "first":
            spans = spans[:1]
        elif self._span["statistic"] not in ("mean", "total"):
            spans = spans[1:] or spans
        ranges = (range(bisect.bisect(times, a), bisect.bisect(times, b)) for a, b in spans)
        return {index for covered in ranges for index in covered}
