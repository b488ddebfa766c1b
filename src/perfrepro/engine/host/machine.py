"""Facts about this machine."""

import functools
import math
import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path

from perfrepro.engine.host.gpu import Gpu
from perfrepro.model.machine import Machine
from perfrepro.spawn.procfs import system_file

_CORES = Path("/sys/devices/system/cpu")
# The flags by which libraries choose their kernels, on x86 and on ARM.
_VECTORS = {
    "avx": "AVX",
    "avx2": "AVX2",
    "avx_vnni": "AVX-VNNI",
    "avx512f": "AVX-512",
    "avx512_vnni": "VNNI",
    "avx512_bf16": "BF16",
    "avx512_fp16": "FP16",
    "amx_tile": "AMX",
    "asimd": "NEON",
    "sve": "SVE",
    "sve2": "SVE2",
    "bf16": "BF16",
    "i8mm": "I8MM",
}
_MODEL = {
    "cpu family": "family",
    "model": "model",
    "CPU implementer": "implementer",
    "CPU part": "part",
}


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


@functools.cache
def siblings(core: int) -> frozenset[int]:
    """The threads of its physical core, with itself."""
    listed = system_file(_CORES / f"cpu{core}/topology/thread_siblings_list")
    spans = re.findall(r"(\d+)(?:-(\d+))?", listed)
    return frozenset({core, *(n for a, b in spans for n in range(int(a), int(b or a) + 1))})


def _physical(cores: Iterable[int]) -> int:
    return len(set(map(siblings, cores)))


def default_threads(gpu: Gpu | None = None) -> int:
    """The cores that this job may use, by its affinity, its container and its SLURM allocation.

    Outside SLURM, one GPU of several gets its part of the machine, so that the others can work too.
    """
    limits = [len(usable_cores())]
    quota = system_file("/sys/fs/cgroup/cpu.max").split()
    if quota and quota[0].isdigit():
        limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    if os.environ.get("SLURM_CPUS_PER_TASK", "").isdigit():
        limits.append(int(os.environ["SLURM_CPUS_PER_TASK"]))
    elif gpu and gpu.boards > 1:
        limits.append(max(_physical(range(os.cpu_count() or 1)) // gpu.boards, 1))
    return min(limits)


def _caches(core: int) -> dict[str, int]:
    found = {}
    for folder in sorted(_CORES.glob(f"cpu{core}/cache/index*")):
        size = re.match(r"(\d+)K", system_file(folder / "size"))
        if size and system_file(folder / "type").strip() != "Instruction":
            found[f"L{system_file(folder / 'level').strip()}"] = int(size[1])
    return found


def describe(threads: int | None, gpu: Gpu | None) -> Machine:
    first = system_file("/proc/cpuinfo").partition("\n\n")[0]
    said = dict(re.findall(r"(?m)^(.*?)\s*: (.*)", first))
    flags = (said.get("flags") or said.get("Features", "")).split()
    threads, cores = threads or default_threads(gpu), usable_cores()
    return Machine(
        cpu=said.get("model name") or platform.machine(),
        threads=threads,
        memory_gb=round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        system=f"{platform.system()} {platform.machine()}",
        gpu=gpu.model if gpu else None,
        driver=gpu.driver if gpu else None,
        cpu_model=" ".join(f"{word} {said[key]}" for key, word in _MODEL.items() if key in said),
        vectors=tuple(name for flag, name in _VECTORS.items() if flag in flags),
        caches_kb=_caches(cores[0]),
        shared_cores=min(threads, len(cores)) > _physical(cores),
    )
