"""Times the import of installed libraries wherever it happens, so that it counts against no call.

The user's own modules are work, whoever imports them.
"""

from __future__ import annotations

import importlib
import sys
import threading
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any, Callable

from . import pauses, usage
from .origins import OWN, origin


class ImportClock:
    def __init__(
        self,
        imported: Callable[[str], None],
        timed: Callable[[float], None],
        load_own: Callable[[SourceFileLoader, ModuleType], Any],
    ) -> None:
        """`load_own` gives the code of a module of the user's."""
        self.seconds = 0.0
        self.inside = False
        self.around: Callable[[bool], object] = bool  # is told before an import, and after it
        self._imported, self._timed, self._load_own = imported, timed, load_own
        self._thread = threading.get_ident()
        self.meter, self._since = usage.Meter(), 0.0
        self._used: list[float] = []
        # The interpreter looks this function up by name for each module that is not yet loaded.
        bootstrap: Any = importlib._bootstrap
        self._load = bootstrap._find_and_load
        bootstrap._find_and_load = self._find_and_load
        loader: Any = SourceFileLoader
        self._execute = loader.exec_module
        loader.exec_module = lambda own, module: self._exec_module(own, module)

    def _stop(self) -> None:
        self.around(True)
        self.meter.leave_out(self._used)
        seconds = pauses.now() - self._since
        self.seconds += seconds
        pauses.page[pauses.ORIGIN] += seconds * bool(pauses.page[pauses.ORIGIN])
        self.inside = pauses.page[pauses.IMPORTING] = False
        self._timed(self.seconds)

    def _start(self) -> None:
        self._since = pauses.now()
        self.inside = pauses.page[pauses.IMPORTING] = True
        self._used = usage.moment()
        self.around(False)

    def apart(self, work: Callable[[], Any]) -> Any:
        """Counts other work as an import."""
        if self.inside or threading.get_ident() != self._thread:
            return work()
        self._start()
        try:
            return work()
        finally:
            self._stop()

    def _find_and_load(self, name: str, *rest: Any) -> Any:
        if name in sys.modules:
            return self._load(name, *rest)
        outermost = not self.inside and threading.get_ident() == self._thread
        if outermost:
            self._start()
        known = len(sys.modules)
        try:
            module = self._load(name, *rest)
            self._imported(name)
            return module
        finally:
            # An import that loads nothing is tried again every time: that is the work's cost.
            if outermost and len(sys.modules) > known:
                self._stop()
            elif outermost:
                self.inside = pauses.page[pauses.IMPORTING] = False

    def _exec_module(self, loader: SourceFileLoader, module: ModuleType) -> None:
        if type(loader) is not SourceFileLoader or origin(loader.path) != OWN:
            self._execute(loader, module)
            return
        ours = threading.get_ident() == self._thread
        within = ours and self.inside
        if ours and not within:
            self._start()
        try:
            code = self._load_own(loader, module)
        finally:
            if ours:
                self._stop()
        try:
            exec(code, vars(module))
        finally:
            if within:
                self._start()
