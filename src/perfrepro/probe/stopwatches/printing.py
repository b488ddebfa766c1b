"""The lines that a script prints, each with its place among the clock readings."""

from __future__ import annotations

import collections
import contextlib
import sys
from typing import Any

_FIRST, _LAST, _LONGEST = 600, 200, 300


class Printing:
    def __init__(self, watcher: Any) -> None:
        self._watcher = watcher
        self._first: list[dict[str, Any]] = []
        self._last: collections.deque[dict[str, Any]] = collections.deque(maxlen=_LAST)
        self._open = ["", ""]
        for index, stream in enumerate((sys.stdout, sys.stderr)):
            with contextlib.suppress(AttributeError):
                vars(stream)["write"] = self._writer(index, stream.write)

    def _writer(self, index: int, write: Any) -> Any:
        def noting(text: str) -> Any:
            written = write(text)
            *whole, rest = (self._open[index] + text).split("\n")
            self._open[index] = rest.rpartition("\r")[2][:_LONGEST]
            for line in filter(str.strip, whole[-_FIRST:]):
                kept = self._first if len(self._first) < _FIRST else self._last
                shown = line.rstrip("\r").rpartition("\r")[2][:_LONGEST]
                kept.append({"tick": self._watcher.tick, "text": shown})
            return written

        return noting

    def lines(self) -> list[dict[str, Any]]:
        return [*self._first, *self._last]
