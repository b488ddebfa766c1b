"""What a sample's children add to its memory, seen from outside while it runs."""

import bisect
import contextlib
import itertools
import re
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from perfrepro.engine.child import Child
from perfrepro.spawn.process_tree import newest_process, process_tree
from perfrepro.spawn.procfs import system_file

_LOOK_SECONDS = 0.02


class _Look(NamedTuple):
    moment: float
    own: int  # resident bytes of the main process
    added: int


def _bytes(pid: int, file: str, keys: str) -> int:
    text = system_file(f"/proc/{pid}/{file}")
    return 1024 * sum(map(int, re.findall(rf"(?m)^(?:{keys}):\s*(\d+)", text)))


def _look(main: int, children: list[int]) -> _Look:
    """A page that they share counts once. Those of files are left to the main process."""
    if not children:
        return _Look(time.monotonic(), 0, 0)
    every = sum(_bytes(pid, "smaps_rollup", "Pss_Anon|Pss_Shmem") for pid in (main, *children))
    added = every - _bytes(main, "status", "RssAnon|RssShmem")
    return _Look(time.monotonic(), _bytes(main, "status", "VmRSS"), max(added, 0))


class TreeMemory:
    def __init__(self) -> None:
        self._looks: list[_Look] = []

    def _watch(self, child: Child, ended: threading.Event) -> None:
        newest, pids = "", list[int]()
        while not ended.wait(_LOOK_SECONDS):
            if child.session and (pids[1:] or newest != (newest := newest_process())):
                pids = [one.pid for one in process_tree([child.session])[1:]]
                self._looks += [_look(pids[0], pids[1:])] if pids else []

    @contextlib.contextmanager
    def beside(self, child: Child) -> Iterator[None]:
        ended = threading.Event()
        thread = threading.Thread(target=self._watch, args=(child, ended))
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()

    def add_to(self, gauge: dict[str, Any]) -> None:
        """It must show in two looks running: until its exec, a new child has all its parent's."""
        pairs = itertools.pairwise([*self._looks[:1], *self._looks])
        looks = [now._replace(added=min(then.added, now.added)) for then, now in pairs]
        peaks = (one.own + one.added - gauge["left_out"] for one in looks if one.added)
        gauge["peak"] = max([gauge["peak"], *peaks])
        if course := gauge.get("course"):
            moments, added = [one.moment for one in looks], [0, *(one.added for one in looks)]
            points = zip(course["host"], course["moments"], strict=True)
            course["host"] = [own + added[bisect.bisect(moments, at)] for own, at in points]
