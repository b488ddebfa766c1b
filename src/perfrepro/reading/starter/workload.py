"""Scales each row of a matrix to length one."""

from collections.abc import Callable

import numpy as np


def prepare(device: str, rows: int = 1000, form: str = "loop") -> Callable[[], object]:
    """Sets up, off the clock, and returns the function whose calls are timed."""
    x = np.random.default_rng(0).random((rows, 16))
    forms: dict[str, Callable[[], object]] = {
        "loop": lambda: np.stack([row / np.linalg.norm(row) for row in x]),
        "whole": lambda: x / np.linalg.norm(x, axis=1, keepdims=True),
    }
    return forms[form]


if __name__ == "__main__":
    print(prepare("cpu")())
