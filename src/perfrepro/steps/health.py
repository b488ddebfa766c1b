"""What would stop or blur a run on this machine."""

import os
import shutil
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

from perfrepro.engine.host import machine
from perfrepro.engine.host.gpu import Gpu, driver_fault, find_gpu
from perfrepro.engine.host.load import LoadWatch
from perfrepro.environments import cache, sources
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import visible_matrix
from perfrepro.environments.system import glibc_minor, require_system
from perfrepro.errors import BuildError, InputError
from perfrepro.model.check import Check
from perfrepro.model.conditions import Conditions
from perfrepro.steps.sandbox_trial import sandbox_check

GOVERNORS = Path("/sys/devices/system/cpu")
_SCRATCH_BYTES = 2e9


def _gpu(gpu: Gpu | None) -> Iterator[Check]:
    if gpu is None and (fault := driver_fault()):
        yield Check("GPU", "stops", fault, "reboot, or set the device to cpu")
        return
    if gpu is None:
        chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
        found = (
            "none is visible" if chosen is None else f'CUDA_VISIBLE_DEVICES="{chosen}" names none'
        )
        remedy = "for a GPU, check nvidia-smi and CUDA_VISIBLE_DEVICES"
        yield Check("GPU", "limits", f"{found}, so runs use the CPU", remedy)
        return
    if others := gpu.processes():
        remedy = "unless they are idle, wait, or choose another with CUDA_VISIBLE_DEVICES"
        yield Check("GPU", "blurs", f"{gpu.model} has other processes: {len(others)}", remedy)
    else:
        yield Check("GPU", "ok", f"{gpu.model}, idle")
    found = f"{gpu.driver}, up to CUDA {gpu.cuda}"
    refused: dict[str, list[str]] = {}
    for name, spec in visible_matrix(Path()).specs.items():
        lock = find_lock(spec) if os.path.exists(spec.lock_file) else None
        if objection := gpu.objection(spec.cuda, lock.versions if lock else {}):
            refused.setdefault(objection, []).append(name)
    for objection, names in refused.items():
        why, _, remedy = objection.partition("; ")
        yield Check("driver", "stops", f"{', '.join(names)}: {why}", remedy)
    if not refused:
        yield Check("driver", "ok", f"{found}, compute capability {gpu.capability}")


def _system() -> Check:
    try:
        require_system()
    except BuildError as error:
        found, _, remedy = str(error).partition("; ")
        return Check("system", "limits", found, remedy)
    return Check("system", "ok", f"Linux on x86-64, glibc 2.{glibc_minor()}")


def _disk(device: str) -> Iterator[Check]:
    matrix = visible_matrix(Path())
    names = {
        t.name
        for name, targets in matrix.names(device).items()
        if name in matrix.sets
        for t in targets
    }
    try:
        locks = [lock for name in names if (lock := find_lock(matrix.specs[name]))]
        download = cache.download_size(locks)
        found = f"all cases need {cache.require_room(download)}" if download else "all is built"
        yield Check("disk", "ok", found)
    except (BuildError, InputError, OSError) as error:
        found, _, remedy = str(error).partition("; ")
        yield Check("disk", "stops", found, remedy or "set PERFREPRO_CACHE to a folder of your own")
    free = shutil.disk_usage(tempfile.gettempdir()).free
    if free < _SCRATCH_BYTES:
        found = f"{cache.gigabytes(free)} free for compile caches"
        yield Check("scratch", "stops", found, "set TMPDIR to a folder on a larger disk")


def _compiler() -> Check:
    if shutil.which(os.environ.get("CXX", "g++")):
        return Check("compiler", "ok", "locked environments bring one, and g++ serves your own")
    found = "locked environments bring one, but torch.compile in your own Python finds none"
    return Check("compiler", "limits", found, "install g++, or set CXX")


def _load() -> Check:
    watch = LoadWatch(machine.usable_cores(), ())
    time.sleep(1)
    share = watch.share(())
    found = f"other processes take {share:.0%} of the cores"
    if share > Conditions.busy_limit:
        return Check("load", "blurs", found, "stop them, or keep to idle cores with taskset")
    return Check("load", "ok", found)


def _governor() -> Check:
    found = {path.read_text().strip() for path in GOVERNORS.glob("cpu*/cpufreq/scaling_governor")}
    if found - {"performance"}:
        remedy = "sudo cpupower frequency-set --governor performance"
        return Check("CPU governor", "blurs", ", ".join(sorted(found)), remedy)
    return Check("CPU governor", "ok", "performance" if found else "none to be seen here")


def _head(url: str) -> None:
    urllib.request.urlopen(urllib.request.Request(url, method="HEAD"), timeout=15).close()


def _source(name: str, ask: Callable[[], object], without: str, remedy: str) -> Check:
    try:
        ask()
    except (OSError, ValueError, BuildError):
        return Check(name, "limits", f"cannot be reached, so {without}", remedy)
    return Check(name, "ok", "answers")


def _sources() -> Iterator[Check]:
    without = "only built environments and your own Python can be used"
    yield _source(
        "PyPI",
        lambda: sources.fetch(f"{sources.pypi_index()}/pip/"),
        without,
        "set UV_DEFAULT_INDEX to a mirror",
    )
    yield _source(
        "conda-forge",
        lambda: _head(f"{sources.conda_channel_url()}/noarch/repodata.json.zst"),
        without,
        "set CONDA_CHANNEL_ALIAS to a mirror",
    )
    yield _source(
        "PyTorch's index",
        lambda: sources.require_reachable(sources.pytorch_page("torch", "cpu")),
        "builds from PyPI stand in for exact ones such as +cu118",
        "set PERFREPRO_PYTORCH_INDEX to a mirror",
    )


def checks(offline: bool) -> list[Check]:
    gpu = find_gpu()
    local = [
        _system(),
        *_gpu(gpu),
        *_disk("cuda" if gpu else "cpu"),
        _compiler(),
        sandbox_check(),
        _load(),
        _governor(),
    ]
    return local if offline else [*local, *_sources()]
