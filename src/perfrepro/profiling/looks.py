"""One look at a process tree: to which stacks this moment of the wall clock belongs.

It belongs to the main thread while that works. While it waits, the threads and children that work
share the moment; and if there are none, it is a wait. So a pool that spins beside the work costs
nothing, and the shares of two sides can be subtracted as their times are.
"""

import contextlib
import os
import random
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from perfrepro.profiling import tracing
from perfrepro.profiling.interpreter import Layout, PythonFrame, PythonStacks
from perfrepro.profiling.native import Libraries, Memory, NativeFrame, NativeStacks
from perfrepro.spawn.process_tree import newest_process, process_tree
from perfrepro.spawn.procfs import system_file

_YIELDING = (24, 202)  # sched_yield and futex
_SLEEPING = ("23", "35", "219", "230", "270")  # select, the sleeps, and a sleep that is resumed
_PAUSE = b"\xf3\x90"  # the instruction with which a loop says that it spins
_POOLS = re.compile(r"/lib(?:gomp|iomp5|omp|tbb)[-.][^/]*$")
# Where the pools of OpenBLAS, Eigen and pthreadpool look for work.
_IDLE = re.compile(
    r"^(?:blas_thread_server|exec_blas_async_wait|thread_main)$"
    r"|ThreadPoolTempl.*(?:WorkerLoop|Steal|WaitForWork|NonEmptyQueueIndex)|Eigen8RunQueue"
)
SYSTEM = re.compile(
    r"^\[vdso\]$|/(?:ld-linux|lib(?:c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|ffi))[-.][^/]*$"
)
_MOST_AT_ONCE = 8
_A_WHILE = 200e-6  # seconds of running, of which a stop itself takes a few
_SEARCH_SECONDS = 0.02  # at least, between two searches for new threads and children


@dataclass(frozen=True)
class Look:
    """Both kinds of frames are listed from the innermost."""

    python: tuple[PythonFrame, ...]
    native: tuple[NativeFrame, ...]
    waits: bool


def is_pool(frame: NativeFrame) -> bool:
    return bool(_POOLS.search(frame.file))


@dataclass(frozen=True)
class _Seen:
    """A thread at a look. Its times are seconds since it began."""

    registers: tuple[int, ...]
    ran: float
    queued: float  # waiting for a core
    is_stuck: bool = False  # it has run since the look before, and no register has changed


def _spins(native: tuple[NativeFrame, ...]) -> bool:
    inner = next((one for one in native if not SYSTEM.search(one.file)), NativeFrame("", None))
    return is_pool(inner) or bool(_IDLE.search(inner.symbol or ""))


class _Process:
    def __init__(self, pid: int, libraries: Libraries) -> None:
        self.memory = Memory(pid)
        self.native = NativeStacks(pid, self.memory, libraries)
        self.interpreter: tuple[str, int] | None = None
        self.python: PythonStacks | None = None


class Tree:
    """The processes below a keeper."""

    def __init__(self, keeper: int, layout: Layout, libraries: Libraries) -> None:
        self._keeper, self._layout, self._libraries = keeper, layout, libraries
        self._processes: dict[int, _Process] = {}
        self._threads: dict[int, int] = {}  # with their processes
        self._earlier: dict[int, _Seen] = {}
        self._newest, self._searched = "", 0.0
        self.main = process_tree([keeper])[1].pid
        self.interpreter: str | None = None
        self.held = 0.0  # seconds for which looks and neighbours have held up the work

    def _process(self, pid: int) -> _Process:
        if pid not in self._processes:
            self._processes[pid] = _Process(pid, self._libraries)
        found = self._processes[pid]
        if not found.interpreter:  # one that is starting has not loaded it yet
            found.interpreter = found.native.interpreter()
            if found.interpreter:
                self.interpreter = self.interpreter or found.interpreter[0]
                if found.interpreter[0] == self.interpreter:  # another has another layout
                    found.python = PythonStacks(found.memory, self._layout, found.interpreter[1])
        return found

    def _forget(self, pid: int) -> None:
        if process := self._processes.pop(pid, None):
            process.memory.close()

    def close(self) -> None:
        for pid in list(self._processes):
            self._forget(pid)

    def _progress(self, pid: int, thread: int, at: tracing.Registers) -> tuple[bool, float]:
        """Whether it is stuck, and how long it has waited for a core since its last look."""
        ran, queued, *_ = *system_file(f"/proc/{pid}/task/{thread}/schedstat").split(), 0, 0
        now = _Seen(at.general, int(ran) / 1e9, int(queued) / 1e9)
        before = self._earlier.get(thread, now)
        if now.registers == before.registers and at.call is None and thread != self.main:
            now = replace(now, is_stuck=before.is_stuck or now.ran - before.ran > _A_WHILE)
        self._earlier[thread] = now
        return now.is_stuck, now.queued - before.queued

    def _look(self, pid: int, thread: int) -> tuple[Look, float]:
        """And the seconds for which it was stopped, or waited for a core, since its last look."""
        try:
            with tracing.stopped(thread) as at:
                start, process = time.monotonic(), self._process(pid)
                is_pausing = process.memory.read(2, at.counter - 2) == _PAUSE
                native = tuple(process.native.frames(at))
                python = tuple(process.python.frames(at.ident)) if process.python else ()
                is_stuck, queued = self._progress(pid, thread, at)
                held = time.monotonic() - start
        except OSError:
            self._forget(pid)  # it may have become another program
            raise
        waits = at.is_blocked or at.call in _YIELDING or is_pausing or is_stuck or _spins(native)
        return Look(python, native, waits), held + queued

    def _others(self) -> dict[int, int]:
        newest, now = newest_process(), time.monotonic()
        if newest != self._newest and now > self._searched + _SEARCH_SECONDS:
            self._newest, self._searched, self._threads = newest, now, {}
            pids = [one.pid for one in process_tree([self._keeper])[1:]]
            for pid in self._processes.keys() - pids:
                self._forget(pid)
            for pid in pids:
                with contextlib.suppress(OSError):
                    self._threads |= dict.fromkeys(map(int, os.listdir(f"/proc/{pid}/task")), pid)
            self._threads.pop(self.main, None)
        return self._threads

    def _among(self, threads: list[int], main: Look) -> Iterator[tuple[Look, float]]:
        """A thread without Python frames works for the main thread's."""
        for thread in random.sample(threads, min(len(threads), _MOST_AT_ONCE)):
            with contextlib.suppress(OSError):
                look, held = self._look(self._threads[thread], thread)
                yield replace(look, python=look.python or main.python), held

    def looks(self) -> list[Look]:
        """Raises OSError if the main thread cannot be looked at."""
        main, held = self._look(self.main, self.main)
        if not main.waits:
            self.held += held
            return [main]
        calls = {
            thread: system_file(f"/proc/{pid}/task/{thread}/syscall").partition(" ")[0].strip()
            for thread, pid in self._others().items()
        }
        running = [thread for thread, call in calls.items() if call in ("running", "-1")]
        if working := [found for found in self._among(running, main) if not found[0].waits]:
            self.held += sum(held for _, held in working) / len(working)
            return [look for look, _ in working]
        if any("sleep" in (frame.symbol or "") for frame in main.native):
            return [main]
        sleeping = self._among([t for t, call in calls.items() if call in _SLEEPING], main)
        return [look for look, _ in sleeping if look.python != main.python] or [main]
