"""Ends a script as Python does, and times the part of that which is the user's work."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
from typing import Any, Callable

from . import pauses
from .events import Events
from .hooks import wrap
from .origins import LIBRARY, OURS, OWN, STANDARD, origin


def join_threads() -> None:
    shutdown: Any = threading
    shutdown._shutdown()
    shutdown._SHUTTING_DOWN = False  # or a profiler could not start a pool to write its trace


def _whose(function: Any) -> str:
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    return origin(getattr(module, "__file__", None) or "<built-in>")


class _OffTheClock:
    """A library's exit handler."""

    def __init__(self, function: Callable[..., Any], ending: Ending) -> None:
        self._function, self._ending = function, ending

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        start = pauses.now()
        try:
            return self._function(*arguments, **keywords)
        finally:
            self._ending.left_out += pauses.now() - start

    def __eq__(self, other: Any) -> bool:
        """For `atexit.unregister`."""
        return bool(self._function == other)

    def __repr__(self) -> str:
        return repr(self._function)


class Ending:
    def __init__(self, events: Events) -> None:
        self._events = events
        self.left_out = 0.0
        wrap(atexit, "register", self._register)

    def _register(self, register: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        frame: Any = sys._getframe(1)
        while origin(frame.f_code.co_filename) == OURS and frame.f_back:
            frame = frame.f_back
        theirs = origin(frame.f_code.co_filename) == LIBRARY and _whose(function) != OWN
        register(_OffTheClock(function, self) if theirs else function, *arguments, **keywords)
        return function

    def run_handlers(self) -> float:
        """The seconds that the user's took, and the standard library's, which join children."""
        finalizers: Any = getattr(sys.modules.get("weakref"), "finalize", None)
        for entry in list(getattr(finalizers, "_registry", {}).values()):
            if _whose(entry.func) not in (OWN, STANDARD):
                entry.func = _OffTheClock(entry.func, self)
        start = pauses.now()
        with contextlib.suppress(Exception):  # before Python 3.10, it prints the last and raises it
            atexit._run_exitfuncs()
        return max(pauses.now() - start - self.left_out, 0.0)

    def time_destructors(self) -> None:
        """They run while the interpreter shuts down, when nothing can be looked up any more."""
        descriptor, write, clock = self._events.descriptor, os.write, pauses.now
        running: list[None] = []

        def timed(destructor: Any, instance: Any) -> None:
            start = clock()
            running.append(None)
            try:
                destructor(instance)
            finally:
                running.pop()
                if not running:
                    write(descriptor, b'["late", %r]\n' % (clock() - start))

        for module in list(sys.modules.values()):
            names = vars(module) if type(module) is type(sys) else {}
            if isinstance(names.get("__file__"), str) and origin(names["__file__"]) == OWN:
                for kind in [value for value in names.values() if type(value) is type]:
                    if "__del__" in vars(kind) and kind.__module__ == names["__name__"]:
                        wrap(kind, "__del__", timed)
