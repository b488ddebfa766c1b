"""Samples the main thread's stack, and labels each moment by the framework code that runs."""

from __future__ import annotations

import ctypes
import gc
import sys
import threading
import time
from itertools import repeat
from types import FrameType
from typing import Callable

from ..imports import ImportClock
from ..origins import PROBE
from .census import EAGER, TO_TENSOR, first_argument
from .places import NOWHERE, Places, Site, library_path, outwards

_INTERVAL = 0.002
# Switch intervals: a look is taken when it is due, not when an operation happens to free the GIL.
_PROMPT, _PATIENT = 5e-6, 5e-3
_PR_SET_TIMERSLACK = 29
_CONSTRUCTORS = (
    ("layers", ("torch/nn/modules/", "keras/src/layers/", "keras/src/models/")),
    ("optimizers", ("torch/optim/", "keras/src/optimizers/")),
    ("input pipelines", ("torch/utils/data/dataloader", "tensorflow/python/data/ops/")),
)
_BUILDING = ("build_wrapper", "symbolic_call")
_COMPUTING = {
    "_call_impl": "torch/nn/",
    "backward": "torch/",
    "step": "torch/optim/",
    "call": "keras/src/layers/",
    "apply": "keras/src/optimizers/",
    "gradient": "tensorflow/python/eager/",
    "_call_flat": "tensorflow/python/eager/",
}
_AROUND_PREDICT = (
    *("keras/src/trainers/data_adapters", "keras/src/trainers/epoch_iterator"),
    *("keras/src/callbacks", "keras/src/utils/progbar", "tensorflow/python/data/"),
)
_INPUT = ("torch/utils/data/", "tensorflow/python/data/ops/iterator_ops")
_KERAS_INPUT = ("keras/src/trainers/data_adapters", "keras/src/trainers/epoch_iterator")
# Where Inductor's generated modules are loaded. The wrappers around a graph are no part of it.
_IN_GRAPH = ("torch/_inductor/runtime/compile_tasks", "torch/_inductor/codecache")
_CALLBACKS = ("tensorflow/python/ops/script_ops", "jax/_src/callback")


def _setup(calls: list[tuple[str, str, FrameType]]) -> tuple[str, bool] | None:
    """What is being made, and whether that is its constructor. `calls` run from the outside in."""
    fitting = calling = False
    for index, (path, name, _) in enumerate(calls):
        keras = path.startswith("keras/")
        if keras and name == "predict":
            inner = calls[index + 1 :]
            around = any(p.startswith(_AROUND_PREDICT) or "jax_state" in n for p, n, _ in inner)
            return ("predict", True) if around else None
        fitting = fitting or (keras and name in ("fit", "evaluate"))
        # On its way to a layer's `call`, Keras makes helpers of its own each time.
        calling = name != "call" and (calling or (keras and name == "__call__"))
        if path.startswith("tensorflow/python/data/ops/iterator_ops"):
            return None  # each pass over a kept pipeline needs a new iterator
        if keras and name in _BUILDING:
            return "layers", False
        if name not in ("__init__", "__new__") or fitting or (calling and keras):
            continue
        for kind, paths in _CONSTRUCTORS:
            if path.startswith(paths):
                return kind, True
    return None


def _fell_back(calls: list[tuple[str, str, FrameType]]) -> bool:
    """Within a function under torch.compile, but in none of its graphs."""
    inside = False
    for path, name, frame in calls:
        if inside and (path.startswith(_IN_GRAPH) or "<eval_with_key>" in frame.f_code.co_filename):
            return False
        compiled = name == "compile_wrapper" or (name == "_fn" and not inside and _is_old(frame))
        inside = inside or (path == "torch/_dynamo/eval_frame" and compiled)
    return inside


def _is_old(frame: FrameType) -> bool:
    """Older releases have one wrapper for compiling and for not compiling, or name both alike."""
    return "callback" in frame.f_code.co_freevars and frame.f_locals.get("callback") is not None


