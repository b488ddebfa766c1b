"""The processes that a script starts and does not wait for. Their work is the script's."""

from __future__ import annotations

import contextlib
import os
import sys
from time import sleep
from typing import Any

from . import pauses
from .events import Events
from .hooks import wrap
from .origins import asking, place
from .processes import processes

_IDLE_SECONDS = 3.0  # a child that uses no processor for so long is a server, and will not end
_LONGEST_WAIT = 60.0
_MOST_KEPT = 200


def _command(pid: int) -> bytes:
    with contextlib.suppress(OSError), open(f"/proc/{pid}/cmdline", "rb") as file:
        return file.read()
    return b""


class Children:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._started: list[tuple[Any, str, list[str]]] = []
        self._ended: list[tuple[int, str, list[str]]] = []
        wrap(os, "system", self._system)

    def _popen(self, start: Any, child: Any, /, *arguments: Any, **keywords: Any) -> None:
        caller = asking(sys._getframe(1))
        start(child, *arguments, **keywords)
        if caller and len(self._started) < _MOST_KEPT:
            given = child.args
            words = [*map(str, given)] if isinstance(given, (list, tuple)) else str(given).split()
            self._started.append((child, place(caller.f_code.co_filename, caller.f_lineno), words))

    def _system(self, system: Any, command: Any) -> Any:
        caller, status = asking(sys._getframe(1)), system(command)
        if caller and os.WIFEXITED(status) and len(self._ended) < _MOST_KEPT:
            where = place(caller.f_code.co_filename, caller.f_lineno)
            self._ended.append((os.WEXITSTATUS(status), where, os.fsdecode(command).split()))
        return status

    def attach(self, name: str, module: Any) -> None:
        if name == "subprocess":
            wrap(module.Popen, "__init__", self._popen)

    def _working(self) -> dict[int, int]:
        """With their ticks. A library's helpers are left out, since they wait for our end."""
        me, keeper, table = os.getpid(), os.getppid(), processes()
        started = {child.pid for child, _, _ in self._started}
        found = [
            pid
            for pid, (parent, _, _) in table.items()
            if (parent == keeper and pid != me)
            or (parent == me and (pid in started or _command(pid) == _command(me)))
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
                self._events.emit("facts", {"left_running": len(working)})
                return 0.0
        return ended - start

    def finish(self) -> None:
        started = [(child.poll() or 0, where, words) for child, where, words in self._started]
        for status, where, words in self._ended + started:
            self._events.note(
                "code", files=[os.path.abspath(w) for w in words if os.path.isfile(w)]
            )
            if status > 0 and words:
                facts = {"by": "process", "operation": os.path.basename(words[0])[:40]}
                self._events.note("caught", kinds=[f"exit status {status}"], where=where, **facts)
