"""Fits a two-layer net with one jitted step."""

import jax
import jax.numpy as jnp

keys = jax.random.split(jax.random.key(0), 3)
x = jax.random.normal(keys[0], (1024, 256))
weights = [jax.random.normal(keys[1], (256, 512)) / 16, jax.random.normal(keys[2], (512, 256)) / 23]


def step(weights: list[jax.Array], x: jax.Array) -> tuple[jax.Array, list[jax.Array]]:
    loss, slopes = jax.value_and_grad(lambda w: ((jnp.tanh(x @ w[0]) @ w[1] - x) ** 2).mean())(
        weights
    )
    return loss, [weight - 0.1 * slope for weight, slope in zip(weights, slopes, strict=True)]


jitted = jax.jit(step)
for _ in range(400):
    loss, weights = jitted(weights, x)
print(float(loss))
