"""Work in proportion to its argument."""

import sys


def count(steps: int) -> int:
    total = 0
    for _ in range(steps):
        total = (total * 7 + 1) % 251
    return total


count(int(sys.argv[1]))
