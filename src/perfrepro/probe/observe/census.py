"""Counts the eager operations that the user's lines issue, in short windows.

Counting slows small operations several times over. So a window closes once it has seen enough, and
the next one opens much later.
"""

from __future__ import annotations

import ctypes
import math
import os
import sys
import time
from types import FrameType
from typing import Any

from .places import Places, Site, library_path, outwards

_TORCH_WRAPPERS = ("torch/overrides", "torch/_tensor", "torch/nn/functional", "torch/functional")
EAGER = (
    *("jax/_src/numpy/", "jax/_src/lax/", "jax/_src/array", "jax/_src/core", "jax/_src/random"),
    *("tensorflow/python/ops/", "tensorflow/python/framework/", "tensorflow/python/util/"),
    *("keras/src/ops/", "keras/src/backend/", *_TORCH_WRAPPERS),
)
TO_TENSOR = (
    *("tensor", "as_tensor", "array", "asarray", "constant", "convert_to_tensor"),
    "convert_to_tensor_v2_with_dispatch",
)
_TO_HOST = (
    *("item", "_item", "tolist", "numpy", "cpu", "convert_to_numpy"),
    *("__array__", "__float__", "__int__", "__bool__"),
)
_ROWS = ("__getitem__", "_getitem", "_slice_helper")
_JOINS = ("stack", "cat", "concat", "concatenate", "vstack")
_SMALL = 4096  # elements
_BATCH = range(65, 100_000)  # elements; one such copy a step is how data must arrive
# Seconds under observation: the most that a small operation takes, and what lies between two.
_TORCH_COSTS, _OTHER_COSTS = (50e-6, 10e-6), (10e-3, 100e-6)
_WINDOW_EVENTS, _EVENTS_PER_TORCH_CALL = 20_000, 20
_PAUSE = 0.08
_PendingCall = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)


def operation_name(frame: FrameType) -> str:
    name = frame.f_code.co_name
    if name == "error_handler":  # TensorFlow's wrapper around every public function
        name = getattr(frame.f_locals.get("fn"), "__name__", name)
    return name


def first_argument(frame: FrameType) -> Any:
    code, values = frame.f_code, frame.f_locals
    return (
        values.get(code.co_varnames[0]) if code.co_argcount else (*values.get("args", ()), None)[0]
    )


def _size(value: Any) -> int | None:
    try:
        return math.prod(map(int, value.shape))
    except Exception:  # no array, or one whose shape is not known
        return None


def _kind(name: str, first: Any, result: Any) -> str | None:
    if name in _TO_HOST:
        return "conversion"
    if name in TO_TENSOR:
        return None if (_size(first) or 0) in _BATCH else "conversion"
    size = _size(first if name == "__setitem__" else result)
    if size is None or (size > _SMALL and name != "__setitem__"):
        return None
    if name in _ROWS:
        return "row" if size > 1 else "small"
    return "small" if name == "__setitem__" or (_size(first) or 0) <= _SMALL else None


def from_list(function: Any, arguments: Any, keywords: Any) -> Any:
    """Its name shows on the stack, which the framework's own function does not."""
    return function(*arguments, **keywords)


