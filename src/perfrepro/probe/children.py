"""The processes that a script starts and does not wait for. Their work is the script's."""

from __future__ import annotations

import ast
import collections
import contextlib
import os
import signal
import sys
import weakref
from time import sleep
from typing import Any, Iterator

from . import pauses
from .events import Events, Unfinished
from .hooks import wrap
from .notice.markers import called, parsed
from .origins import OWN, asking, origin, place
from .processes import processes

_IDLE_SECONDS = 3.0  # a child that uses no processor for so long is a server, and will not end
_LONGEST_WAIT = 60.0
_LOOKS = 10
_MOST_KEPT = 200  # then those that have ended are noted and let go


def _fact(pid: int, name: str) -> bytes:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/{name}", "rb") as file:
        return file.read()
    return b""


def _program(words: list[str]) -> str:
    """Not a variable that a shell line sets first, which may be a secret."""
    return os.path.basename(next((word for word in words if "=" not in word), ""))[:40]


def _is_at_work(process: Any, target: Any) -> bool:
    """Of a `multiprocessing.Process`, whose stack cannot be seen. An open loop may serve."""
    code = getattr(target, "__code__", None)
    if code is None or origin(code.co_filename) != OWN or not process.is_alive():
        return False
    nodes = (node for statement in parsed(code.co_filename) for node in ast.walk(statement))
    functions = (n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == code.co_name)
    inner = (node for function in functions for node in ast.walk(function))
    if any(isinstance(node, ast.While) or called(node) == "iter" for node in inner):
        return False
    for _ in range(_LOOKS):  # an idle one may be on its way back to its queue
        blocked_in = _fact(process.pid, "wchan")  # 0 while it runs
        if blocked_in != b"0":
            return b"nanosleep" in blocked_in or b"select" in blocked_in  # a sleep, before 3.11
        sleep(0.01)
    return True


class Children:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._started: list[tuple[Any, str, list[str]]] = []
        self._processes: weakref.WeakKeyDictionary[Any, tuple[Any, str]]
        self._processes = weakref.WeakKeyDictionary()
        self._noted: set[Any] = set()
        self._most_kept = _MOST_KEPT
        self.starts: collections.Counter[str] = collections.Counter()  # by place
        wrap(os, "system", self._system)

    def _note(self, status: int, where: str, words: list[str]) -> None:
        new = {word for word in words if word not in self._noted}
        self._noted |= new
        if files := [os.path.abspath(word) for word in new if os.path.isfile(word)]:
            self._events.note("code", files=files)
        if status > 0 and words and (where, words[0]) not in self._noted:
            self._noted.add((where, words[0]))
            facts = {"by": "process", "operation": _program(words)}
            self._events.note("caught", kinds=[f"exit status {status}"], where=where, **facts)

    def _popen(self, start: Any, child: Any, /, *arguments: Any, **keywords: Any) -> None:
        caller = asking(sys._getframe(1))
        start(child, *arguments, **keywords)
        if not caller:
            return
        if len(self._started) >= self._most_kept:
            for one, where, words in self._started:
                self._note(one.returncode or 0, where, words)
            self._started = [one for one in self._started if one[0].returncode is None]
            self._most_kept = len(self._started) + _MOST_KEPT
        given, where = child.args, place(caller.f_code.co_filename, caller.f_lineno)
        words = [*map(str, given)] if isinstance(given, (list, tuple)) else str(given).split()
        self._started.append((child, where, words))
        self.starts[where] += 1

    def _system(self, system: Any, command: Any) -> Any:
        caller, status = asking(sys._getframe(1)), system(command)
        if caller and os.WIFEXITED(status):
            where = place(caller.f_code.co_filename, caller.f_lineno)
            self._note(os.WEXITSTATUS(status), where, os.fsdecode(command).split())
        return status

    def _process(self, start: Any, process: Any) -> Any:
        caller = sys._getframe(2)
        if origin(caller.f_code.co_filename) == OWN:
            where = place(caller.f_code.co_filename, caller.f_lineno)
            self._processes[process] = process._target or type(process).run, where
            self.starts[where] += 1
        return start(process)

    def attach(self, name: str, module: Any) -> None:
        if name == "subprocess":
            wrap(module.Popen, "__init__", self._popen)
        elif name == "multiprocessing.process":
            wrap(module.BaseProcess, "start", self._process)

    def _working_processes(self) -> list[tuple[Any, Unfinished]]:
        alive = sys.modules["multiprocessing.process"].active_children() if self._processes else ()
        known = [(one, *self._processes[one]) for one in alive if one in self._processes]
        return [
            (one, Unfinished("child", target.__name__, where))
            for one, target, where in known
            if _is_at_work(one, target)
        ]

    @contextlib.contextmanager
    def noting_daemons(self) -> Iterator[None]:
        """Around the exit handlers, one of which kills the daemons of `multiprocessing`."""
        working = self._working_processes()
        yield
        for process, work in working:
            if not process._closed and process.exitcode == -signal.SIGTERM:
                self._events.unfinished(work)

    def of_calls(self) -> list[Unfinished]:
        """Those still running that a workload starts again and again. A server is started once."""
        found = [work for _, work in self._working_processes()]
        for child, where, words in self._started:
            if child.poll() is None:
                found.append(Unfinished("child", _program(words), where))
        return [work for work in found if self.starts[work.where] > 1]

    def _working(self) -> dict[int, int]:
        """With their ticks. A library's helpers are left out, since they wait for our end."""
        me, keeper, table = os.getpid(), os.getppid(), processes()
        started = {child.pid for child, _, _ in self._started}
        found = [
            pid
            for pid, (parent, _, _) in table.items()
            if (parent == keeper and pid != me)
            or (parent == me and (pid in started or _fact(pid, "cmdline") == _fact(me, "cmdline")))
        ]
        for pid in found:
            found.extend(other for other, (parent, _, _) in table.items() if parent == pid)
        return {pid: table[pid][2] for pid in found if table[pid][1] != "Z"}

    def wait(self) -> float:
        """The seconds until the last one ended. One that does not end is reported instead."""
        for child, _, _ in self._started:
            for pipe in filter(None, (child.stdin, child.stdout, child.stderr)):
                with contextlib.suppress(OSError):
                    pipe.close()  # as our exit would
        start = active = ended = pauses.now()
        before = self._working()
        while before:
            sleep(0.002)
            now, working = pauses.now(), self._working()
            ended = now if before.keys() - working.keys() else ended
            active = now if working != before else active
            before = working
            if working and (now - active > _IDLE_SECONDS or now - start > _LONGEST_WAIT):
                known = (one for one in self._started if one[0].pid in working)
                _, where, words = next(known, (None, "", []))
                self._events.unfinished(Unfinished("child", _program(words), where))
                return 0.0
        return ended - start

    def finish(self) -> None:
        for child, where, words in self._started:
            self._note(child.poll() or 0, where, words)
