"""Times a workload's calls, or a script as one call."""

from __future__ import annotations

import importlib
import os
import random
import sys
import threading
import warnings
from importlib.machinery import SourceFileLoader
from time import monotonic, perf_counter, sleep  # bound now, since a workload may patch `time`
from types import ModuleType
from typing import Any, Callable

from . import origins, pauses, usage, workload
from .children import Children
from .draws import KERAS_SEEDS, Draws, seed_numpy
from .ending import Ending
from .events import Events, Unfinished
from .frameworks.base import Apart, Framework
from .frameworks.driver import Driver
from .frameworks.jax import Jax
from .frameworks.tensorflow import TensorFlow
from .frameworks.torch import Torch
from .hooks import wrap
from .imports import ImportClock
from .loaded import loaded
from .notice.autorange import Autorange
from .notice.coroutines import Coroutines
from .notice.deadlines import Deadlines
from .notice.files import Files
from .notice.handlers import Handlers
from .notice.markers import Compiler
from .notice.sockets import Sockets
from .notice.tasks import Tasks
from .notice.threads import watch_threads, working_threads
from .notice.unrun import Unrun
from .outputs import Results
from .script import Script
from .slices import Slices

_FRAMEWORKS: dict[str, Callable[[Any, str, Apart], Framework]] = {
    "torch": Torch,
    "jax": Jax,
    "tensorflow": TensorFlow,
}
DRIVER = "cuda"
_MOST_WARNINGS = 50
# Seconds for which work that is left is watched. Python gives a script's daemons no time, so they
# get only enough to show that they were about to end.
_AFTER_CALLS, _AFTER_A_SCRIPT = 1.0, 0.05
_exit = os._exit


