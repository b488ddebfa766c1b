"""Times twenty steps for each line of its input."""

import importlib
import sys


def main(framework: str, rows: int) -> None:
    steps = importlib.import_module("steps")
    step = steps.BY_FRAMEWORK[framework](rows)[1]
    for _ in sys.stdin:
        print(steps.bare(step, 20), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