class Census:
    def __init__(self, places: Places) -> None:
        self._places, self._clock = places, time.perf_counter
        self.counts: dict[Site, dict[str, float]] = {}
        self.is_open = self.ended = False
        self.torch_calls = 0
        self._events, self._next = 0, 0.0
        self._torch: Any = None
        self._mode: Any = None
        self._follows_python = self._following = False
        self._running: dict[FrameType, tuple[float, str, Any]] = {}
        self._asked = False
        self._pending = _PendingCall(self._turn)
        self._ask: Any = ctypes.pythonapi.Py_AddPendingCall
        self._ask.argtypes = (_PendingCall, ctypes.c_void_p)
        os.register_at_fork(after_in_child=self.end)

    def _count(
        self,
        caller: FrameType,
        name: str,
        kind: str | None,
        seconds: float,
        costs: tuple[float, float],
    ) -> None:
        counts = self.counts.setdefault(self._places.site(caller), {})
        if name in _JOINS:
            counts["joins"] = 1
        if kind == "conversion" or (kind and seconds < costs[0]):
            counts[kind] = counts.get(kind, 0) + 1
            counts["covered"] = counts.get("covered", 0) + seconds + costs[1]

    def _torch_call(self, function: Any, arguments: Any, keywords: Any) -> Any:
        self._events += _EVENTS_PER_TORCH_CALL
        self.torch_calls += 1
        caller = sys._getframe(2)
        while caller.f_back and library_path(caller).startswith(_TORCH_WRAPPERS):
            caller = caller.f_back
        name, first = getattr(function, "__name__", ""), arguments[0] if arguments else None
        if not self._places.own(caller.f_code.co_filename) or name == "__get__":
            return function(*arguments, **keywords)
        if name in TO_TENSOR and isinstance(first, list):
            return from_list(function, arguments, keywords)
        if name in _TO_HOST and getattr(first, "is_cuda", False):
            self._torch.cuda.synchronize()  # the device's own work is no loss
        start = self._clock()
        result = function(*arguments, **keywords)
        seconds = self._clock() - start
        kind = _kind(name, first, result)
        if name in ("to", "cuda") and getattr(first, "device", 0) != getattr(result, "device", 0):
            kind = _kind("tensor", first, result)
        self._count(caller, name, kind, seconds, _TORCH_COSTS)
        return result

    def _python_event(self, frame: FrameType, event: str, result: Any) -> None:
        self._events += 1
        if self._events > _WINDOW_EVENTS:
            self._stop_following()
            return
        caller = frame.f_back
        if event == "call" and caller and self._places.own(caller.f_code.co_filename):
            path = library_path(frame)
            name = operation_name(frame)
            if path.startswith(EAGER) and not path.startswith("torch") and name != "__call__":
                first = first_argument(frame)
                if name in _TO_HOST and hasattr(type(first), "is_ready"):
                    first.block_until_ready()
                self._running[frame] = (self._clock(), name, first)
        elif event == "return" and caller and frame in self._running:
            start, name, first = self._running.pop(frame)
            seconds = self._clock() - start
            self._count(caller, name, _kind(name, first, result), seconds, _OTHER_COSTS)

    def watch_torch(self, torch: Any) -> None:
        call = self._torch_call

        def handle(_: Any, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            return call(function, args, kwargs or {})

        self._close()
        self._torch = torch
        mode = type("Mode", (torch.overrides.TorchFunctionMode,), {"__torch_function__": handle})
        self._mode, self._next = mode(), 0.0

    def watch_python(self) -> None:
        """JAX's and TensorFlow's operations pass through Python functions."""
        self._close()
        self._follows_python, self._next = True, 0.0

    def imported(self) -> None:
        """Opens a window at once, so that a long first operation is seen."""
        if self._next == 0 and (self._mode or self._follows_python):
            self._open()

    def _open(self) -> None:
        if self.ended or self.is_open:
            return
        self.is_open, self._events = True, 0
        if self._mode is not None:
            self._torch._C._push_on_torch_function_stack(self._mode)
        if self._follows_python:
            self._following = True
            sys.setprofile(self._python_event)

    def _stop_following(self) -> None:
        if self._following:
            sys.setprofile(None)
        self._running.clear()
        self._following = False

    def _close(self) -> None:
        if not self.is_open:
            return
        if self._mode is not None:
            native = self._torch._C
            modes = [
                native._pop_torch_function_stack()
                for _ in range(native._len_torch_function_stack())
            ]
            for mode in reversed(modes):
                if mode is not self._mode:
                    native._push_on_torch_function_stack(mode)
            if self._mode not in modes:
                return  # torch has set it aside for one call, and will put it back
        self._stop_following()
        self.is_open, self._next = False, self._clock() + _PAUSE

    def end(self) -> None:
        self._close()
        self.ended = True

    def _may_turn(self, frame: FrameType) -> bool:
        """Torch raises if its mode goes away between asking for it and using it."""
        paths = [library_path(outer) for outer in outwards(frame)]
        safe = ("torch/nn/modules/module", "torch/optim/", "torch/utils/data/")
        if paths[0].startswith("torch") and not paths[0].startswith(safe):
            return False
        return not (self._mode and (paths[0].startswith("_probe") or "torch/overrides" in paths))

    def _turn(self, _: Any) -> int:
        """Runs in the main thread, between two instructions, as a pending call.

        Python 3.11 spins for ever if a function starts within a pending call while another is
        queued and a profile function is set. So none is queued until this one has ended, and none
        while Python is followed: the profile function takes itself off.
        """
        try:
            if self._may_turn(sys._getframe(1)):
                self._close() if self.is_open else self._open()
        finally:
            self._asked = False
        return 0

    def tick(self) -> None:
        """Called from the sampling thread."""
        if self.ended or self._asked or self._following:
            return
        due = self._events > _WINDOW_EVENTS if self.is_open else self._clock() > self._next
        if due and (self._mode or self._follows_python):
            self._asked = True  # first, since the call may run before the next line does
            if self._ask(self._pending, None):
                self._asked = False
