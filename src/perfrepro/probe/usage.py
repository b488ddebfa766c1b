"""How a timed phase is spent: on a core, or waiting for one. What is left is idle."""

from __future__ import annotations

import os
import resource
from time import process_time, thread_time
from typing import Any

from . import pauses

_open, _SCHEDULER = os.open, "/proc/thread-self/schedstat"


def queued() -> float:
    """NaN where the kernel does not count it. The file is not kept open: a script may close it."""
    try:
        descriptor = _open(_SCHEDULER, os.O_RDONLY)
    except OSError:
        return float("nan")
    ran, waited = os.read(descriptor, 100).split()[:2]
    os.close(descriptor)
    return int(waited) / 1e9 if int(ran) else float("nan")


def moment() -> list[float]:
    """Call it from the main thread."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = process_time() + children.ru_utime + children.ru_stime
    return [pauses.now(), thread_time(), cpu, queued()]


class Meter:
    def __init__(self) -> None:
        self._since = moment()

    def leave_out(self, since: list[float]) -> None:
        self._since = [own + now - then for own, now, then in zip(self._since, moment(), since)]

    def lap(self) -> dict[str, Any]:
        """The fields of `Usage` since the last lap."""
        before, self._since = self._since, moment()
        spent = [round(now - then, 6) for now, then in zip(self._since, before)]
        names = ("wall", "main", "cpu", "queued")
        return {name: max(one, 0.0) if one == one else None for name, one in zip(names, spent)}
