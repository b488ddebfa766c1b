"""Fits a sine with TensorFlow. One call is one epoch of three batches."""

import keras
import problem
import tensorflow as tf


def build_model():
    hidden = [keras.layers.Dense(width, activation="tanh") for width in problem.WIDTHS[1:-1]]
    model = keras.Sequential([keras.Input((1,)), *hidden, keras.layers.Dense(1)])
    for layer, kernel in zip(model.layers, problem.kernels(), strict=True):
        layer.kernel.assign(kernel)
    return model


def prepare(device):
    model = build_model()
    batches = tf.data.Dataset.from_tensor_slices(problem.sine()).batch(problem.BATCH)
    optimizer = keras.optimizers.Adam(problem.LEARNING_RATE, epsilon=problem.EPSILON)
    squared_error = keras.losses.MeanSquaredError()

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            loss = squared_error(y, model(x, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    return lambda: [float(step(x, y)) for x, y in batches]


if __name__ == "__main__":
    print(prepare("cpu")())
