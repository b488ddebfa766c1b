"""Holds a confined process to its share of the host: tasks, memory and disk.

Control groups need a privilege, and a limit on address space breaks CUDA. So the keeper looks at
the host's totals, which costs little and also sees shared memory.
"""

import contextlib
import os
import re
import resource
import shutil
import signal
import time

from perfrepro.spawn.policy import Met, Policy
from perfrepro.spawn.process_tree import process_tree
from perfrepro.spawn.procfs import system_file

_LOOK_SECONDS = 0.1


def _free_memory() -> int:
    found = re.search(r"MemAvailable: *(\d+)", system_file("/proc/meminfo"))
    return int(found[1]) if found else 0


def _tasks_of_the_host() -> int:
    found = re.search(r"/(\d+)", system_file("/proc/loadavg"))
    return int(found[1]) if found else 0


def _signal(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, number)


class Caps:
    def __init__(self, policy: Policy) -> None:
        self._most_tasks, self._folder = policy.most_tasks, policy.folders[0]
        self._least_memory = _free_memory() * (1 - policy.most_share)
        self._least_disk = shutil.disk_usage(self._folder).free * (1 - policy.most_share)
        self._others = _tasks_of_the_host()

    def limit_this_process(self) -> None:
        """The kernel's own limits, for what is quicker than the keeper."""
        # That on tasks counts all of the user's, so it lies higher. Root is exempt from it.
        most, given = self._others + 2 * self._most_tasks, resource.getrlimit(resource.RLIMIT_NPROC)
        if given[0] == resource.RLIM_INFINITY or most < given[0]:
            resource.setrlimit(resource.RLIMIT_NPROC, (most, most))
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")  # the first to go, where a container's or a job's limit strikes

    def _has_too_many_tasks(self, worker: int) -> bool:
        """Counting its own takes long, so that waits until the host's have grown by the cap."""
        every = _tasks_of_the_host()
        self._others = min(self._others, every)
        if every - self._others <= self._most_tasks:
            return False
        _signal(worker, signal.SIGSTOP)  # or they would leave the keeper no time to count
        own = sum(process.threads for process in process_tree([os.getpid()])[1:])
        self._others = every - own
        if own <= self._most_tasks:
            _signal(worker, signal.SIGCONT)
        return own > self._most_tasks

    def wait_for_excess(self, worker: int) -> Met:
        while True:
            time.sleep(_LOOK_SECONDS)
            if self._has_too_many_tasks(worker):
                return Met.TASKS
            if _free_memory() < self._least_memory:
                return Met.MEMORY
            if shutil.disk_usage(self._folder).free < self._least_disk:
                return Met.DISK
