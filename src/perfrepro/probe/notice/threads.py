"""Threads that are still at the user's work when the clock stops."""

from __future__ import annotations

import os
import sys
import threading
import traceback
import weakref
from time import sleep
from types import FrameType
from typing import Any

from ..events import Unfinished
from ..hooks import wrap
from ..origins import OWN, origin, place
from .activity import LONG_SLEEP, is_at_work, own_frames

_POOL = os.path.join("concurrent", "futures", "thread.py")
# Where the user's own code started them, and for which function.
_started: weakref.WeakKeyDictionary[threading.Thread, tuple[str, str]] = weakref.WeakKeyDictionary()


def _start(start: Any, thread: threading.Thread) -> Any:
    caller, target = sys._getframe(2), getattr(thread, "_target", None)
    if origin(caller.f_code.co_filename) == OWN:
        name = getattr(target, "__name__", type(thread).__name__)
        if target is not sleep or sum(vars(thread)["_args"]) < LONG_SLEEP:
            _started[thread] = name, place(caller.f_code.co_filename, caller.f_lineno)
    return start(thread)


def watch_threads() -> None:
    wrap(threading.Thread, "start", _start)


def _whose_work(thread: threading.Thread, stack: list[FrameType]) -> tuple[str, str] | None:
    """None for a library's own thread. What was handed to a pool is work, whoever handed it."""
    if own := own_frames(stack):
        code = own[0].f_code
        return code.co_name, place(code.co_filename, code.co_firstlineno)
    if any(f.f_code.co_name == "run" and f.f_code.co_filename.endswith(_POOL) for f in stack):
        return "", ""
    return _started.get(thread)


def working_threads() -> list[Unfinished]:
    """It may parse their source, so call it off the clock."""
    found = []
    for thread in threading.enumerate():
        frame = sys._current_frames().get(thread.ident or 0)
        if frame and thread not in (threading.current_thread(), threading.main_thread()):
            stack = [one for one, _ in traceback.walk_stack(frame)][::-1]
            if (work := _whose_work(thread, stack)) and is_at_work(stack):
                found.append(Unfinished("thread", *work))
    return found
