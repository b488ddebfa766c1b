"""Finds where a script subtracts two readings of a clock before the device has finished."""

from __future__ import annotations

import importlib
import sys
import time
from typing import Any, Callable

from ..frameworks.tensorflow import sync_devices
from .places import Places, Site

_CLOCKS = ("time", "perf_counter", "monotonic")
_MOST_CHECKS = 300  # for each line, since a check walks all live arrays


def wait_for_device(on_cuda: bool) -> bool:
    """False if nothing was pending, however long the look took. Its name shows on the stack."""
    bridge, was_pending = sys.modules.get("jax._src.xla_bridge"), on_cuda
    if bridge and bridge._backends:
        for array in sys.modules["jax"].live_arrays():
            was_pending |= not getattr(array, "is_ready", bool)()
            array.block_until_ready()
    torch = sys.modules.get("torch")
    if on_cuda and torch and torch.cuda.is_initialized():
        torch.cuda.synchronize()
    if on_cuda:
        sync_devices()
    return was_pending


class _Reading(float):
    """A clock's value, which knows how long the device went on after it."""

    watch: Stopwatches
    site: Site
    missed: float

    def __sub__(self, other: Any) -> Any:
        shown = float.__sub__(self, other)
        if isinstance(other, _Reading) and shown > other.missed:
            totals = self.watch.totals.setdefault(self.site, [0.0, 0.0])
            totals[0] += shown - other.missed
            totals[1] += self.missed
        return shown

    def __reduce__(self) -> Any:
        return float, (float(self),)


class _Clock:
    """Not a function, which a class that holds it would turn into a method."""

    def __init__(self, read: Callable[[], float], watch: Stopwatches) -> None:
        self._read, self._watch = read, watch
        self.__name__ = read.__name__

    def __call__(self) -> float:
        return self._watch.reading(self._read, sys._getframe(1))

    def __reduce__(self) -> Any:
        return getattr, (importlib.import_module("time"), self.__name__)


class Stopwatches:
    def __init__(self, places: Places, on_cuda: bool) -> None:
        self._places, self._on_cuda = places, on_cuda
        self._checks: dict[Site, int] = {}
        self.totals: dict[Site, list[float]] = {}  # seconds shown, and seconds missed
        self._real = {name: getattr(time, name) for name in _CLOCKS}
        self._ours = {name: _Clock(read, self) for name, read in self._real.items()}
        vars(time).update(self._ours)
        if "timeit" in sys.modules:
            importlib.reload(sys.modules["timeit"])

    def reading(self, read: Callable[[], float], caller: Any) -> float:
        file = caller.f_code.co_filename
        watched = self._on_cuda or "jax" in sys.modules
        if not (watched and (file == "<timeit-src>" or self._places.own(file))):
            return read()
        site = self._places.site(caller)
        self._checks[site] = self._checks.get(site, 0) + 1
        if self._checks[site] > _MOST_CHECKS:
            return read()
        stopped = _Reading(read())
        was_pending = wait_for_device(self._on_cuda)
        first = read()
        wait_for_device(self._on_cuda)  # what looking costs when nothing is running
        stopped.watch, stopped.site = self, site
        waited = first - float(stopped) - 2 * (read() - first)
        stopped.missed = max(waited, 0.0) if was_pending else 0.0
        return stopped
