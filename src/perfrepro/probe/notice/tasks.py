"""Tasks of a pool that failed, and whose result nobody asked for."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from ..events import Events
from ..hooks import wrap
from ..origins import LIBRARY, OWN, asking, origin, place

_MOST = 20
_RAISING_AGAIN = ("__get_result", "get")


class Tasks:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._failures: list[BaseException] = []

    def _keep(self, error: Any) -> None:
        if isinstance(error, BaseException) and len(self._failures) < _MOST:
            self._failures.append(error)

    def _future(self, set_exception: Any, future: Any, exception: Any) -> Any:
        self._keep(exception)
        return set_exception(future, exception)

    def _applied(self, set_: Any, task: Any, index: int, outcome: Any) -> Any:
        if not outcome[0]:
            self._keep(outcome[1])
        return set_(task, index, outcome)

    def _gather(self, gather: Any, *tasks: Any, **keywords: Any) -> Any:
        def keep(gathered: Any) -> None:
            for result in () if gathered.cancelled() or gathered.exception() else gathered.result():
                self._keep(result)

        found = gather(*tasks, **keywords)
        if keywords.get("return_exceptions") and asking(sys._getframe(1)):
            found.add_done_callback(keep)
        return found

    def attach(self, name: str, module: Any) -> None:
        if name == "concurrent.futures._base":
            wrap(module.Future, "set_exception", self._future)
        elif name == "asyncio":
            wrap(module, "gather", self._gather)
        elif name == "multiprocessing.pool":
            wrap(module.ApplyResult, "_set", self._applied)
            wrap(module.MapResult, "_set", self._applied)

    def finish(self) -> None:
        for error in self._failures:
            stack = [(f.f_code, line) for f, line in traceback.walk_tb(error.__traceback__)]
            own = [(c.co_filename, line) for c, line in stack if origin(c.co_filename) == OWN]
            theirs = not own and any(origin(code.co_filename) == LIBRARY for code, _ in stack)
            if not theirs and not any(code.co_name in _RAISING_AGAIN for code, _ in stack):
                where = place(*own[0]) if own else ""
                self._events.note("caught", kinds=[type(error).__name__], where=where, by="task")
