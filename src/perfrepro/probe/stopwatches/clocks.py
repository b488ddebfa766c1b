"""Hands the user's code clocks that are watched. Libraries get the real ones."""

from __future__ import annotations

import ast
import datetime
import importlib
import os
import sys
import time
from time import perf_counter
from types import FrameType, ModuleType
from typing import Any

from ..hooks import wrap
from ..notice.markers import Markers, pass_moments_through
from ..origins import OURS, OWN, origin
from ..usage import queued
from .tagged import Moment, tagged
from .watcher import Watcher

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "thread_time", "clock_gettime")
CLOCK_NAMES = [name + end for name in _CLOCKS for end in ("", "_ns")]
PROCESSOR_CLOCKS = ("process_time", "thread_time", "process_time_ns", "thread_time_ns")
_PROCESSOR_IDS = ((time.CLOCK_PROCESS_CPUTIME_ID,), (time.CLOCK_THREAD_CPUTIME_ID,))


def _is_the_users(frame: Any) -> bool:
    code = frame.f_code
    if code.co_name == "time" and "asyncio" in code.co_filename:
        code = frame.f_back.f_code
    return origin(code.co_filename) == OWN


class _Clock:
    """No function, since one would bind itself as a class's attribute, unlike the real clock."""

    def __init__(self, real: Any, watcher: Watcher) -> None:
        self._real, self._watcher, self.__name__ = real, watcher, real.__name__
        self._family = real.__name__.replace("_ns", "")
        self._unit = 10**9 if real.__name__.endswith("_ns") else 1

    def __reduce__(self) -> Any:
        return importlib.import_module("pydoc").locate, (f"time.{self.__name__}",)

    def __repr__(self) -> str:
        return repr(self._real)

    def __call__(self, *arguments: Any) -> Any:
        watcher = self._watcher
        if watcher.watch["wait"]:
            watcher.wait()
        value, entered = self._real(*arguments), perf_counter()
        frame = sys._getframe(1)
        if not _is_the_users(frame):
            return value
        watcher.end_if_done()
        is_processors = self.__name__ in PROCESSOR_CLOCKS or arguments in _PROCESSOR_IDS
        if is_processors or watcher.watch["skip"]:  # which asks how long it waited for a core
            made = self._with_wall_time(value, entered, frame, is_processors)
        else:
            made = self._made(value, watcher.spent, frame)
        watcher.spend(entered)
        return made

    def _made(self, value: Any, hidden: float, frame: FrameType) -> Any:
        value -= type(value)(hidden * self._unit)
        mark = self._watcher.mark(self._family, value / self._unit, frame)
        return tagged(value, mark=mark, unit=self._unit)

    def _with_wall_time(
        self, value: Any, entered: float, frame: FrameType, is_processors: bool
    ) -> Any:
        """Bookkeeping that waits for a core costs a processor's clock nothing."""
        watcher, waited = self._watcher, queued()
        made = self._made(value, watcher.spent - (watcher.stalled if is_processors else 0), frame)
        made.mark.wall = entered - watcher.spent, waited - watcher.stalled
        stalled = queued() - waited
        watcher.stalled += stalled if stalled > 0 else 0.0
        return made


def _hand_out(module: ModuleType, names: list[str], watcher: Watcher) -> None:
    """A module's class can tell who asks for an attribute."""

    def attribute(name: str) -> property:
        real, held = getattr(module, name), vars(module)
        watched = _Clock(real, watcher)

        def get(_: ModuleType) -> Any:
            is_real = held[name] is real
            return watched if is_real and _is_the_users(sys._getframe(1)) else held[name]

        def put(_: ModuleType, value: Any) -> None:
            held[name] = real if value is watched else value

        return property(get, put, lambda _: None)

    members: dict[str, Any] = {name: attribute(name) for name in names}
    members["__reduce__"] = lambda _: (importlib.import_module, (module.__name__,))
    module.__class__ = type("module", (ModuleType,), members)


class Clocks:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        _hand_out(time, CLOCK_NAMES, watcher)
        wrap(os, "times", self._several)

    def attach(self, name: str, module: Any) -> None:
        if name == "timeit":
            _hand_out(module, ["default_timer"], self._watcher)
        elif name == "resource":
            wrap(module, "getrusage", self._several)

    def _several(self, real: Any, *arguments: Any) -> Any:
        """Each float among its fields is a clock."""
        frame: Any = sys._getframe(1)
        while frame.f_back and origin(frame.f_code.co_filename) == OURS:
            frame = frame.f_back
        if not _is_the_users(frame):
            return real(*arguments)
        self._watcher.wait()
        fields, entered = real(*arguments), perf_counter()
        wall = entered - self._watcher.spent, queued()
        made = list(fields)
        for index, value in enumerate(fields):
            if type(value) is float:
                mark = self._watcher.mark(f"{real.__name__} {index}", value, frame)
                made[index], mark.wall = tagged(value, mark=mark), wall
        self._watcher.spend(entered)
        return type(fields)(made)

    def _moment(self, value: Any, frame: FrameType) -> Any:
        watcher, start = self._watcher, perf_counter()
        watcher.wait()
        entered = perf_counter()
        watcher.end_if_done()
        value += datetime.timedelta(seconds=entered - start - watcher.spent)
        made: Any = Moment.combine(value.date(), value.timetz())
        made.mark = watcher.mark("time", value.timestamp(), frame)
        watcher.spend(entered)
        return made

    def __matmul__(self, value: Any) -> Any:
        return self._moment(value, sys._getframe(1)) if type(value) is datetime.datetime else value

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        pass_moments_through(self, tree, markers)
