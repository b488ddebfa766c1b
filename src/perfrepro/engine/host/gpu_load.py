"""Who is on the GPU during a sample, and how much of it others take."""

import contextlib
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from perfrepro.engine.host.gpu import Gpu
from perfrepro.spawn.process_tree import process_tree

_DRIVER_PERIOD = 1.0  # seconds; the driver samples its load at least this often
_IDLE = 0.05


def _descends_from(pid: int, ancestor: int) -> bool:
    """Cheaper than `process_tree`, and this runs beside timed calls."""
    with contextlib.suppress(OSError, IndexError):
        while pid > 1 and pid != ancestor:
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return pid == ancestor


def _has_driver_open(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return any(os.readlink(fd) == "/dev/nvidia-uvm" for fd in Path(f"/proc/{pid}/fd").iterdir())
    return False


def _load_between_samples(gpu: Gpu) -> float:
    """It shows a neighbour in another container, which the driver does not list.

    The last sample's own work may still show for one period.
    """
    end = time.monotonic() + 2 * _DRIVER_PERIOD
    while (load := gpu.load()) > _IDLE and time.monotonic() < end:
        time.sleep(0.05)
    return load if load > _IDLE else 0.0


class GpuWatch:
    """Follows the GPU through one sample. Make it before the sample's process starts."""

    def __init__(self, gpu: Gpu) -> None:
        self._busy, self._shared = _load_between_samples(gpu), False
        self._gpu, self._since = gpu, time.time() - _DRIVER_PERIOD
        self._others = gpu.processes()
        self._ours: set[int] = set()
        self._sees_ours = False
        self._state = gpu.state()

    def _sort(self, new: set[int], sample_pid: int) -> None:
        ours = {pid for pid in new if _descends_from(pid, sample_pid)}
        self._sees_ours |= bool(ours)
        if not self._sees_ours:
            # In a container NVML gives the host's numbers. As many of them can be ours as we have
            # processes with the driver open.
            holders = sum(_has_driver_open(one.pid) for one in process_tree([sample_pid]))
            living = self._ours & self._gpu.processes()
            ours = new if len(new | living) <= holders else set()
        self._ours |= ours
        self._others |= new - ours

    def _weigh_others(self) -> None:
        if self._others:
            shares = self._gpu.shares(self._since)
            self._shared |= shares is None
            taken = sum(share for pid, share in (shares or {}).items() if pid in self._others)
            self._busy = max(self._busy, min(taken, 1.0))

    def look(self, sample_pid: int) -> None:
        if new := self._gpu.processes() - self._ours - self._others:
            self._sort(new, sample_pid)
        self._weigh_others()
        state = self._gpu.state()
        throttling = tuple(sorted({*self._state.throttling, *state.throttling}))
        self._state = replace(state, throttling=throttling)

    def facts(self) -> dict[str, Any]:
        """Fields of the sample, once it has ended."""
        self._weigh_others()
        return {
            "gpu": vars(self._state),
            "gpu_busy": max(self._busy, _load_between_samples(self._gpu)),
            "gpu_shared": self._shared,
            "gpu_processes": len(self._ours),
        }
