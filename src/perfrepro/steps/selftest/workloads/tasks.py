"""The self-test's workloads, for each framework that has a module beside this one.

Run by itself, it is a neighbour: it opens the device, idles until it reads a line, and then works.
"""

import importlib
import itertools
import os
import sys
import time
from collections.abc import Callable
from typing import Any

Call = Callable[[], Any]


def products(on: Any, device: str, repeats: int = 8, fetch: bool = False) -> Call:
    """With `fetch`, every second call reads its result, which no device can do early."""
    matrix = on.ones((4096, 4096) if device == "cuda" else (384, 384), device)
    fetching = itertools.cycle((False, fetch))

    def call() -> Any:
        result = matrix
        for _ in range(repeats):
            result = on.product(result, matrix)
        total = on.total(result)
        return float(total) if next(fetching) else total

    return call


def _random(on: Any, device: str, *shape: int) -> Any:
    generator = importlib.import_module("numpy").random.default_rng(0)
    return on.array(generator.normal(size=shape).astype("float32"), device)


def elementwise(on: Any, device: str, compiled: bool = False) -> Call:
    def function(x: Any) -> Any:
        return x * x + 1

    step, x = on.compiled(function) if compiled else function, _random(on, device, 1000)
    return lambda: step(x)


def convolution(on: Any, device: str) -> Call:
    """Small enough for its result to be compared element by element."""
    images, kernels = _random(on, device, 1, 64, 32, 32), _random(on, device, 64, 64, 3, 3)
    return lambda: on.convolve(images, kernels)


def hold(on: Any, device: str, floats: int, seconds: float = 0) -> Call:
    def call() -> float:
        held = on.ones((floats // 1024, 1024), device)
        total = float(on.total(held))
        time.sleep(seconds)
        return total

    return call


def rest(on: Any, device: str, seconds: float) -> Call:
    return lambda: time.sleep(seconds)


def prepare(device: str, framework: str, task: str, **params: Any) -> Call:
    call: Call = globals()[task](importlib.import_module(f"with_{framework}"), device, **params)
    return call


if __name__ == "__main__":
    os.sched_setaffinity(0, [int(sys.argv[3])])
    work = prepare(sys.argv[1], sys.argv[2], "products")
    float(work())
    print("ready", flush=True)
    sys.stdin.readline()
    while True:
        float(work())
