"""What happens in a sample, a line each.

Events are written as they occur, so that a sample that is killed at its time limit still tells how
far it got.
"""

from __future__ import annotations

import collections
import json
import os
from typing import Any


class Events:
    def __init__(self, path: str) -> None:
        self._pid = os.getpid()
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self._inode = os.fstat(self.descriptor).st_ino
        self.noted: collections.Counter[str] = collections.Counter()

    @property
    def in_fork(self) -> bool:
        return os.getpid() != self._pid

    def write(self, line: bytes) -> None:
        """The timing loop formats its own lines, since a longer gap slows the next call."""
        if os.getpid() == self._pid:
            os.write(self.descriptor, line)

    def emit(self, *event: Any) -> None:
        self.write(json.dumps(event).encode() + b"\n")

    def note(self, kind: str, /, **facts: Any) -> None:
        """Also from a fork, unless that has closed the file and may use its number for another."""
        self.noted[kind] += 1
        try:
            if os.fstat(self.descriptor).st_ino == self._inode:
                os.write(self.descriptor, json.dumps([kind, facts]).encode() + b"\n")
        except OSError:
            return
