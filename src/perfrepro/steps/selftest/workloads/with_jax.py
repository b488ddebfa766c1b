"""The self-test's operations in JAX, which chooses its device by itself."""

from typing import Any

import jax
import jax.numpy as jnp

compiled, total = jax.jit, jnp.sum


def ones(shape: tuple[int, int], device: str) -> Any:
    return jnp.ones(shape)


def array(values: Any, device: str) -> Any:
    return jnp.asarray(values)


def product(a: Any, b: Any) -> Any:
    return a @ b / len(b)


def convolve(images: Any, kernels: Any) -> Any:
    return jax.lax.conv(images, kernels, (1, 1), "VALID")
