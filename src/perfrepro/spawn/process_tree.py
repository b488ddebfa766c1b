"""The processes that descend from ours, whatever group or session they have moved to."""

import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from perfrepro.spawn.procfs import system_file


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    group: int
    ticks: int  # its own, and those of the children that it has reaped
    threads: int


def process_tree(roots: Collection[int]) -> list[Process]:
    """These processes and all their descendants."""
    found: list[Process] = []
    children: dict[int, list[Process]] = defaultdict(list)
    for pid in filter(str.isdigit, os.listdir("/proc") if roots else ()):
        if row := system_file(f"/proc/{pid}/stat").rpartition(")")[2].split():
            one = Process(
                int(pid), int(row[1]), int(row[2]), sum(map(int, row[11:15])), int(row[17])
            )
            (found if one.pid in roots else children[one.parent]).append(one)
    for one in found:
        found.extend(children.pop(one.pid, ()))
    return found


def newest_process() -> str:
    """It changes whenever a process or a thread starts, and costs far less than a tree."""
    return system_file("/proc/loadavg").rpartition(" ")[2]
