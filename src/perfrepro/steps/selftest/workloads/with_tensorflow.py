"""The self-test's operations in TensorFlow, which chooses its device by itself."""

from typing import Any

import tensorflow as tf

total = tf.reduce_sum


def compiled(function: Any) -> Any:
    return tf.function(function, jit_compile=True)


def ones(shape: tuple[int, int], device: str) -> Any:
    return tf.ones(shape)


def array(values: Any, device: str) -> Any:
    return tf.constant(values)


def product(a: Any, b: Any) -> Any:
    return a @ b / len(b)


def convolve(images: Any, kernels: Any) -> Any:
    channels_last = tf.transpose(images, (0, 2, 3, 1))
    return tf.nn.conv2d(channels_last, tf.transpose(kernels, (2, 3, 1, 0)), 1, "VALID")
