"""How long the commands take to begin."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import page, tools
from benchmarks.page import table

_RUNS = 11
_SCRIPT = "import time\n\nwith open('begun', 'a') as file:\n    print(time.time(), file=file)\n"


def _help(folder: Path) -> float:
    start = time.time()
    tools.output(tools.PERFREPRO, "--help", folder=folder)
    return time.time() - start


def _first_sample(folder: Path) -> float:
    """Up to the script's first line, so the start of the sample's own process counts too."""
    for name in ("slow.py", "fast.py"):
        (folder / name).write_text(_SCRIPT)
    begun, start = folder / "begun", time.time()
    command = [tools.PERFREPRO, "compare", "slow.py", "fast.py"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        while not (begun.exists() and begun.read_text()):
            if process.poll() is not None:
                sys.exit("compare ended before its first sample")
            time.sleep(0.05)
        process.kill()
    return float(begun.read_text().split()[0]) - start


def run() -> str:
    rows = []
    for name, measure, target in (
        ("perfrepro --help", _help, 0.3),
        ("compare, until its first sample runs", _first_sample, 0.5),
    ):
        times = []
        for _ in range(_RUNS):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                times.append(measure(Path(folder)))
        met = page.against(median(times) <= target, f"{target} s")
        rows.append((name, f"{median(times):.2f} s", f"{max(times):.2f} s", met))
    return table(("Command", f"Median of {_RUNS}", "Slowest", "Target"), rows)
