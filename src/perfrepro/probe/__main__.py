"""Entry point, run by its path: `python probe/__main__.py REQUEST.json`."""

import os
import sys


def main() -> None:
    at_start = set(sys.modules)
    # Loaded under a private name, so that nothing of perfrepro lands on the workload's path.
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    package = sys.modules["_probe"] = type(sys)("_probe")
    package.__path__ = [here]
    __import__("_probe.worker")
    sys.modules["_probe.worker"].main(sys.argv[1], at_start)


if __name__ == "__main__":
    main()
