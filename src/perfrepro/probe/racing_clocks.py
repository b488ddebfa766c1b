"""Clocks that run far too fast, for a process that shows which printed values come from one.

Nothing is timed in such a process. Even "took 0.0 s" then reads otherwise, by whatever way the
number was worked out and printed.
"""

from __future__ import annotations

import ast
import datetime
import sys
import time
from typing import Any

from .notice.markers import Markers, called, markable
from .origins import OWN, origin

_PACE = 737  # no round number, so that a change of unit does not undo it
_FOR_ALL = ("time", "perf_counter", "process_time", "thread_time")
_FOR_THE_USER = ("monotonic", "clock_gettime")  # libraries set their time limits by these
_MOMENTS = ("now", "utcnow", "today")
_real_time = time.time


class _Clock:
    """No function, since one would bind itself as a class's attribute, unlike the real clock."""

    def __init__(self, name: str, for_all: bool) -> None:
        self.__name__, self._real, self._for_all = name, getattr(time, name), for_all
        self._starts: dict[tuple[int, ...], Any] = {}

    def __reduce__(self) -> str:
        return self.__name__

    def __call__(self, *which: int) -> Any:
        value = self._real(*which)
        if not (self._for_all or origin(sys._getframe(1).f_code.co_filename) == OWN):
            return value
        start = self._starts.setdefault(which, value)
        return start + (value - start) * _PACE


class RacingClocks:
    def __init__(self) -> None:
        self._start = _real_time()
        for family in (*_FOR_ALL, *_FOR_THE_USER):
            for name in (family, f"{family}_ns"):
                clock = _Clock(name, family in _FOR_ALL)
                clock.__module__ = "time"  # where pickle looks for it
                setattr(time, name, clock)
        if "timeit" in sys.modules:
            vars(sys.modules["timeit"])["default_timer"] = time.perf_counter

    def __matmul__(self, value: Any) -> Any:
        if type(value) is not datetime.datetime:
            return value
        return value + datetime.timedelta(seconds=(_real_time() - self._start) * (_PACE - 1))

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        """`datetime.now` cannot be replaced, so what such a call returns is passed through here."""
        for node in markable(tree):
            for name, held in ast.iter_fields(node):
                items = held if isinstance(held, list) else [held]
                for index, item in enumerate(items):
                    if isinstance(item, ast.Call) and called(item) in _MOMENTS:
                        items[index] = markers.through(self, item)
                        setattr(node, name, items if items is held else items[0])
