"""Fits a small convolutional net."""

import keras
import numpy as np

random = np.random.default_rng(0)
x, y = random.random((4096, 28, 28, 1), dtype="float32"), random.integers(10, size=4096)
model = keras.Sequential(
    [
        keras.layers.Conv2D(16, 3, activation="relu"),
        keras.layers.Conv2D(32, 3, activation="relu"),
        keras.layers.GlobalAveragePooling2D(),
        keras.layers.Dense(10, activation="softmax"),
    ]
)
model.compile("adam", "sparse_categorical_crossentropy")
print(model.fit(x, y, batch_size=128, epochs=4, verbose=0).history["loss"][-1])