class Sampler:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request
        self.events = events = Events(request["events"])
        sliced = request["slices"]
        self.slices = Slices(sliced) if sliced and not request["script"] else None
        if sliced and request["script"]:
            pauses.share_page(sliced)
        self.frameworks: dict[str, Framework] = {}
        if request["device"] == "cuda":
            self.frameworks[DRIVER] = Driver(self.frameworks, lambda work: work())
        self.folder = os.path.dirname(request["workload"])
        origins.set_home(self.folder)
        self._watching: Any = None
        if request["watch"]:
            watching = importlib.import_module(".stopwatches.watching", __package__).Watching
            self._watching = watching(request, events, self.frameworks)
        self._unrun = Unrun(events)
        self._coroutines = Coroutines(events, lambda work: self.imports.apart(work))
        marks: tuple[Any, ...] = (Deadlines(events).mark, Handlers(events).mark)
        marks += (self._unrun.mark, self._coroutines.mark)
        if self._watching:
            marks = (self._watching.markings[0], *marks, self._watching.markings[1])
        if request.get("racing_clocks"):
            marks += (importlib.import_module(".racing_clocks", __package__).RacingClocks().mark,)
        self._gauge: Any = None
        if request.get("gauge"):
            watcher = importlib.import_module(".gauges.watcher", __package__).Watcher
            self._gauge = watcher(request, self)
            marks += self._gauge.markings
        self._compiler = Compiler(*marks, always=bool(self._watching or self._gauge))
        self._children, self._tasks = Children(events), Tasks(events)
        random.seed(self.request["seed"])
        self._draws = Draws()
        self.imports = ImportClock(self._attach, self._imported_for, self._own_code)
        self.imports.around = self._around_import
        self.files = Files(events, self.imports)
        self._noticing: tuple[Any, ...] = (self._children, self._tasks, self.files)
        self._noticing += (self._coroutines, Sockets(events), self._watching or Autorange(events))
        for name, module in list(sys.modules.items()):
            for part in self._noticing:
                part.attach(name, module)
        watch_threads()
        self._warned: set[str] = set()
        self.begun = self.ended = 0.0  # of a script, by the clock
        self._imported_before = 0.0
        wrap(sys.modules.get("_py_warnings", warnings), "_formatwarnmsg_impl", self._warning)

    def _leave_out_memory(self, is_over: bool) -> None:
        if self._gauge:
            self._gauge.resident.leave_out(is_over)

    def _around_import(self, is_over: bool) -> None:
        self._leave_out_memory(is_over)
        self._draws.around_import(is_over)

    def _imported_for(self, seconds: float) -> None:
        self.events.emit("imports", seconds)

    def _own_code(self, loader: SourceFileLoader, module: ModuleType) -> Any:
        self.events.note("code", files=[os.path.abspath(loader.path)])
        return self._compiler.marked(loader.path, vars(module)) or loader.get_code(loader.name)

    def _warning(self, format_: Any, warning: Any) -> Any:
        text = format_(warning)
        if "\n" in str(warning.message) and len(self._warned) < _MOST_WARNINGS:
            if text not in self._warned:  # where such a warning ends cannot be told from its text
                self.events.note("warning", text=text[:10_000])
            self._warned.add(text)
        return text

    def _attach(self, name: str) -> None:
        if name == "numpy.random":
            seed_numpy(sys.modules[name], self.request["seed"])
        elif name == KERAS_SEEDS[0]:
            wrap(sys.modules[name], KERAS_SEEDS[1], self._draws.leave_out)
        elif name in _FRAMEWORKS and name not in self.frameworks:
            self.frameworks[name] = _FRAMEWORKS[name](
                sys.modules[name], self.request["device"], self.imports.apart
            )
            self.frameworks[name].seed(self.request["seed"])
        for part in self._noticing:
            part.attach(name, sys.modules.get(name))

    def wait(self, result: Any) -> None:
        for framework in self.frameworks.values():
            framework.wait(result)

    def _activity(self) -> tuple[int, int]:
        """How often something was compiled, and how often a CUDA graph was recorded."""
        compiled = recorded = 0
        for framework in self.frameworks.values():
            compiled, recorded = compiled + framework.activity(), recorded + framework.recordings
        return compiled, recorded

    def _time_calls(self, call: Callable[[], Any]) -> None:
        clock, waits, write = perf_counter, self.request["wait"], self.events.write
        results, finished = Results(self.request["calls"]), workload.finished
        activity, meter = self._activity(), self.imports.meter
        for index in range(self.request["calls"]):
            result = None  # freed off the clock
            if index and self.slices and self.slices.is_due():
                since = usage.moment()
                self.slices.pause(index)
                meter.leave_out(since)
                self.events.emit("resumed")
            write(b'["start", %r]\n' % monotonic())
            imported, start = self.imports.seconds, clock()
            result = finished(call())
            if waits:
                self.wait(result)
            seconds = clock() - start - (self.imports.seconds - imported)
            if not waits:
                self.wait(result)
            if self.events.in_fork:
                _exit(0)  # a fork of the workload came back here
            before, activity = activity, self._activity()
            compiled, recorded = activity[0] != before[0], activity[1] != before[1]
            write(b'["call", %r, %d, %d]\n' % (seconds, compiled, recorded))
            if index == 0:
                self.events.emit("usage", meter.lap())
            if self._gauge:
                self._gauge.after_call(seconds)
            if index == results.due:
                since = usage.moment()
                self._leave_out_memory(False)
                self.events.emit("result", results.capture(result))
                self._leave_out_memory(True)
                meter.leave_out(since)
            if index == 0:
                self.events.emit("facts", self._facts())
                meter.lap()
        if self.request["calls"] > 1:
            self.events.emit("usage", meter.lap())

    def _facts(self) -> dict[str, Any]:
        counters: dict[str, float] = {}
        settings = {}
        for name, framework in self.frameworks.items():
            for key, value in framework.counters().items():
                counters[key] = counters.get(key, 0) + value
            settings.update({f"{name}.{key}": text for key, text in framework.settings().items()})
        on_gpu = [framework for framework in self.frameworks.values() if framework.on_cuda]
        return {
            "counters": counters,
            "drew_few": self._draws.are_few(),
            "settings": settings,
            "peak_device_memory": sum(framework.device_memory() for framework in on_gpu),
            "gpu_context": any(framework.has_context() for framework in on_gpu),
            "device_start": sum(framework.start_seconds for framework in on_gpu),
            "spread": next((framework.spread for framework in on_gpu if framework.spread), None),
        }

    def _after_calls(self) -> None:
        """While the frameworks are still whole."""
        if self._gauge:
            self.events.emit("facts", {"gauge": self._gauge.facts()})
        self.events.emit("facts", self._facts())

    def _note_running(self, longest: float, *more: Callable[[], list[Unfinished]]) -> None:
        """Notes what is still at work, with the seconds until all of it has ended, if it does."""

        def running() -> list[Unfinished]:
            looks = (working_threads, self._tasks.pending, *more)
            return next(filter(None, (look() for look in looks)), [])

        if threading.active_count() > 1:
            sleep(0.001)  # one that was just handed work has yet to wake up
        first = left = running()
        watched = ended = pauses.now()  # the first look may have had to parse
        while left and ended - watched < longest:
            sleep(0.001)
            ended, left = pauses.now(), running()
        for work in first:
            self.events.unfinished(work, None if left else ended - watched)

    def _done(self) -> None:
        self.files.stop()
        self.files.note_caches()
        self._coroutines.finish()
        self._tasks.finish()
        self._children.finish()
        self.events.note("code", **loaded())
        self.events.emit("done")

    def _run_workload(self) -> None:
        self.imports.meter.lap()
        start = perf_counter()
        call = workload.prepared(self.request)
        self.wait(None)
        self.events.emit("facts", {"setup": perf_counter() - start - self.imports.seconds})
        self._children.starts.clear()
        self._time_calls(call)
        self._note_running(_AFTER_CALLS, self._children.of_calls)
        self._after_calls()
        self._done()

    def _save_stopwatches(self) -> None:
        if self._watching:
            self._watching.save()

    def _script_ended(self) -> None:
        self.wait(None)
        self.ended = pauses.now()
        seconds = self.ended - self.begun - (self.imports.seconds - self._imported_before)
        self.events.emit("usage", self.imports.meter.lap())
        self.events.emit("call", seconds, *map(bool, self._activity()))
        self.events.emit("facts", {"ended": pauses.now()})
        self._save_stopwatches()
        self._after_calls()

    def _exit_at_once(self, real: Any, status: int) -> None:
        """`os._exit(0)` is a way to end well."""
        if status == 0 and not self.events.in_fork:
            os._exit = real
            self._script_ended()
            self._note_running(0.0)
            self._done()
        real(status)

    def _run_script(self) -> None:
        ending = Ending(self.events)
        script = Script(self.request, self._compiler, self.imports.apart)
        wrap(os, "_exit", self._exit_at_once)
        self.events.emit("facts", {"setup": 0.0})
        self.events.emit("start", monotonic())
        self.imports.meter.lap()
        self.begun, self._imported_before = pauses.now(), self.imports.seconds
        pauses.page[pauses.ORIGIN] = self.begun
        try:
            script()
        except BaseException:
            if self._watching:
                self._watching.end_if_done()
            self._save_stopwatches()
            raise
        if self.events.in_fork:
            return
        os._exit = _exit
        self._script_ended()
        imported = self.imports.seconds
        with self._children.noting_daemons():
            seconds = ending.run_handlers() - (self.imports.seconds - imported)
        self.files.stop()
        self.events.emit("late", max(seconds, 0.0) + self._children.wait())
        pauses.page[pauses.ORIGIN] = float("-inf")
        self._note_running(_AFTER_A_SCRIPT)
        self._unrun.finish(vars(sys.modules["__main__"]))
        self._done()
        ending.time_destructors()

    def run(self) -> None:
        self._run_script() if self.request["script"] else self._run_workload()
