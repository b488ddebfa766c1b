"""How much of the machine others take, and how much memory they leave."""

import os
import re
import resource
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from perfrepro.engine.host.machine import usable_cores
from perfrepro.spawn.process_tree import process_tree
from perfrepro.spawn.procfs import system_file

_TICK_SLACK = 0.1  # seconds; the kernel counts busy time in coarse ticks
_CHOOSING_SECONDS = 0.2
_STRAY_TICKS = 3  # fewer do not move a run away from cores that lie side by side


def _busy_ticks() -> dict[int, int]:
    """Of each core, stolen time included."""
    rows = [line.split() for line in system_file("/proc/stat").splitlines()]
    # The columns: user, nice, system, idle, iowait, irq, softirq, steal.
    return {
        int(row[0][3:]): sum(int(row[column]) for column in (1, 2, 3, 8))
        for row in rows
        if re.fullmatch(r"cpu\d+", row[0])
    }


def idlest_first(count: int) -> list[int]:
    """The usable cores, to choose `count` from. Under a CPU quota, other containers use them."""
    usable = usable_cores()
    if count >= len(usable):
        return usable
    before = _busy_ticks()
    time.sleep(_CHOOSING_SECONDS)
    taken = {core: ticks - before.get(core, 0) for core, ticks in _busy_ticks().items()}
    return sorted(usable, key=lambda core: taken.get(core, 0) // _STRAY_TICKS)


def _foreign_seconds(cores: Sequence[int], children: Collection[int]) -> float:
    """Busy time of these cores, less that of us and our children."""
    ticks = sum(busy for core, busy in _busy_ticks().items() if core in cores)
    ours = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    reaped = sum(used.ru_utime + used.ru_stime for used in ours)
    living = sum(process.ticks for process in process_tree(children))
    return (ticks - living) / os.sysconf("SC_CLK_TCK") - reaped


class LoadWatch:
    """`children` are ours that are alive at that moment."""

    def __init__(self, cores: Sequence[int], children: Collection[int]) -> None:
        self._cores = cores
        self._start, self._foreign = time.monotonic(), _foreign_seconds(cores, children)

    def share(self, children: Collection[int]) -> float:
        """How much of these cores others have taken since the watch began."""
        foreign = _foreign_seconds(self._cores, children) - self._foreign - _TICK_SLACK
        return max(foreign, 0) / ((time.monotonic() - self._start) * len(self._cores))


def free_memory() -> float:
    """Bytes, within the limits of this process's control group and those above it."""
    available = re.search(r"MemAvailable: +(\d+)", system_file("/proc/meminfo"))
    free = [int(available[1]) * 1024 if available else 0]
    own = re.search(r"^0::/(.*)", system_file("/proc/self/cgroup"), re.MULTILINE)
    group = Path(own[1] if own else "")
    for folder in (f"/sys/fs/cgroup/{path}" for path in (group, *group.parents)):
        limit = system_file(f"{folder}/memory.max").strip()
        used = re.search(r"^anon (\d+)", system_file(f"{folder}/memory.stat"), re.MULTILINE)
        if limit.isdigit() and used:
            free.append(int(limit) - int(used[1]))
    return min(free)
