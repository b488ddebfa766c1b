"""The time that is reported for a script that waits in the background."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import page, real, tools
from benchmarks.cases import SCRIPTS
from benchmarks.page import table

_RUNS = 5
_ALONE = (
    "import concurrent.futures.thread, runpy, sys, time; sys.argv = sys.argv[1:]; "
    "start = time.perf_counter(); runpy.run_path(sys.argv[0]); print(time.perf_counter() - start)"
)


def _alone(pair: tools.Pair) -> float:
    """By a clock around the script in a plain Python, so without the interpreter's start."""
    command = [pair.python, "-c", _ALONE, *pair.slow]
    return median(float(subprocess.check_output(command, cwd=pair.folder)) for _ in range(3))


def run() -> str:
    asking = {"perfrepro": tools.perfrepro, **real.PEERS}
    errors: dict[str, list[float]] = {name: [] for name in asking}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(SCRIPTS / "fetching.py", folder)
        pair = tools.Pair(
            sys.executable, ("fetching.py", "0.04"), ("fetching.py", "0"), Path(folder)
        )
        for _ in range(_RUNS):
            alone = _alone(pair)
            for name, ask in asking.items():
                errors[name].append((ask(pair).slow_seconds or 0) / alone - 1)
    target = page.against(max(map(abs, errors["perfrepro"])) <= 0.05, "5%")
    return table(
        ("Tool", f"Against {alone:.2f} s alone, in {_RUNS} runs", "Target"),
        (
            (name, f"{min(some):+.1%} to {max(some):+.1%}", target * (name == "perfrepro"))
            for name, some in errors.items()
        ),
    )
