"""Times the counting loop twice, with the steps that its two arguments give."""

import sys
import time


def count(steps: int) -> int:
    total = 0
    for _ in range(steps):
        total = (total * 7 + 1) % 251
    return total


start = time.perf_counter()
count(int(sys.argv[1]))
print("one:", time.perf_counter() - start)
start = time.perf_counter()
count(int(sys.argv[2]))
print("other:", time.perf_counter() - start)
