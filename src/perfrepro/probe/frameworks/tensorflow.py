"""TensorFlow."""

from __future__ import annotations

import os
import sys
from time import perf_counter
from typing import Any

from .base import SEED, Framework, switch

_TRACING = "tensorflow.python.eager.polymorphic_function.tracing_compilation"


class TensorFlow(Framework):
    def __init__(self, module: Any, device: str) -> None:
        super().__init__(module, device)
        self.traces = 0
        self.seconds = 0.0
        module.random.set_seed(SEED)
        tracing: Any = sys.modules.get(_TRACING)
        self._trace: Any = getattr(tracing, "_create_concrete_function", None)
        if self._trace:
            tracing._create_concrete_function = self._counted

    def _counted(self, *arguments: Any, **keywords: Any) -> Any:
        before, start = self.seconds, perf_counter()
        try:
            return self._trace(*arguments, **keywords)
        finally:
            self.traces += 1
            self.seconds = before + perf_counter() - start  # covers nested traces once

    def _started(self) -> bool:
        context = sys.modules["tensorflow.python.eager.context"].context_safe()
        return bool(context and context._initialized)

    def wait(self, result: Any) -> None:
        # On a CPU an eager operation has finished when it returns.
        if self.on_cuda and self._started():
            self.module.test.experimental.sync_devices()

    def activity(self) -> int:
        return self.traces

    def counters(self) -> dict[str, float]:
        if self.module.config.functions_run_eagerly():
            return {"compiles": 0}
        return {"compiles": self.traces, "compile_seconds": self.seconds} if self._trace else {}

    def settings(self) -> dict[str, str]:
        if not (self.on_cuda and self._started()):
            return {}
        config = self.module.config
        grows = os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH") == "true" or any(
            config.experimental.get_memory_growth(gpu) for gpu in config.get_visible_devices("GPU")
        )
        return {
            "tf32": switch(config.experimental.tensor_float_32_execution_enabled()),
            "cudnn_benchmark": switch(os.environ.get("TF_CUDNN_USE_AUTOTUNE") != "0"),
            "preallocation": switch(not grows),
        }

    def device_memory(self) -> int:
        config = self.module.config
        if not (self._started() and config.list_logical_devices("GPU")):
            return 0
        return int(config.experimental.get_memory_info("GPU:0")["peak"])
