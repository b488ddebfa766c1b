"""A workload whose call is a matrix product. Run with a framework, it prints the rows for 1 ms."""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

Step = Callable[[], Any]


def _with_torch(rows: int) -> tuple[Step, Step]:
    x = importlib.import_module("torch").ones(rows, 256)
    y = x.new_ones(256, 256)
    return (lambda: (x @ y).sum(),) * 2


def _with_jax(rows: int) -> tuple[Step, Step]:
    jax = importlib.import_module("jax")
    x, y = jax.numpy.ones((rows, 256)), jax.numpy.ones((256, 256))
    step = jax.jit(lambda x, y: jax.numpy.tanh(x @ y).sum())
    return lambda: step(x, y), lambda: step(x, y).block_until_ready()


# Each gives the step, and the same step waiting for its own result.
BY_FRAMEWORK = {"torch": _with_torch, "jax": _with_jax}


def bare(step: Step, count: int) -> float:
    step()
    start = time.perf_counter()
    for _ in range(count):
        step()
    return (time.perf_counter() - start) / count


def _rows_for_a_millisecond(framework: str) -> int:
    make, rows = BY_FRAMEWORK[framework], 256
    for _ in range(4):
        rows = max(round(rows * 1e-3 / bare(make(rows)[1], 100)), 16)
    return rows


def prepare(device: str, framework: str, rows: int) -> Step:
    return BY_FRAMEWORK[framework](rows)[0]


if __name__ == "__main__":
    print(_rows_for_a_millisecond(sys.argv[1]))
