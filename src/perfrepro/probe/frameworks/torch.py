"""PyTorch."""

from __future__ import annotations

import re
import sys
from typing import Any

from ..hooks import wrap_once
from .base import Apart, Framework, switch, tf32

# cuDNN 8 and 9 load their kernels from these at first use. Older wheels have them built in.
_CUDNN_KERNELS = re.compile(rb"libcudnn_(engines_precompiled|cnn|adv)")


def _has_used_cudnn() -> bool:
    with open("/proc/self/maps", "rb") as file:
        loaded = file.read()
    return b"libcudnn.so" not in loaded or bool(_CUDNN_KERNELS.search(loaded))


class Torch(Framework):
    def __init__(self, module: Any, device: str, apart: Apart) -> None:
        super().__init__(module, device, apart)
        if self.on_cuda:
            capture_end = module.cuda.CUDAGraph.capture_end

            def counted(graph: Any) -> Any:
                self.recordings += 1
                return capture_end(graph)

            module.cuda.CUDAGraph.capture_end = counted
            wrap_once(module._C, "_cuda_getDeviceCount", self._opening)
            wrap_once(module._C, "_cuda_init", self._initialise)
            self._notice_spreading(module.nn.DataParallel, "__init__", "torch.nn.DataParallel")
            self._notice_spreading(module.distributed, "init_process_group", "torch.distributed")
            self._notice_spreading(module.multiprocessing, "spawn", "torch.multiprocessing.spawn")

    def _initialise(self, original: Any) -> None:
        self._opening(original)
        self._opening(self.module._C._cuda_synchronize)  # the first call that needs a context

    def seed(self, number: int) -> None:
        self.module.manual_seed(number)

    def has_context(self) -> bool:
        return bool(self.module.cuda.is_initialized())

    def wait(self, result: Any) -> None:
        if self.on_cuda and self.module.cuda.is_initialized():
            self.module.cuda.synchronize()

    def is_pending(self) -> bool | None:
        return self.has_context() and not self.module.cuda.current_stream().query()

    def activity(self) -> int:
        dynamo = sys.modules.get("torch._dynamo.utils")
        return int(dynamo.counters["stats"]["unique_graphs"]) if dynamo else 0

    def counters(self) -> dict[str, float]:
        found: dict[str, float] = {"cuda_graphs": self.recordings} if self.on_cuda else {}
        dynamo = sys.modules.get("torch._dynamo.utils")
        if dynamo is None:
            return dict(found, compiles=0, recompiles=0, graph_breaks=0, compile_seconds=0)
        found["compiles"] = dynamo.counters["stats"]["unique_graphs"]
        found["graph_breaks"] = sum(dynamo.counters["graph_break"].values())
        frames = sys.modules.get("torch._dynamo.convert_frame")
        if hasattr(frames, "FRAME_COMPILE_COUNTER"):
            found["recompiles"] = sum(n - 1 for n in vars(frames)["FRAME_COMPILE_COUNTER"].values())
        # The whole of a frame's compilation, under the names that releases give it, and the
        # backward graph, which is compiled at its first use.
        phases = ("_compile", "_compile.compile_inner", "_compile.<locals>.compile_inner")
        times = getattr(dynamo, "compilation_time_metrics", None)
        if times is not None:
            found["compile_seconds"] = max(sum(times.get(name, ())) for name in phases) + sum(
                times.get("backward._backward_impl", ())
            )
        return found

    def _allows_tf32(self) -> bool:
        """cuDNN's is on by default, but matters only to code that has used cuDNN."""
        # Since 2.9 the old switches raise once the new ones are used. There, reading
        # `cudnn.rnn.fp32_precision` hides the module of that name, which LSTMs need.
        if precision := getattr(self.module._C, "_get_fp32_precision_getter", None):
            products = precision("cuda", "matmul") == "tf32"
            layers = "tf32" in (precision("cuda", "conv"), precision("cuda", "rnn"))
        else:
            backends = self.module.backends
            products, layers = backends.cuda.matmul.allow_tf32, backends.cudnn.allow_tf32
        return bool(products or (layers and _has_used_cudnn()))

    def settings(self) -> dict[str, str]:
        backends = self.module.backends
        found = {"threads": str(self.module.get_num_threads())}
        if self.on_cuda:
            found["tf32"] = tf32(self.has_context() and self._allows_tf32())
            found["cudnn_benchmark"] = switch(backends.cudnn.benchmark)
        return found

    def device_memory(self) -> int:
        cuda = self.module.cuda
        return int(cuda.max_memory_allocated()) if cuda.is_initialized() else 0
