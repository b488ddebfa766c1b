"""Follows memory and time over the turns of the main loop, or over a workload's calls."""

from __future__ import annotations

import importlib
import os
import sys
import threading
from time import monotonic
from typing import Any, Callable

from .loops import Loop, Loops
from .resident import Resident

FEWEST_TURNS, _LEAST_GROWTH = 10, 3_000_000  # as in `model/gauges.py`
_MOST_POINTS = 128
# A loop that may never end is left after so many seconds, or once it has grown by so many bytes.
_ENOUGH_SECONDS, _ENOUGH_BYTES = 20, 1 << 30


class _Course:
    def __init__(self, where: str, watcher: Watcher) -> None:
        self.place, self._watcher = where, watcher
        self.loop: Loop | None = None
        self.points: list[tuple[int, float, int, int, float]] = []
        self.turns, self._stride, self._due = 0, 1, 0
        self.seconds = self.since = 0.0  # within the loop, before it was last entered
        self.allocations: Any = None
        if watcher.is_tracing:
            self.allocations = importlib.import_module(".allocations", __package__).Allocations()

    def turn(self) -> None:
        """At the start of each."""
        if self.turns == self._due:
            self._note()
        self.turns += 1

    def _note(self) -> None:
        watcher = self._watcher
        watcher.wait()
        self.seconds += watcher.clock() - self.since
        if len(self.points) == _MOST_POINTS:
            self.points, self._stride = self.points[::2], self._stride * 2
        memory = watcher.resident.now(), watcher.device_memory()
        self.points.append((self.turns, self.seconds, *memory, monotonic()))
        self._due = self.turns + self._stride
        if self.allocations:
            self.allocations.at(self.turns)
        self.since = watcher.clock()
        if self.loop and self.turns >= 2 * FEWEST_TURNS and self._has_shown_enough(self.loop):
            watcher.end_after(self)

    def grown(self) -> int:
        """Over its second half."""
        return sum(self.points[-1][2:4]) - sum(self.points[len(self.points) // 2][2:4])

    def _has_shown_enough(self, loop: Loop) -> bool:
        whole = self.seconds * (loop.length or float("inf")) / self.turns
        is_endless = self.seconds > _ENOUGH_SECONDS and whole > self._watcher.allowed / 3
        return is_endless or self.points[-1][2] - self.points[FEWEST_TURNS][2] > _ENOUGH_BYTES


class Watcher:
    def __init__(self, request: dict[str, Any], sampler: Any) -> None:
        self._sampler, self._workload = sampler, request["workload"]
        self.allowed, self.is_tracing = request["allowed"], request["gauge"] == "allocations"
        self._follows = request["gauge"] != "memory"
        self._is_of_growth = request["gauge"] in ("leak", "allocations")
        is_marked = self._follows and request["script"]
        self.markings = (Loops(self, self._is_main).mark,) if is_marked else ()
        self._courses: dict[Loop | None, _Course] = {}
        self._running: list[Loop] = []
        self._cut: _Course | None = None
        self._thread = threading.get_ident()
        self.resident = Resident()

    def _is_main(self, path: str) -> bool:
        return path in (self._workload, sys.argv[0])

    def clock(self) -> float:
        return monotonic() - float(self._sampler.imports.seconds)

    def wait(self) -> None:
        self._sampler.wait(None)

    def device_memory(self) -> int:
        return sum(one.device_memory() for one in self._sampler.frameworks.values() if one.on_cuda)

    def _course(self, loop: Loop | None) -> _Course:
        if loop not in self._courses:
            self._courses[loop] = _Course(loop.place if loop else "", self)
            self._courses[loop].loop = loop
        return self._courses[loop]

    def enter(self, loop: Loop) -> bool:
        """Whether it is watched."""
        is_inner = any((one.length or FEWEST_TURNS) >= FEWEST_TURNS for one in self._running)
        if is_inner or threading.get_ident() != self._thread or self._sampler.events.in_fork:
            return False
        self._running.append(loop)
        self._course(loop).since = self.clock()
        return True

    def turn_of(self, loop: Loop) -> Callable[[], None]:
        return self._courses[loop].turn

    def leave(self, loop: Loop) -> None:
        self._running.remove(loop)
        course = self._courses[loop]
        course.seconds += self.clock() - course.since

    def after_call(self, seconds: float) -> None:
        """A workload's calls are its turns."""
        if self._follows:
            course = self._course(None)
            course.since = self.clock() - seconds
            course.turn()
            course.seconds += self.clock() - course.since

    def end_after(self, course: _Course) -> None:
        if not self._sampler.events.in_fork:
            self._cut = course
            os._exit(0)  # which the sampler takes for a good end

    def _main(self) -> _Course | None:
        """The longest loop; for a leak, a later one that grows more. Earlier ones load data."""
        long = [one for one in self._courses.values() if len(one.points) >= FEWEST_TURNS]
        main = max(long, key=lambda one: one.seconds, default=None)
        if main is None or not self._is_of_growth:
            return main
        later = (one for one in long if one.points[-1][-1] > main.points[-1][-1])
        grown = max(later, key=_Course.grown, default=main)
        return grown if grown.grown() > max(main.grown(), _LEAST_GROWTH) else main

    def facts(self) -> dict[str, Any]:
        """The run adds what children held at each moment."""
        self.resident.now()
        found: dict[str, Any] = {"peak": self.resident.peak, "left_out": self.resident.left_out}
        if main := self._cut or self._main():
            columns = zip(("turns", "seconds", "host", "device", "moments"), zip(*main.points))
            found["course"] = {"place": main.place, "is_cut": bool(self._cut), **dict(columns)}
            found["allocations"] = main.allocations.for_each_turn() if main.allocations else []
        return found
