"""Trains a small net of residual blocks with TensorFlow. One call is a few steps."""

import keras
import problem
import tensorflow as tf


def convolve(x, kernel, **options):
    start = keras.initializers.Constant(kernel)
    layer = keras.layers.Conv2D(
        kernel.shape[-1], kernel.shape[:2], kernel_initializer=start, **options
    )
    return layer(x)


def prepare(device, steps=4, graph=True):
    blocks, last = problem.kernels()
    x = inputs = keras.Input((problem.PIXELS, problem.PIXELS, problem.CHANNELS[0]))
    for first, second, shrink in blocks:
        body = convolve(convolve(x, first, activation="relu"), second, activation="relu")
        x = body + convolve(x, shrink, trainable=False)
    classifier = keras.layers.Dense(problem.CLASSES)
    model = keras.Model(inputs, classifier(keras.layers.GlobalAveragePooling2D()(x)))
    classifier.kernel.assign(last)
    optimizer = keras.optimizers.Adam(problem.LEARNING_RATE, epsilon=problem.EPSILON)
    cross_entropy = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    batches = [tuple(map(tf.constant, pair)) for pair in zip(*problem.batches(steps), strict=True)]

    def step(images, labels):
        with tf.GradientTape() as tape:
            loss = cross_entropy(labels, model(images, training=True))
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        return loss

    run = tf.function(step) if graph else step
    return lambda: [float(run(*batch)) for batch in batches]


if __name__ == "__main__":
    print(prepare("cpu")())
