"""The GPU that samples run on, as NVML describes it."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pynvml

from perfrepro.errors import BuildError, InputError
from perfrepro.model.facts import GpuState

# Bits of nvmlClocksThrottleReasons. Idling and application clocks are no throttling.
_THROTTLING = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x10: "sync boost",
    0x20: "software thermal",
    0x40: "hardware thermal",
    0x80: "power brake",
}


def _ask(query: Callable[..., Any], *arguments: Any) -> Any:
    """None where this GPU or driver does not answer."""
    try:
        return query(*arguments)
    except pynvml.NVMLError:
        return None


@dataclass(frozen=True)
class Gpu:
    uuid: str
    model: str
    driver: str
    cuda: str  # the newest that the driver supports
    handle: Any
    board: Any  # the same as `handle`, except for a MIG instance

    def state(self) -> GpuState:
        reasons = _ask(pynvml.nvmlDeviceGetCurrentClocksThrottleReasons, self.board) or 0
        return GpuState(
            model=self.model,
            driver=self.driver,
            sm_clock_mhz=_ask(pynvml.nvmlDeviceGetClockInfo, self.board, pynvml.NVML_CLOCK_SM),
            memory_clock_mhz=_ask(pynvml.nvmlDeviceGetClockInfo, self.board, pynvml.NVML_CLOCK_MEM),
            temperature_c=_ask(
                pynvml.nvmlDeviceGetTemperature, self.board, pynvml.NVML_TEMPERATURE_GPU
            ),
            throttling=tuple(name for bit, name in _THROTTLING.items() if reasons & bit),
        )

    def processes(self) -> set[int]:
        running = _ask(pynvml.nvmlDeviceGetComputeRunningProcesses, self.handle) or []
        return {process.pid for process in running}

    def runs(self, cuda: str | None) -> bool:
        """A driver runs every CUDA of its own major version, and all older ones."""
        return not cuda or int(cuda.partition(".")[0]) <= int(self.cuda.partition(".")[0])

    def require(self, cuda: str | None) -> None:
        if not self.runs(cuda):
            raise BuildError(
                f"it is built for CUDA {cuda}, but driver {self.driver} supports only CUDA "
                f"{self.cuda}; update the driver, or set the device to cpu"
            )


def _instances(board: Any) -> Iterator[Any]:
    mode = _ask(pynvml.nvmlDeviceGetMigMode, board)
    if mode and mode[0] == pynvml.NVML_DEVICE_MIG_ENABLE:
        for index in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(board)):
            handle = _ask(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, board, index)
            if handle is not None:
                yield handle


def _named(wanted: str) -> list[tuple[Any, Any]]:
    """The devices, with their boards, that one entry of CUDA_VISIBLE_DEVICES could mean."""
    found = []
    for index in range(pynvml.nvmlDeviceGetCount()):
        board = _ask(pynvml.nvmlDeviceGetHandleByIndex, index)
        if board is None:
            continue
        uuid, instances = pynvml.nvmlDeviceGetUUID(board), list(_instances(board))
        if wanted == str(index) or (wanted.startswith("GPU-") and uuid.startswith(wanted)):
            found.append((instances[0] if instances else board, board))
        for handle in instances if wanted.startswith("MIG-") else ():
            place = (
                f"MIG-{uuid}/{pynvml.nvmlDeviceGetGpuInstanceId(handle)}"
                f"/{pynvml.nvmlDeviceGetComputeInstanceId(handle)}"
            )
            if wanted == place or pynvml.nvmlDeviceGetUUID(handle).startswith(wanted):
                found.append((handle, board))
    return found


def find_gpu() -> Gpu | None:
    """The first GPU of CUDA_VISIBLE_DEVICES. An index counts as in nvidia-smi."""
    wanted = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0].strip()
    try:
        pynvml.nvmlInit()
        found = _named(wanted)
        if len(found) != 1:
            return None
        handle, board = found[0]
        cuda = pynvml.nvmlSystemGetCudaDriverVersion()
        return Gpu(
            uuid=pynvml.nvmlDeviceGetUUID(handle),
            model=pynvml.nvmlDeviceGetName(handle),
            driver=pynvml.nvmlSystemGetDriverVersion(),
            cuda=f"{cuda // 1000}.{cuda % 1000 // 10}",
            handle=handle,
            board=board,
        )
    except pynvml.NVMLError:
        return None


def choose_device(wanted: str | None) -> str:
    if wanted == "cpu" or find_gpu():
        return wanted or "cuda"
    if wanted == "cuda":
        raise InputError(
            "the device is cuda, but this machine shows no NVIDIA GPU; `perfrepro doctor` says more"
        )
    return "cpu"


def _descends_from(pid: int, ancestor: int) -> bool:
    with contextlib.suppress(OSError, IndexError):
        while pid > 1 and pid != ancestor:
            pid = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    return pid == ancestor


class GpuWatch:
    """Follows the GPU through one sample. Make it before the sample's process starts."""

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._ours: set[int] = set()
        self.shared = bool(gpu.processes())
        self.state = gpu.state()

    def look(self, sample_pid: int) -> None:
        running = self._gpu.processes()
        self._ours |= {pid for pid in running if _descends_from(pid, sample_pid)}
        # In a container NVML gives the host's numbers, so one unknown process may be ours.
        self.shared |= len(running - self._ours) > (0 if self._ours else 1)
        state = self._gpu.state()
        throttling = tuple(sorted({*self.state.throttling, *state.throttling}))
        self.state = GpuState(**{**vars(state), "throttling": throttling})
