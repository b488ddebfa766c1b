"""The CUDA driver itself, for CuPy, Numba and whatever else launches kernels."""

from __future__ import annotations

import contextlib
import importlib
import os
from time import monotonic
from typing import Any

from .base import Apart, Framework

_NOT_READY = 600
_LOOK_AGAIN = 0.005  # seconds; opening a GPU takes far longer


class Driver(Framework):
    def __init__(self, others: dict[str, Framework], apart: Apart) -> None:
        super().__init__(importlib.import_module("ctypes"), "cuda", apart)
        self._others, self._looked = others, 0.0
        self._library: Any = None

    def has_context(self) -> bool:
        """Unlike a framework, it opens no GPU that the code does not use."""
        return False

    def runs_ahead(self) -> bool:
        """It never loads the driver, and leaves waiting to a framework that is on the GPU."""
        if any(one.has_context() for one in self._others.values()):
            return False
        if self._library is None and monotonic() - self._looked > _LOOK_AGAIN:
            with contextlib.suppress(OSError):
                self._library = self.module.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
            self._looked = monotonic()
        context = self.module.c_void_p()
        if self._library is not None:
            self._library.cuCtxGetCurrent(self.module.byref(context))
        return bool(context.value)

    def wait(self, result: Any) -> None:
        if self.runs_ahead():
            self._library.cuCtxSynchronize()

    def is_pending(self) -> bool | None:
        return self.runs_ahead() and self._library.cuStreamQuery(None) == _NOT_READY

    def activity(self) -> int:
        return 0

    def counters(self) -> dict[str, float]:
        return {}

    def settings(self) -> dict[str, str]:
        return {}

    def device_memory(self) -> int:
        return 0
