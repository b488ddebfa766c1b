"""How much of the machine others take, and how much memory they leave."""

import os
import re
import resource
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from perfrepro.measure.machine import system_file

_TICK_SLACK = 0.1  # seconds; the kernel counts busy time in coarse ticks


def _live_ticks(sessions: Collection[int]) -> int:
    """Of all processes in these sessions, and of the children that they have reaped."""
    pids = filter(str.isdigit, os.listdir("/proc")) if sessions else ()
    rows = (system_file(f"/proc/{pid}/stat").rpartition(")")[2].split() for pid in pids)
    return sum(sum(map(int, row[11:15])) for row in rows if row and int(row[3]) in sessions)


def _foreign_seconds(cores: Sequence[int], sessions: Collection[int]) -> float:
    """Busy time of these cores, stolen time included, less that of us and our children."""
    names = {f"cpu{core}" for core in cores}
    rows = [line.split() for line in system_file("/proc/stat").splitlines()]
    # The columns: user, nice, system, idle, iowait, irq, softirq, steal.
    ticks = sum(int(row[column]) for row in rows if row[0] in names for column in (1, 2, 3, 8))
    ours = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    reaped = sum(used.ru_utime + used.ru_stime for used in ours)
    return (ticks - _live_ticks(sessions)) / os.sysconf("SC_CLK_TCK") - reaped


class LoadWatch:
    """`sessions` are those of our children that are alive at that moment."""

    def __init__(self, cores: Sequence[int], sessions: Collection[int]) -> None:
        self._cores = cores
        self._start, self._foreign = time.monotonic(), _foreign_seconds(cores, sessions)

    def share(self, sessions: Collection[int]) -> float:
        """How much of these cores others have taken since the watch began."""
        foreign = _foreign_seconds(self._cores, sessions) - self._foreign - _TICK_SLACK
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
