"""Clocks that run too fast, for a process that shows which printed values come from one.

Nothing is timed in such a process. Even "took 0.0 s" then reads otherwise, by whatever way the
number was worked out and printed.
"""

from __future__ import annotations

import ast
import datetime
import sys
import time
from typing import Any

from .notice.markers import Markers, pass_moments_through
from .origins import OWN, origin

# Enough to change a coarse timing, and too little to outrun a time limit or to age a file.
_PACE, _HEAD_START = 7.3, 61.0
_LEAP, _MOST_LEAPS = 1.37, 200  # seconds, at each of the user's first readings
_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time", "clock_gettime")
_OF_TIME_LIMITS = ("monotonic", "clock_gettime")  # these race only for the user's own code
_real_time, _real_localtime = time.time, time.localtime


class _Replacement:
    """No function, since one would bind itself as a class's attribute, unlike the real one."""

    def __init__(self, name: str, clocks: RacingClocks) -> None:
        self.__name__, self.__module__ = name, "time"
        self._real, self._clocks = getattr(time, name), clocks
        self._starts: dict[tuple[int, ...], float] = {}

    def __reduce__(self) -> str:
        return self.__name__


class _Clock(_Replacement):
    def __call__(self, *which: int) -> Any:
        value, is_own = self._real(*which), origin(sys._getframe(1).f_code.co_filename) == OWN
        if self.__name__.startswith(_OF_TIME_LIMITS) and not is_own:
            return value
        unit = 1e9 if self.__name__.endswith("_ns") else 1
        passed = (value - self._starts.setdefault(which, value)) / unit
        return value + type(value)(self._clocks.lead(passed, is_own) * unit)


class _Calendar(_Replacement):
    """Of a function whose last argument is the present unless it is given."""

    def __call__(self, *arguments: Any) -> Any:
        if len(arguments) > (1 if self.__name__ == "strftime" else 0):
            return self._real(*arguments)
        now = _real_time() + self._clocks.lead_now()
        takes_fields = self.__name__ in ("strftime", "asctime")
        return self._real(*arguments, _real_localtime(now) if takes_fields else now)


class RacingClocks:
    def __init__(self) -> None:
        self._start, self._leaps = _real_time(), 0
        for name in (family + end for family in _CLOCKS for end in ("", "_ns")):
            setattr(time, name, _Clock(name, self))
        for name in ("localtime", "gmtime", "ctime", "asctime", "strftime"):
            setattr(time, name, _Calendar(name, self))
        if "timeit" in sys.modules:
            vars(sys.modules["timeit"])["default_timer"] = time.perf_counter

    def lead(self, passed: float, leaps: bool) -> float:
        """By how many seconds a clock is ahead, when so many have truly passed on it."""
        if leaps and self._leaps < _MOST_LEAPS:
            self._leaps += 1
        return _HEAD_START + passed * (_PACE - 1) + self._leaps * _LEAP

    def lead_now(self) -> float:
        return self.lead(_real_time() - self._start, leaps=True)

    def __matmul__(self, value: Any) -> Any:
        is_moment = type(value) is datetime.datetime
        return value + datetime.timedelta(seconds=self.lead_now()) if is_moment else value

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        pass_moments_through(self, tree, markers)
