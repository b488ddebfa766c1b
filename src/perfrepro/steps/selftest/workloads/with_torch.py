"""The self-test's operations in torch."""

from typing import Any

import torch

convolve, total = torch.nn.functional.conv2d, torch.sum


def compiled(function: Any) -> Any:
    return torch.compile(function)


def ones(shape: tuple[int, int], device: str) -> Any:
    return torch.ones(shape, device=device)


def array(values: Any, device: str) -> Any:
    return torch.tensor(values, device=device)


def product(a: Any, b: Any) -> Any:
    return a @ b / len(b)
