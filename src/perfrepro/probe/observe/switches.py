"""Notices debugging modes and thread counts as they are set, and can keep them from being set."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import tempfile
from typing import Any, Iterator

from ..hooks import wrap
from .places import NOWHERE, Places, Site

_MODE_VARIABLES = {
    "CUDA_LAUNCH_BLOCKING": "",
    "JAX_DISABLE_JIT": "jax",
    "JAX_DEBUG_NANS": "jax",
    "JAX_DEBUG_INFS": "jax",
    "TORCHDYNAMO_DISABLE": "torch._dynamo",
    "TORCH_COMPILE_DISABLE": "torch._dynamo",
}  # each with the module that must be in use for it to matter
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")
_JAX_MODES = ("disable_jit", "debug_nans", "debug_infs")


class Switches:
    def __init__(self, places: Places, device: str, switch: str, threads: int) -> None:
        """`switch` is "debug-mode", "threads=N", "cache" or empty; `threads` is the default."""
        self._places, self._device, self._switch = places, device, switch
        self._threads = int(switch.partition("=")[2] or 0)
        self._on: dict[str, bool] = {}
        self.sites: dict[str, Site] = {}
        self.threads: tuple[int, Site] = (threads, NOWHERE)
        for name in _THREAD_VARIABLES if self._threads else ():
            os.putenv(name, str(self._threads))
        for name in (*_MODE_VARIABLES, *_THREAD_VARIABLES):
            if name in os.environ:
                self._set_variable(type(os.environ).__setitem__, os.environ, name, os.environ[name])
        wrap(type(os.environ), "__setitem__", self._set_variable)

    def active(self) -> list[str]:
        needs = _MODE_VARIABLES.get
        return [m for m, on in list(self._on.items()) if on and (needs(m) or "os") in sys.modules]

    def _mode(self, name: str, on: Any) -> bool:
        """Whether the mode is to be on."""
        self._on[name] = bool(on)
        if on:
            self.sites.setdefault(name, self._places.site())
        return bool(on) and self._switch != "debug-mode"

    def _count(self, threads: int) -> int:
        self.threads = (threads, self._places.site())
        return self._threads or threads

    def _set_variable(self, store: Any, environment: Any, name: Any, value: Any) -> None:
        if name in _MODE_VARIABLES and (_MODE_VARIABLES[name] or self._device == "cuda"):
            asked = str(value).lower() in ("1", "true", "yes", "on")
            value = "0" if asked and not self._mode(name, asked) else value
        elif name in _THREAD_VARIABLES and str(value).isdigit():
            value = str(self._count(int(value)))
        store(environment, name, value)

    def _setter(self, name: str, set_: Any, *arguments: Any, **keywords: Any) -> Any:
        first, *rest = (*arguments, *keywords.values())
        return set_(self._mode(name, first), *rest)

    def _enabler(self, name: str, enable: Any, *arguments: Any, **keywords: Any) -> Any:
        return enable(*arguments, **keywords) if self._mode(name, True) else None

    def _set_threads(self, set_: Any, *arguments: Any, **keywords: Any) -> Any:
        return set_(self._count((*arguments, *keywords.values())[0]))

    def _jax_update(self, update: Any, name: str, val: Any) -> Any:
        return update(name, self._mode(name, val) if name[4:] in _JAX_MODES else val)

    @contextlib.contextmanager
    def _jax_context(self, name: str, context: Any, *given: Any, **named: Any) -> Iterator[None]:
        before = self._on.get(name, False)
        try:
            with context(self._mode(name, (*given, *named.values(), True)[0])):
                yield
        finally:
            self._on[name] = before

    def _keras_compile(self, compile_: Any, *arguments: Any, **keywords: Any) -> Any:
        if keywords.get("run_eagerly") and sys.modules["keras"].backend.backend() != "torch":
            keywords["run_eagerly"] = self._mode("run_eagerly", True)
        return compile_(*arguments, **keywords)

    def attach(self, name: str, module: Any) -> None:
        part = functools.partial
        if name == "torch":
            wrap(module, "set_anomaly_enabled", part(self._setter, "anomaly detection"))
            wrap(module, "set_num_threads", self._set_threads)
        elif name == "jax":
            wrap(module.config, "update", self._jax_update)
            for mode in _JAX_MODES:
                wrap(module, mode, part(self._jax_context, f"jax_{mode}"))
            if self._switch == "cache":
                folder = os.path.join(tempfile.gettempdir(), "jax-cache")
                module.config.update("jax_compilation_cache_dir", folder)
                module.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        elif name == "tensorflow":
            for setter in ("run_functions_eagerly", "experimental_run_functions_eagerly"):
                wrap(module.config, setter, part(self._setter, "run_functions_eagerly"))
            wrap(module.debugging, "enable_check_numerics", part(self._enabler, "check_numerics"))
            wrap(module.config.threading, "set_intra_op_parallelism_threads", self._set_threads)
        elif name == "keras.src.trainers.trainer":
            trainer = getattr(module, "BaseTrainer", None) or module.Trainer
            wrap(trainer, "compile", self._keras_compile)
