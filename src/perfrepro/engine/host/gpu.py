"""The GPU that samples run on, as NVML describes it."""

import contextlib
import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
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
_MPS = "nvidia-cuda-mps-server"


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
    capability: float | None
    hidden: int
    boards: int  # of the machine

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
            capability=self.capability,
            hidden=self.hidden,
        )

    def _pids(self, query: Callable[..., Any]) -> set[int]:
        return {process.pid for process in _ask(query, self.handle) or []}

    def _mps_servers(self) -> set[int]:
        running = self._pids(pynvml.nvmlDeviceGetComputeRunningProcesses)
        return {p for p in running if _MPS in (_ask(pynvml.nvmlSystemGetProcessName, p) or "")}

    def processes(self) -> set[int]:
        """An MPS server's clients stand in its place."""
        running = self._pids(pynvml.nvmlDeviceGetComputeRunningProcesses)
        if servers := self._mps_servers():
            return running - servers | self._pids(pynvml.nvmlDeviceGetMPSComputeRunningProcesses)
        return running

    def load(self) -> float:
        """The share of the driver's last period in which anyone's kernels ran; 0 if unknown."""
        rates = _ask(pynvml.nvmlDeviceGetUtilizationRates, self.handle)
        return float(rates.gpu) / 100 if rates else 0.0

    def used_memory(self) -> int:
        memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, self.handle)
        return int(memory.used) if memory else 0

    def shares(self, since: float) -> dict[int, float] | None:
        """The most that each process took after a Unix time. None if the driver cannot tell."""
        if self._mps_servers():  # it gets the credit for its clients' work
            return None
        try:
            samples = pynvml.nvmlDeviceGetProcessUtilization(self.handle, int(since * 1e6))
        except pynvml.NVMLError as error:
            return {} if error.value == pynvml.NVML_ERROR_NOT_FOUND else None
        return {one.pid: one.smUtil / 100 for one in sorted(samples, key=lambda one: one.smUtil)}

    def objection(self, cuda: str | None, packages: Mapping[str, str]) -> str | None:
        """Why packages that are built for this CUDA cannot run here."""
        if not cuda:
            return None
        built = _numbers(cuda)
        # A driver runs every CUDA of its own major version, and all older ones.
        if built[0] > _numbers(self.cuda)[0]:
            return (
                f"it is built for CUDA {cuda}, but driver {self.driver} supports only CUDA "
                f"{self.cuda}; update the driver, or set the device to cpu"
            )
        least, below = _capabilities(built, packages.get("torch"))
        if self.capability is None or least <= self.capability < below:
            return None
        old = self.capability < least
        return (
            f"its CUDA {cuda} build needs a compute capability "
            f"{f'of {least} or more' if old else f'below {below}'}, and the {self.model} has "
            f"{self.capability}; choose {'an older' if old else 'a newer'} CUDA build, another "
            "GPU, or the device cpu"
        )

    def require(self, cuda: str | None, packages: Mapping[str, str]) -> None:
        if objection := self.objection(cuda, packages):
            raise BuildError(objection)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def _capabilities(cuda: tuple[int, ...], torch: str | None) -> tuple[float, float]:
    """The least that a build runs on, and the least that is too new for it.

    From NVIDIA's release notes and PyTorch's RELEASE.md. JAX and TensorFlow compile for a newer
    GPU when they meet one, and torch's wheels do not.
    """
    least = 7.5 if cuda >= (13,) else 5.0 if cuda >= (12,) else 3.5
    if torch is None:
        return least, math.inf
    if cuda >= (12, 8):
        return max(least, 7.0 if (2, 8) <= _numbers(torch) < (2, 11) else 7.5), math.inf
    return least, 10.0 if cuda >= (11, 8) else 9.0 if cuda >= (11,) else 8.0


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


def _described(wanted: str, hidden: int) -> Gpu | None:
    found = _named(wanted)
    if len(found) != 1:
        return None
    handle, board = found[0]
    cuda = pynvml.nvmlSystemGetCudaDriverVersion()
    capability = _ask(pynvml.nvmlDeviceGetCudaComputeCapability, board)
    return Gpu(
        uuid=pynvml.nvmlDeviceGetUUID(handle),
        model=pynvml.nvmlDeviceGetName(handle),
        driver=pynvml.nvmlSystemGetDriverVersion(),
        cuda=f"{cuda // 1000}.{cuda % 1000 // 10}",
        handle=handle,
        board=board,
        capability=float("{}.{}".format(*capability)) if capability else None,
        hidden=hidden,
        boards=pynvml.nvmlDeviceGetCount(),
    )


def find_gpus() -> list[Gpu]:
    """The first GPU of CUDA_VISIBLE_DEVICES, and the others of its model.

    An index counts as in nvidia-smi. As for CUDA, the list ends at an entry that names no GPU.
    """
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    found: list[Gpu] = []
    with contextlib.suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        every = ",".join(map(str, range(pynvml.nvmlDeviceGetCount())))
        entries = (every if visible is None else visible).replace(" ", "").split(",")
        for wanted in entries:
            if not (gpu := _described(wanted, sum(map(bool, entries)) - 1)):
                break
            found.append(gpu)
    return list({gpu.uuid: gpu for gpu in found if gpu.model == found[0].model}.values())


def find_gpu() -> Gpu | None:
    return next(iter(find_gpus()), None)


def driver_fault() -> str | None:
    """Of a machine that has a GPU, and would pass for one without."""
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError as error:
        is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
        if error.value == pynvml.NVML_ERROR_LIB_RM_VERSION_MISMATCH and not is_hidden:
            return "the NVIDIA driver and its library have different versions"
    return None


def choose_device(wanted: str | None) -> str:
    if wanted == "cpu" or find_gpu():
        return wanted or "cuda"
    if fault := driver_fault():
        raise InputError(f"{fault}, as after an update; reboot, or set the device to cpu")
    if wanted == "cuda":
        raise InputError(
            "the device is cuda, but this machine shows no NVIDIA GPU; `perfrepro doctor` says more"
        )
    return "cpu"
