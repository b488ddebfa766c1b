"""Holds a confined process to its share of the host: tasks, memory and disk.

Control groups need a privilege, and a limit on address space breaks CUDA. So the keeper looks at
the host's totals, which costs little and also sees shared memory.
"""

import contextlib
import os
import re
import shutil
import time

from perfrepro.spawn.policy import Met, Policy
from perfrepro.spawn.process_tree import process_tree
from perfrepro.spawn.procfs import system_file

_LOOK_SECONDS = 0.1


def be_first_to_go() -> None:
    """Where a container's or a job's own limit on memory strikes first."""
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")


def _free_memory() -> int:
    found = re.search(r"MemAvailable: *(\d+)", system_file("/proc/meminfo"))
    return int(found[1]) if found else 0


def _tasks_of_the_host() -> float:
    found = re.search(r"/(\d+)", system_file("/proc/loadavg"))
    return int(found[1]) if found else float("inf")


class Caps:
    def __init__(self, policy: Policy) -> None:
        self._most_tasks, self._folder = policy.most_tasks, policy.folders[0]
        self._least_memory = _free_memory() * (1 - policy.most_share)
        self._least_disk = shutil.disk_usage(self._folder).free * (1 - policy.most_share)
        self._others = 0.0  # the host's tasks that were not the worker's when they were counted

    def _has_too_many_tasks(self) -> bool:
        """Counting its own takes long, so that waits until the host's have grown by the cap."""
        every = _tasks_of_the_host()
        self._others = min(self._others, every)
        if every - self._others <= self._most_tasks:
            return False
        own = sum(process.threads for process in process_tree([os.getpid()])[1:])
        self._others = every - own
        return own > self._most_tasks

    def wait_for_excess(self) -> Met:
        while True:
            time.sleep(_LOOK_SECONDS)
            if self._has_too_many_tasks():
                return Met.TASKS
            if _free_memory() < self._least_memory:
                return Met.MEMORY
            if shutil.disk_usage(self._folder).free < self._least_disk:
                return Met.DISK
