"""Counts in ten steps, each of which waits for a thread that sleeps for the argument's seconds."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

total = 0
with ThreadPoolExecutor(1) as pool:
    for _ in range(10):
        fetched = pool.submit(time.sleep, float(sys.argv[1]))
        for _ in range(100_000):
            total = (total * 7 + 1) % 251
        fetched.result()
