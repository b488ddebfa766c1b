"""Facts about this machine."""

import contextlib
import math
import os
import platform
import re
from pathlib import Path

from perfrepro.host.gpu import Gpu
from perfrepro.model.machine import Machine


def system_file(path: str) -> str:
    """Empty where this system lacks it."""
    with contextlib.suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def default_threads() -> int:
    """The cores that this job may use, by its affinity, its container and its SLURM allocation."""
    limits = [len(usable_cores())]
    quota = system_file("/sys/fs/cgroup/cpu.max").split()
    if quota and quota[0].isdigit():
        limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    if os.environ.get("SLURM_CPUS_PER_TASK", "").isdigit():
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    return min(limits)


def describe(threads: int | None, gpu: Gpu | None) -> Machine:
    model = re.search(r"^model name\s*: (.*)", system_file("/proc/cpuinfo"), re.MULTILINE)
    return Machine(
        cpu=model[1] if model else platform.machine(),
        threads=threads or default_threads(),
        memory_gb=round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        system=f"{platform.system()} {platform.machine()}",
        gpu=gpu.model if gpu else None,
        driver=gpu.driver if gpu else None,
    )
