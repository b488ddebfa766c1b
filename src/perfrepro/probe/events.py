"""What happens in a sample, a line each.

Events are written as they occur, so that a sample that is killed at its time limit still tells how
far it got.
"""

from __future__ import annotations

import collections
import json
import os
from typing import Any, NamedTuple


class Unfinished(NamedTuple):
    """As in `model/unfinished.py`."""

    kind: str
    what: str = ""
    where: str = ""


class Events:
    def __init__(self, path: str) -> None:
        self._pid = os.getpid()
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._inode = os.fstat(self.descriptor).st_ino
        self.noted: collections.Counter[str] = collections.Counter()
        self._unfinished: set[Unfinished] = set()

    @property
    def in_fork(self) -> bool:
        return os.getpid() != self._pid

    def write(self, line: bytes) -> None:
        """The timing loop formats its own lines, since a longer gap slows the next call."""
        if os.getpid() == self._pid:
            os.write(self.descriptor, line)

    def emit(self, *event: Any) -> None:
        self.write(json.dumps(event).encode() + b"\n")

    def unfinished(self, work: Unfinished, seconds: float | None = None) -> None:
        """A stopwatch takes it as it takes an exception: as work that its time may lack."""
        self.noted["caught"] += 1
        if work not in self._unfinished:
            self._unfinished.add(work)
            self.note("unfinished", **work._asdict(), seconds=seconds)

    def note(self, kind: str, /, **facts: Any) -> None:
        """Also from a fork, unless that has closed the file and may use its number for another."""
        self.noted[kind] += 1
        try:
            if os.fstat(self.descriptor).st_ino == self._inode:
                os.write(self.descriptor, json.dumps([kind, facts]).encode() + b"\n")
        except OSError:
            return
