"""A Keras autoencoder on two-moons data. One call is one epoch of `fit`."""

import os

os.environ.setdefault("KERAS_BACKEND", "torch")

import keras
import numpy as np


def two_moons(points, random):
    angle = np.linspace(0, np.pi, points // 2)
    upper = np.stack([np.cos(angle), np.sin(angle)], axis=1)
    moons = np.concatenate([upper, [1, 0.5] - upper])
    return random.permutation(moons + random.normal(0, 0.1, moons.shape)).astype("float32")


def coder(inputs, layers, outputs):
    x = start = keras.Input((inputs,))
    for _ in range(layers):
        x = keras.layers.Dense(10, activation="relu")(x)
    return keras.Model(start, keras.layers.Dense(outputs)(x))


class Autoencoder(keras.Model):
    def __init__(self, layers):
        super().__init__()
        self.encoder, self.decoder = coder(2, layers, 1), coder(1, layers, 2)

    def call(self, x):
        return self.decoder(self.encoder(x))


def sort_dicts(tree):
    """Keras sorts a tree's dicts by testing objects for identity, which Dynamo cannot trace."""
    if type(tree) is dict:
        return {key: sort_dicts(tree[key]) for key in sorted(tree)}
    if type(tree) in (list, tuple):
        return type(tree)([sort_dicts(branch) for branch in tree])
    return tree


def prepare(device, points=1000, layers=5, jit=False, recompile_limit=None, traceable_trees=False):
    if keras.backend.backend() == "torch":
        import torch

        torch.set_float32_matmul_precision("high")
    if recompile_limit:
        torch._dynamo.config.recompile_limit = recompile_limit
    if traceable_trees:
        keras.src.tree.torchtree_impl._dict_to_ordered_dict = sort_dicts
    random = np.random.default_rng(0)
    data = two_moons(points, random)
    model = Autoencoder(layers)
    for weight in model.weights:
        if weight.name == "kernel":
            weight.assign(random.uniform(-1, 1, weight.shape) * np.sqrt(6 / sum(weight.shape)))
    model.compile(keras.optimizers.Adam(1e-3), keras.losses.MeanSquaredError(), jit_compile=jit)
    return lambda: model.fit(data, data, batch_size=32, shuffle=False, verbose=0).history["loss"]


if __name__ == "__main__":
    print(prepare("cpu")())
