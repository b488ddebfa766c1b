"""JAX."""

from __future__ import annotations

import os
import sys
from time import perf_counter
from typing import Any

from ..hooks import wrap, wrap_once
from .base import Apart, Framework, switch, tf32

_COMPILE_EVENTS = "/jax/core/compile/"
_ASYNCHRONOUS = "jax_cpu_enable_async_dispatch"
# Where releases have kept these, newest first.
_BRIDGES = ("jax._src.xla_bridge", "jax._src.lib.xla_bridge", "jax.lib.xla_bridge")
_COMPILERS = ("jax._src.dispatch", "jax.interpreters.xla")
_PRODUCTS = ("dot_general_p", "conv_general_dilated_p", "ragged_dot_general_p")


class Jax(Framework):
    def __init__(self, module: Any, device: str, apart: Apart) -> None:
        super().__init__(module, device, apart)
        self.compiles = 0
        self.seconds = 0.0
        self._rounds = self._in_step = False
        self._bridge = next(sys.modules[name] for name in _BRIDGES if name in sys.modules)
        monitoring = sys.modules.get("jax._src.monitoring")
        if hasattr(monitoring, "register_event_duration_secs_listener"):
            vars(monitoring)["register_event_duration_secs_listener"](self._heard)
        else:
            any(
                wrap(sys.modules.get(name), "backend_compile", self._compile) for name in _COMPILERS
            )
        if self.on_cuda:
            wrap_once(self._bridge, "backends", self._opening)
            for name in ("pmap", "make_mesh", "shard_map"):
                self._notice_spreading(module, name, f"jax.{name}")
            for name in _PRODUCTS:
                wrap(getattr(module.lax, name, None), "abstract_eval", self._traced)

    def _traced(self, original: Any, *operands: Any, **options: Any) -> Any:
        """Every product is traced before it runs, with the precision that it will have."""
        single = any(str(getattr(one, "dtype", "")) in ("float32", "complex64") for one in operands)
        self._rounds |= single and "HIGHEST" not in str(options.get("precision"))
        return original(*operands, **options)

    def has_context(self) -> bool:
        return any(name != "cpu" for name in self._backends())

    def _heard(self, event: str, seconds: float, **_: Any) -> None:
        # Traces nest, so their durations would count twice; lowering and compiling do not.
        if event.startswith(_COMPILE_EVENTS) and "jaxpr_trace" not in event:
            self.seconds += seconds
            self.compiles += event.endswith("backend_compile_duration")

    def _backends(self) -> dict[str, Any]:
        return dict(getattr(self._bridge, "_backends", None) or {})

    def _compile(self, original: Any, *arguments: Any, **keywords: Any) -> Any:
        start = perf_counter()
        try:
            return original(*arguments, **keywords)
        finally:
            self.compiles += 1
            self.seconds += perf_counter() - start

    def runs_ahead(self) -> bool:
        return bool(self._backends()) and (self.has_context() or not self._in_step)

    def is_pending(self) -> bool | None:
        if not hasattr(self.module, "live_arrays"):
            return None
        for array in self.module.live_arrays():
            if not hasattr(array, "is_ready"):
                return None
            if not (array.is_deleted() or array.is_ready()):
                return True
        return False

    def keep_in_step(self) -> None:
        """On a CPU, nothing can wait for a result that was dropped."""
        if _ASYNCHRONOUS in self.module.config.values:
            self.module.config.update(_ASYNCHRONOUS, False)
            self._in_step = True
            return

        def in_step(original: Any, *_: Any, **keywords: Any) -> Any:
            self._in_step = True
            return original(**dict(keywords, asynchronous=False))

        for name in ("get_tfrt_cpu_client", "get_cpu_client"):
            wrap(sys.modules.get("jaxlib.xla_extension"), name, in_step)

    def drain(self) -> None:
        self.wait(None)
        if self.has_context():  # a GPU works through its queue in order
            compiles, seconds = self.compiles, self.seconds
            (self.module.numpy.zeros(()) + 1).block_until_ready()
            self.compiles, self.seconds = compiles, seconds

    def wait(self, result: Any) -> None:
        if type(result).__name__ == "ArrayImpl":  # spares a walk that costs 2% of a 1 ms step
            result.block_until_ready()
            return
        # JAX cannot wait for a device, only for arrays. A call that returns none gets all of them.
        if result is None and self._backends() and hasattr(self.module, "live_arrays"):
            result = self.module.live_arrays()
        if hasattr(self.module, "block_until_ready"):
            self.module.block_until_ready(result)

    def activity(self) -> int:
        return self.compiles

    def counters(self) -> dict[str, float]:
        compiles = 0 if self.module.config.values.get("jax_disable_jit") else self.compiles
        return {"compiles": compiles, "compile_seconds": self.seconds}

    def settings(self) -> dict[str, str]:
        if not (self.on_cuda and self._backends()):
            return {}
        preallocate = os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE", "true")
        return {
            "tf32": tf32(self._rounds and self.has_context()),
            "preallocation": switch(preallocate not in ("false", "False", "0")),
        }

    def device_memory(self) -> int:
        if not self._backends() or self.module.default_backend() != "gpu":
            return 0
        statistics = self.module.local_devices()[0].memory_stats()
        if statistics:
            return int(statistics["peak_bytes_in_use"])
        # The platform allocator keeps no statistics.
        return sum(array.nbytes for array in self.module.live_arrays("gpu"))
