"""Runs an unmodified script as one call, as `python script.py` would."""

from __future__ import annotations

import builtins
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

from .ending import join_threads
from .notice.markers import Compiler


class Script:
    def __init__(self, path: str, arguments: list[str], compiler: Compiler) -> None:
        below = path.startswith(os.path.join(os.getcwd(), ""))
        sys.argv = [os.path.relpath(path) if below else path, *arguments]
        self._module = ModuleType("__main__")
        names, loader = vars(self._module), SourceFileLoader("__main__", path)
        names.update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins)
        source = loader.get_data(path)
        self._code = compiler.marked(path, names) or loader.source_to_code(source, path)
        self._stop: SystemExit | None = None

    def __call__(self) -> None:
        sys.modules["__main__"] = self._module
        try:
            exec(self._code, vars(self._module))
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
            self._stop = stop  # its frames hold the arrays that are still being computed
        join_threads()
