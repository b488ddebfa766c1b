"""The counting loop as a workload."""

from collections.abc import Callable


def prepare(device: str, steps: int) -> Callable[[], int]:
    def count() -> int:
        total = 0
        for _ in range(steps):
            total = (total * 7 + 1) % 251
        return total

    return count
