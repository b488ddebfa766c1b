"""Prepares a workload, times its calls, and writes what happens as events, a line each.

Events are written as they occur, so that a sample that is killed at its time limit still tells how
far it got.
"""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import random
import runpy
import sys
import time
import traceback
from typing import Any, Callable

from . import outputs
from .frameworks.base import SEED, Framework
from .frameworks.jax import Jax
from .frameworks.tensorflow import TensorFlow
from .frameworks.torch import Torch
from .imports import ImportClock
from .script import Script
from .slices import Slices

_FRAMEWORKS: dict[str, Callable[[Any, str], Framework]] = {
    "torch": Torch,
    "jax": Jax,
    "tensorflow": TensorFlow,
}


class Sampler:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.pid = os.getpid()
        self.events = os.open(request["events"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.slices = Slices(request["slices"]) if request["slices"] else None
        self.frameworks: dict[str, Framework] = {}
        self.folder = os.path.dirname(request["workload"])
        self.imports = ImportClock(
            self.folder, self._attach, lambda seconds: self.emit("imports", seconds)
        )
        random.seed(SEED)

    def emit(self, *event: Any) -> None:
        self._write(json.dumps(event).encode() + b"\n")

    def _write(self, line: bytes) -> None:
        """The timing loop formats its own lines, since a longer gap slows the next call."""
        if os.getpid() == self.pid:
            os.write(self.events, line)

    def _attach(self, name: str) -> None:
        if name == "numpy.random":
            sys.modules[name].seed(SEED)
        elif name in _FRAMEWORKS and name not in self.frameworks:
            self.frameworks[name] = _FRAMEWORKS[name](sys.modules[name], self.request["device"])

    def _wait(self, result: Any) -> None:
        for framework in self.frameworks.values():
            framework.wait(result)

    def _activity(self) -> int:
        return sum(framework.activity() for framework in self.frameworks.values())

    def _prepare(self) -> Any:
        path = self.request["workload"]
        name = os.path.splitext(os.path.basename(path))[0]
        sys.path.insert(0, self.folder)
        if self.request["script"]:
            return Script(path, self.request["arguments"])
        sys.argv = [path]
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(name, module)
        spec.loader.exec_module(module)
        if not hasattr(module, "prepare"):
            raise TypeError(f"{name}.py has no function prepare(device, **params)")
        params = dict(self.request["params"])
        code = getattr(module.prepare, "__code__", None)
        if code and "calls" in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
            params["calls"] = self.request["calls"]
        call = module.prepare(self.request["device"], **params)
        if not callable(call):
            raise TypeError(f"prepare() must return the function to time, not {call!r:.60}")
        return call

    def _time_calls(self, call: Callable[[], Any]) -> None:
        clock, waits = time.perf_counter, self.request["wait"]
        activity = self._activity()
        for index in range(self.request["calls"]):
            result = None  # freed off the clock
            if index and self.slices and self.slices.pause_if_due(index):
                self.emit("resumed")
            self._write(b'["start", %r]\n' % time.monotonic())
            imported, start = self.imports.seconds, clock()
            result = call()
            if waits:
                self._wait(result)
            seconds = clock() - start - (self.imports.seconds - imported)
            if not waits:
                self._wait(result)
            if os.getpid() != self.pid:
                os._exit(0)  # a fork of the workload came back here
            before, activity = activity, self._activity()
            self._write(b'["call", %r, %d]\n' % (seconds, activity != before))
            if isinstance(call, Script):
                self.emit("facts", {"printed": call.printed()})
            elif index == 0:
                self.emit("facts", dict(outputs.capture(result), **self._facts()))

    def _facts(self) -> dict[str, Any]:
        counters: dict[str, float] = {}
        settings = {}
        for name, framework in self.frameworks.items():
            for key, value in framework.counters().items():
                counters[key] = counters.get(key, 0) + value
            settings.update({f"{name}.{key}": text for key, text in framework.settings().items()})
        memory = 0
        if self.request["device"] == "cuda":
            memory = sum(framework.device_memory() for framework in self.frameworks.values())
        return {"counters": counters, "settings": settings, "peak_device_memory": memory}

    def run(self) -> None:
        start = time.perf_counter()
        call = self._prepare()
        self._wait(None)
        self.emit("facts", {"setup": time.perf_counter() - start - self.imports.seconds})
        self._time_calls(call)
        self.emit("facts", self._facts())
        self.emit("done")


def main(request_file: str) -> None:
    with open(request_file, encoding="utf-8") as file:
        request = json.load(file)
    os.sched_setaffinity(0, request["cores"])
    kind = Sampler
    if request.get("observe"):
        kind = importlib.import_module(".observe.observer", __package__).Observer
    sampler, status = kind(request), 0
    try:
        sampler.run()
    except BaseException as error:
        status = 1
        frames = error.__traceback__
        ours = (os.path.dirname(__file__), "<frozen", runpy.__file__)
        while frames and frames.tb_frame.f_code.co_filename.startswith(ours):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        message = f"{type(error).__name__}: {error}".strip().splitlines()[0][:200]
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        sampler.emit("facts", {"error": message, "missing": missing})
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        os._exit(status)  # frameworks take up to a second to shut down, and may hang in it
