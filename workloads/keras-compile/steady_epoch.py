"""Prints the time of a steady compiled epoch at standard scale, for the search in commits.json."""

import statistics
import time

from autoencoder import keras, prepare

keras.utils.set_random_seed(0)
epoch, seconds = prepare("cpu", layers=2, jit=True), []
for _ in range(6):
    start = time.perf_counter()
    loss = epoch()
    seconds.append(time.perf_counter() - start)
print(f"loss {loss[0]:.4f}")
print(f"steady epoch {statistics.median(seconds[2:]):.5f} s")
