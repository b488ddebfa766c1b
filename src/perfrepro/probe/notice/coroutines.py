"""Coroutines that are never awaited, and tasks of asyncio that are dropped or left pending."""

from __future__ import annotations

import ast
import gc
import sys
import warnings
from types import CoroutineType, FrameType, FunctionType, SimpleNamespace
from typing import Any, Iterable

from ..events import Events, Unfinished
from ..frameworks.base import Apart
from ..hooks import wrap
from ..origins import OWN, origin, place
from .activity import is_at_work, own_frames
from .markers import Markers


def _stack(coroutine: Any) -> list[FrameType]:
    found = []
    while frame := getattr(coroutine, "cr_frame", None):
        found.append(frame)
        coroutine = coroutine.cr_await
    return found


def _is_cancelled(task: Any) -> bool:
    """On purpose, though the task has not been told yet."""
    waiter = getattr(task, "_fut_waiter", None)
    return bool(getattr(task, "_must_cancel", False) or (waiter and waiter.cancelled()))


class Coroutines:
    def __init__(self, events: Events, apart: Apart) -> None:
        self._events, self._apart = events, apart
        self._has_own = False
        # The interpreter calls this by name, whatever the filters say. A wrapper would stand in
        # the warning as its place, so this is a copy of the function with another `warn`.
        if real := getattr(warnings, "_warn_unawaited_coroutine", None):
            names = {**real.__globals__, "warn": self._warn}
            names["_wm"] = SimpleNamespace(warn=self._warn)  # Python 3.14 reaches it so
            vars(warnings)[real.__name__] = FunctionType(real.__code__, names)

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        self._has_own |= any(isinstance(node, ast.AsyncFunctionDef) for node in ast.walk(tree))

    def _warn(self, text: str, category: Any, stacklevel: int, source: Any) -> None:
        caller, code = sys._getframe(1).f_back, source.cr_code
        if origin(code.co_filename) == OWN:
            self._never_awaited(source)
        elif caller and origin(caller.f_code.co_filename) == OWN:
            where = place(caller.f_code.co_filename, caller.f_lineno)
            self._events.unfinished(Unfinished("coroutine", code.co_name, where))
        warnings.warn(text, category, stacklevel + 1, source)

    def _never_awaited(self, coroutine: Any) -> None:
        code = coroutine.cr_code
        where = place(code.co_filename, code.co_firstlineno)
        self._events.unfinished(Unfinished("coroutine", code.co_name, where))

    def _note_pending(self, tasks: Iterable[Any]) -> None:
        looked_at = set()
        for task in tasks:
            stack = _stack(task.get_coro())
            at = tuple((frame.f_code, frame.f_lineno) for frame in stack)
            if at in looked_at or task.done() or _is_cancelled(task):
                continue
            looked_at.add(at)
            if (own := own_frames(stack)) and is_at_work(stack):
                code = own[0].f_code
                where = place(code.co_filename, code.co_firstlineno)
                self._events.unfinished(Unfinished("task", code.co_name, where))

    def _dropping(self, cancel_all: Any, loop: Any) -> Any:
        """`asyncio.run` cancels what is left, without a word."""
        if tasks := sys.modules["asyncio"].all_tasks(loop):
            self._apart(lambda: self._note_pending(tasks))
        return cancel_all(loop)

    def attach(self, name: str, module: Any) -> None:
        if name == "asyncio.runners":
            wrap(module, "_cancel_all_tasks", self._dropping)

    def finish(self) -> None:
        """What is still held gives no warning yet. A search of all objects takes up to 0.1 s."""
        if not self._has_own:
            return
        kind = getattr(sys.modules.get("asyncio"), "Task", CoroutineType)
        found = [one for one in gc.get_objects() if type(one) in (kind, CoroutineType)]
        tasks = [one for one in found if type(one) is not CoroutineType]
        self._note_pending(tasks)
        scheduled = {id(task.get_coro()) for task in tasks}
        for one in (one for one in found if type(one) is CoroutineType):
            is_new = one.cr_frame and not one.cr_running and one.cr_await is None
            if is_new and id(one) not in scheduled and origin(one.cr_code.co_filename) == OWN:
                self._never_awaited(one)
