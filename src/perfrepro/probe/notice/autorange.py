"""Timers that choose their own number of loops, so that slow and fast code take equally long."""

from __future__ import annotations

import functools
import sys
from time import perf_counter
from typing import Any

from ..events import Events
from ..hooks import wrap
from ..origins import asking, place

_TIMERS = {
    "timeit": ("Timer", "autorange"),
    "torch.utils.benchmark.utils.timer": ("Timer", "blocked_autorange", "adaptive_autorange"),
    "triton.testing": ("", "do_bench", "do_bench_cudagraph"),
}


class Autorange:
    def __init__(self, events: Events) -> None:
        self._events = events

    def _timed(self, name: str, timer: Any, *arguments: Any, **keywords: Any) -> Any:
        caller, start = asking(sys._getframe(1)), perf_counter()
        result = timer(*arguments, **keywords)
        if caller:
            where = place(caller.f_code.co_filename, caller.f_lineno)
            self._events.note("paced", by=name, where=where, seconds=perf_counter() - start)
        return result

    def attach(self, name: str, module: Any) -> None:
        if name in _TIMERS:
            owner, *timers = _TIMERS[name]
            for timer in timers:
                wrap(getattr(module, owner, module), timer, functools.partial(self._timed, timer))
