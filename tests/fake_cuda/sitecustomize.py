"""CUDA, faked where torch would call it. Work runs on the CPU, and is timed by a made-up device.

CUDA_FAKE names a folder that `fake_nvml` reads too, and CUDA_FAKE_FAULT what is to be broken.
"""

import mmap
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from time import sleep, time  # bound before the probe would take these readings for the script's

FAULT = os.environ.get("CUDA_FAKE_FAULT")
OPENING_SECONDS = 0.4


class Device:
    def __init__(self):
        self.is_open, self.free_at, self.peak, self.kernels = False, 0.0, 0, None
        uuid = "GPU-abbb" if FAULT == "other-gpu" else os.environ["CUDA_VISIBLE_DEVICES"]
        self.entry = Path(os.environ["CUDA_FAKE"], f"{uuid} {os.getpid()}")

    def open(self):
        sleep(OPENING_SECONDS)
        self.entry.write_text("0")
        self.is_open = True

    def launch(self):
        self.free_at = max(self.free_at, time()) + 0.002
        os.utime(self.entry, (self.free_at, self.free_at))

    def drain(self):
        sleep(max(self.free_at - time(), 0))

    def query(self):
        return time() >= self.free_at

    def synchronize(self):
        if FAULT == "slow-wait":  # long enough to hide how much work was queued
            sleep(0.05)
        if FAULT != "no-wait":
            self.drain()

    def load_cudnn(self):
        library = self.entry.with_name("libcudnn_engines_precompiled.so.9")
        library.write_text("kernels")
        with library.open("r+b") as file:
            self.kernels = mmap.mmap(file.fileno(), 0)


def install(torch):
    device = Device()

    def allocate(function, size, **options):
        if not device.is_open:
            torch._C._cuda_init()
        needed = 4 * torch.Size(size).numel() if function is torch.ones else 512
        if (needed > 2**36 and FAULT != "endless-memory") or FAULT == "full":
            raise RuntimeError("CUDA out of memory")
        device.peak = max(device.peak, 512 if FAULT == "hidden-memory" else needed)
        return function((2, 2) if function is torch.ones else size, **options)

    class Mode(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), options=None):
            options, name = dict(options or {}), getattr(function, "__name__", "")
            if options.pop("device", None) == "cuda":
                return allocate(function, *arguments, **options)
            if name == "matmul" and device.is_open:
                device.launch()
            elif name in ("__float__", "cpu"):
                device.drain()
            elif name == "conv2d" and device.is_open:
                device.load_cudnn()
                kind = torch.float8_e5m2 if FAULT == "coarse" else torch.float16
                arguments = [one.to(kind).float() for one in arguments]
            return function(*arguments, **options)

    torch._C._cuda_init, torch._C._cuda_synchronize = device.open, device.synchronize
    torch.cuda.is_initialized = lambda: device.is_open
    torch.cuda.synchronize = device.synchronize
    torch.cuda.current_stream = lambda: device
    torch.cuda.max_memory_allocated = lambda: device.peak
    torch.manual_seed = torch.default_generator.manual_seed
    Mode().__enter__()


class AfterTorch:
    def find_spec(self, name, path, target=None):
        if name != "torch":
            return None
        spec = PathFinder.find_spec(name, path)
        execute = spec.loader.exec_module
        spec.loader.exec_module = lambda module: (execute(module), install(module))
        return spec


if os.environ.get("CUDA_VISIBLE_DEVICES"):
    sys.meta_path.insert(0, AfterTorch())
