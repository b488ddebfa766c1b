"""An NVIDIA driver, faked where pynvml would call it."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import pynvml

MPS = 2**22 + 1


@dataclass
class Device:
    uuid: str
    name: str
    instances: list = field(default_factory=list)
    pids: list = field(default_factory=list)
    throttling: int = 0
    capability: tuple = (8, 6)
    shares: dict | None = None  # percent by process; None where the driver cannot tell
    mps_clients: list = field(default_factory=list)
    load: int = 0  # percent, of the whole device


def install(monkeypatch, cuda=13000):
    """Two plain boards, and one that is split into two MIG instances."""
    slices = [Device("MIG-1111", "H100 1g"), Device("MIG-2222", "H100 2g")]
    boards = [
        Device("GPU-aaaa", "A10"),
        Device("GPU-abbb", "L4"),
        Device("GPU-cccc", "H100", slices),
    ]

    def instance(board, index):
        if index >= len(board.instances):
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return board.instances[index]

    def entries(device):
        """What `fake_cuda` wrote for the processes that are alive."""
        files = Path(os.environ.get("CUDA_FAKE", "/absent")).glob(f"{device.uuid} *")
        found = {int(file.name.split()[1]): file for file in files}
        return {pid: file for pid, file in found.items() if Path(f"/proc/{pid}").exists()}

    def listed(pids):
        return [SimpleNamespace(pid=pid) for pid in pids]

    def running(device):
        """In a container, the driver leaves out what it cannot map to this PID namespace."""
        is_contained = os.environ.get("CUDA_FAKE_FAULT") == "container"
        return [] if is_contained else listed([*device.pids, *entries(device)])

    def utilization(device, since):
        if device.shares is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        recent = [
            pid for pid, file in entries(device).items() if file.stat().st_mtime * 1e6 > since
        ]
        shares = dict.fromkeys(recent, 90) | device.shares
        if not shares or os.environ.get("CUDA_FAKE_FAULT") == "no-load":
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return [SimpleNamespace(pid=pid, smUtil=share) for pid, share in shares.items()]

    answers = {
        "Init": lambda: None,
        "SystemGetCudaDriverVersion": lambda: cuda,
        "SystemGetDriverVersion": lambda: "535.104",
        "DeviceGetCount": lambda: len(boards),
        "DeviceGetHandleByIndex": boards.__getitem__,
        "DeviceGetUUID": lambda device: device.uuid,
        "DeviceGetName": lambda device: device.name,
        "DeviceGetMigMode": lambda board: [int(bool(board.instances))] * 2,
        "DeviceGetMaxMigDeviceCount": lambda board: 7,
        "DeviceGetMigDeviceHandleByIndex": instance,
        "DeviceGetGpuInstanceId": lambda device: slices.index(device) + 1,
        "DeviceGetComputeInstanceId": lambda device: 0,
        "DeviceGetClockInfo": lambda board, clock: 1400,
        "DeviceGetTemperature": lambda board, sensor: 61,
        "DeviceGetCurrentClocksThrottleReasons": lambda board: board.throttling,
        "DeviceGetComputeRunningProcesses": running,
        "DeviceGetUtilizationRates": lambda device: SimpleNamespace(gpu=device.load),
        "DeviceGetMemoryInfo": lambda device: SimpleNamespace(used=2**29 * len(entries(device))),
        "DeviceGetMPSComputeRunningProcesses": lambda device: listed(device.mps_clients),
        "SystemGetProcessName": lambda pid: "nvidia-cuda-mps-server" if pid == MPS else "python",
        "DeviceGetProcessUtilization": utilization,
        "DeviceGetCudaComputeCapability": lambda board: board.capability,
    }
    for name, answer in answers.items():
        monkeypatch.setattr(pynvml, f"nvml{name}", answer)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    return boards


def with_cuda(monkeypatch, folder, fault=""):
    """Also the half of the driver that torch talks to."""
    boards = install(monkeypatch)
    boards[0].shares = {}
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "fake_cuda"))
    monkeypatch.setenv("CUDA_FAKE", str(folder))
    monkeypatch.setenv("CUDA_FAKE_FAULT", fault)
    return boards
