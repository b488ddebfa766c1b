"""TensorFlow."""

from __future__ import annotations

import os
import sys
from time import perf_counter
from typing import Any

from ..hooks import wrap_once
from .base import Apart, Framework, switch, tf32

_TRACING = "tensorflow.python.eager.polymorphic_function.tracing_compilation"
_CONTEXT = "tensorflow.python.eager.context"


def _started() -> bool:
    context = sys.modules[_CONTEXT].context_safe() if _CONTEXT in sys.modules else None
    return bool(context and context._initialized)


def sync_devices() -> None:
    """It raises in graph mode, where a trace runs nothing and a session waits by itself."""
    if _started() and sys.modules["tensorflow"].executing_eagerly():
        sys.modules["tensorflow"].test.experimental.sync_devices()


class TensorFlow(Framework):
    def __init__(self, module: Any, device: str, apart: Apart) -> None:
        super().__init__(module, device, apart)
        self.traces = 0
        self.seconds = 0.0
        tracing: Any = sys.modules.get(_TRACING)
        self._trace: Any = getattr(tracing, "_create_concrete_function", None)
        if self._trace:
            tracing._create_concrete_function = self._counted
        if self.on_cuda:
            wrap_once(sys.modules[_CONTEXT].Context, "ensure_initialized", self._opening)
            strategy = module.distribute.MirroredStrategy
            self._notice_spreading(strategy, "__init__", "tf.distribute.MirroredStrategy")

    def _counted(self, *arguments: Any, **keywords: Any) -> Any:
        before, start = self.seconds, perf_counter()
        try:
            return self._trace(*arguments, **keywords)
        finally:
            self.traces += 1
            self.seconds = before + perf_counter() - start  # covers nested traces once

    def seed(self, number: int) -> None:
        self.module.random.set_seed(number)

    def has_context(self) -> bool:
        return _started() and bool(self.module.config.list_logical_devices("GPU"))

    def wait(self, result: Any) -> None:
        # On a CPU an eager operation has finished when it returns.
        if self.on_cuda:
            sync_devices()

    def activity(self) -> int:
        return self.traces

    def counters(self) -> dict[str, float]:
        if getattr(self.module.config, "functions_run_eagerly", bool)():  # since 2.3
            return {"compiles": 0}
        return {"compiles": self.traces, "compile_seconds": self.seconds} if self._trace else {}

    def settings(self) -> dict[str, str]:
        if not (self.on_cuda and _started()):
            return {}
        config = self.module.config
        grows = os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH") == "true" or any(
            config.experimental.get_memory_growth(gpu) for gpu in config.get_visible_devices("GPU")
        )
        return {
            "tf32": tf32(
                self.has_context() and config.experimental.tensor_float_32_execution_enabled()
            ),
            "cudnn_benchmark": switch(os.environ.get("TF_CUDNN_USE_AUTOTUNE") != "0"),
            "preallocation": switch(not grows),
        }

    def device_memory(self) -> int:
        if not self.has_context():
            return 0
        return int(self.module.config.experimental.get_memory_info("GPU:0")["peak"])