class Stacks(threading.Thread):
    def __init__(
        self, places: Places, imports: ImportClock, tick: Callable[[], tuple[str, ...]]
    ) -> None:
        """`tick` gives the labels that hold right now."""
        super().__init__(daemon=True)
        self._places, self._imports, self._tick = places, imports, tick
        self._main = threading.get_ident()
        self._clock = time.perf_counter
        self._watching = True
        self.moments: list[tuple[float, float, Site, tuple[str, ...]]] = []
        self.remade: dict[Site, int] = {}  # how often something was made, with work in between
        self._worked = self._predicts = 0
        self._made_after: dict[Site, int] = {}
        self._predict: FrameType | None = None

    def run(self) -> None:
        ctypes.CDLL(None).prctl(_PR_SET_TIMERSLACK, 1, 0, 0, 0)
        # One step of this runs no bytecode, so the main thread cannot move on between our waking
        # and our look. A long call that held the GIL would otherwise be charged to what follows.
        # No garbage is collected during a look: on Python 3.11 reading a frame could start that,
        # and a callback such as JAX's would let the main thread end the frame, and crash us.
        looks = zip(
            map(sys.setswitchinterval, repeat(_PROMPT)),
            map(time.sleep, repeat(_INTERVAL)),
            map(sys.setswitchinterval, repeat(_PATIENT)),
            iter(gc.get_threshold, None),
            map(gc.set_threshold, repeat(0)),
            iter(sys._current_frames, None),
            iter(self._clock, None),
            map(getattr, repeat(self._imports), repeat("inside")),
        )
        last = self._clock()
        while self._watching:
            *_, thresholds, _, frames, now, importing = next(looks)
            if not importing:
                site, labels = self._read(frames)
                self.moments.append(((last + now) / 2, now - last, site, (*labels, *self._tick())))
            frames.clear()  # or the frames' variables would live on
            gc.set_threshold(*thresholds)
            last = now

    def stop(self) -> None:
        self._watching = False
        self.join()

    def _read(self, frames: dict[int, FrameType]) -> tuple[Site, list[str]]:
        calls = [(library_path(f), f.f_code.co_name, f) for f in outwards(frames[self._main])][::-1]
        own = [i for i, call in enumerate(calls) if self._places.own(call[2].f_code.co_filename)]
        site = self._places.site(calls[own[-1]][2]) if own else NOWHERE
        labels = []
        for path, name, frame in calls:
            if name == "predict" and path.startswith("keras/") and frame is not self._predict:
                self._predict, self._predicts = frame, self._predicts + 1
        if made := _setup(calls):
            callers = [calls[i][2] for i in own if calls[i][1] != "__init__"]
            site = self._places.site(callers[-1]) if callers else site
            labels.append(f"setup:{made[0]}")
            # Each call of predict counts once; anything else, once after each piece of work.
            mark = self._predicts if made[0] == "predict" else self._worked
            if made[1] and self._made_after.get(site) != mark:
                self._made_after[site] = mark
                self.remade[site] = self.remade.get(site, 0) + 1
        for path, name, frame in calls:
            if path.startswith(_KERAS_INPUT) or (name == "__next__" and path.startswith(_INPUT)):
                labels.append("input")
                self._worked += name == "__next__" and not made
            elif not made and name in _COMPUTING and path.startswith(_COMPUTING[name]):
                self._worked += 1
            elif path == "torch/_inductor/compile_fx":
                labels.append("backward-compile")
            elif name in ("from_list", "wait_for_device") and frame.f_code.co_filename.startswith(
                PROBE
            ):
                labels.append(name)
        if own:
            labels += self._direct(calls[own[-1] + 1 :])
        if _fell_back(calls):
            labels.append("fallback")
        return site, [*dict.fromkeys(labels), *self._elsewhere(frames)]

    def _direct(self, inner: list[tuple[str, str, FrameType]]) -> list[str]:
        """Whether the user's line itself runs, or one operation that it called."""
        if not inner or inner[0][2].f_code.co_filename.startswith(PROBE):
            return ["direct"]
        if not inner[0][0].startswith(EAGER):
            return []
        # TensorFlow's functions lie under a few wrappers.
        converting = (frame for _, name, frame in inner[:4] if name in TO_TENSOR)
        listed = any(isinstance(first_argument(frame), list) for frame in converting)
        return ["from_list" if listed else "direct"]

    def _elsewhere(self, frames: dict[int, FrameType]) -> list[str]:
        """A graph calls back into Python on any thread."""
        for frame in frames.values():
            calls = [(library_path(f), f.f_code.co_name) for f in outwards(frame)]
            if any(path.startswith(_CALLBACKS) and name == "__call__" for path, name in calls):
                return ["callback"]
        return []
