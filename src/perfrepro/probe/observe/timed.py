"""Tells the run, which samples this process from outside, when the timed code ran.

The request's `observe` has the `calls` of a workload that count, or a script's `span`. With
`count`, it also counts the calls of the functions of those names, which slows the process.
"""

from __future__ import annotations

import array
import bisect
import inspect
import json
import os
import sys
import threading
from time import perf_counter
from types import CodeType, FrameType
from typing import Any, Callable

from .. import pauses, workload
from ..sampler import Sampler
from .layout import layout
from .within import Window, Within

_MOST_CALLS = 20_000_000
_RESUMED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Timed:
    def __init__(self, sampler: Sampler, options: dict[str, Any], within: Within | None) -> None:
        self._sampler, self._options, self._within = sampler, options, within
        self._calls: list[Window] = []
        self._names = set(options.get("count", ()))
        self._called: dict[CodeType, array.array[float]] = {}
        if self._names:
            threading.settrace(self._count)
            sys.settrace(self._count)
        else:
            pauses.share_page(os.path.dirname(sampler.request["events"]))  # for the imports
            with open(options["out"], "w", encoding="utf-8") as file:
                json.dump(layout(), file)
        self._begun = perf_counter()

    def attach(self, name: str, module: Any) -> None:
        if self._within:
            self._within.attach(name, module)

    def _count(self, frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if code.co_name in self._names and not self._sampler.imports.inside:
            times = self._called.get(code) or self._called.setdefault(code, array.array("d"))
            if len(times) < _MOST_CALLS:
                times.append(perf_counter())

    def noting(self, call: Callable[[], Any], wait: Callable[[Any], None]) -> Callable[[], Any]:
        def noted() -> Any:
            start = perf_counter()
            result = workload.finished(call())
            if self._sampler.request["wait"]:
                wait(result)
            self._calls.append((start, perf_counter(), 1))
            return result

        return noted

    def _windows(self) -> list[Window]:
        if self._within:
            return self._within.windows()
        if self._options.get("calls"):
            return self._calls[slice(*self._options["calls"])]
        if self._calls:
            return [(self._begun, self._calls[-1][1], 1)]
        return [(self._sampler.begun, self._sampler.ended, 1)]

    def finish(self) -> dict[str, Any]:
        sys.settrace(None)
        windows = self._windows()
        counts = [
            {
                "file": code.co_filename,
                "name": getattr(code, "co_qualname", code.co_name),
                "line": code.co_firstlineno,
                "calls": None
                if len(times) == _MOST_CALLS or code.co_flags & _RESUMED
                else sum(bisect.bisect(times, b) - bisect.bisect(times, a) for a, b, _ in windows),
            }
            for code, times in list(self._called.items())
        ]
        return {
            "edges": [moment for start, end, _ in windows for moment in (start, end)],
            "turns": sum(turns for _, _, turns in windows),
            "counts": counts,
            "path": [os.path.abspath(entry) for entry in sys.path],
            "is_qualified": hasattr(CodeType, "co_qualname"),
        }
