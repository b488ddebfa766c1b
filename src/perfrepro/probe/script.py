"""Runs an unmodified script as one call, as `python script.py` would."""

from __future__ import annotations

import builtins
import importlib
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from .ending import join_threads
from .frameworks.base import Apart
from .notice.markers import Compiler
from .origins import OWN, origin


class Script:
    def __init__(self, request: dict[str, Any], compiler: Compiler, apart: Apart) -> None:
        path, self._name, self._compiler = request["workload"], request["module"], compiler
        below = path.startswith(os.path.join(os.getcwd(), ""))
        sys.argv = [os.path.relpath(path) if below else path, *request["arguments"]]
        self._module = ModuleType("__main__")
        self._stop: SystemExit | None = None
        self._apart, self._prelude = apart, request["prelude"]
        if self._name:
            self._find = vars(importlib.import_module("runpy"))["_get_module_details"]
            return
        names, loader = vars(self._module), SourceFileLoader("__main__", path)
        names.update(__file__=path, __cached__=None, __loader__=loader, __builtins__=builtins)
        source = loader.get_data(path)
        self._code = compiler.marked(path, names) or loader.source_to_code(source, path)

    def _load_module(self) -> None:
        """As `python -m` does. That runs the packages above it, so it is on the clock."""
        _, spec, self._code = self._find(self._name)
        names, sys.argv[0] = vars(self._module), spec.origin
        names.update(__file__=spec.origin, __cached__=spec.cached, __loader__=spec.loader)
        names.update(__package__=spec.parent, __spec__=spec, __builtins__=builtins)
        if origin(spec.origin) == OWN:
            self._code = (
                self._apart(lambda: self._compiler.marked(spec.origin, names)) or self._code
            )

    def __call__(self) -> None:
        if self._prelude:
            exec(self._prelude, {})
        if self._name:
            self._load_module()
        sys.modules["__main__"] = self._module
        try:
            exec(self._code, vars(self._module))
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise
            self._stop = stop  # its frames hold the arrays that are still being computed
        join_threads()
