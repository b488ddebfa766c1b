"""Tasks of a pool that are not done, or that failed and whose result nobody asked for."""

from __future__ import annotations

import sys
import traceback
from typing import Any

from ..events import Events, Unfinished
from ..hooks import wrap
from ..origins import LIBRARY, OWN, asking, origin, place

_MOST_KEPT = 200  # failures, which hold their frames
_RAISING_AGAIN = ("__get_result", "get")


def _stack(error: BaseException) -> list[tuple[Any, int]]:
    return [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]


def _is_unseen(error: BaseException) -> bool:
    """Neither asked for, nor a library's own affair."""
    codes = [code for code, _ in _stack(error)]
    whose = {origin(code.co_filename) for code in codes}
    is_asked = any(code.co_name in _RAISING_AGAIN for code in codes)
    return not is_asked and (OWN in whose or LIBRARY not in whose)


class Tasks:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._failures: list[BaseException] = []
        self._jobs: list[tuple[dict[int, Any], str]] = []  # of each pool, and where it was made

    def _keep(self, error: Any) -> None:
        if len(self._failures) >= _MOST_KEPT:  # the latest may still be asked for
            unseen = list(filter(_is_unseen, self._failures))
            del unseen[_MOST_KEPT // 4 : -_MOST_KEPT // 4]
            self._failures = unseen
        if isinstance(error, BaseException):
            self._failures.append(error)

    def _pool(self, start: Any, pool: Any, /, *arguments: Any, **keywords: Any) -> None:
        caller = asking(sys._getframe(1))
        start(pool, *arguments, **keywords)
        if caller:
            self._jobs.append((pool._cache, place(caller.f_code.co_filename, caller.f_lineno)))

    def pending(self) -> list[Unfinished]:
        """Also those that a pool dropped as it was terminated. `imap` may be left on purpose."""
        found = [
            Unfinished("task", "", where)
            for jobs, where in self._jobs
            if any(hasattr(job, "ready") and not job.ready() for job in list(jobs.values()))
        ]
        queues = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
        managers = getattr(sys.modules.get("concurrent.futures.process"), "_threads_wakeups", {})
        waiting = [queue.qsize() for thread, queue in list(queues.items()) if thread.is_alive()]
        waiting += [
            getattr(one, "pending_work_items", ()) for one in list(managers) if one.is_alive()
        ]
        return [*found, Unfinished("task")] if any(waiting) else found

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
            wrap(module.Pool, "__init__", self._pool)
            wrap(module.ApplyResult, "_set", self._applied)
            wrap(module.MapResult, "_set", self._applied)

    def finish(self) -> None:
        for error in filter(_is_unseen, self._failures):
            own = [(c.co_filename, n) for c, n in _stack(error) if origin(c.co_filename) == OWN]
            where = place(*own[0]) if own else ""
            self._events.note("caught", kinds=[type(error).__name__], where=where, by="task")
