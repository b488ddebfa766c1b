"""Planning and reporting from journals, for 50 cases and for 500."""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks import page, tools
from benchmarks.page import table
from perfrepro import bundle
from perfrepro.engine import layout

SIZES = (50, 500)
LINEAR = 1.25  # how much dearer a case may be among 500 than among 50
_RUN = (tools.PERFREPRO, "run", "--python", sys.executable, "--busy-limit=1")


def _memory(process: psutil.Process) -> int:
    total = 0
    with contextlib.suppress(psutil.NoSuchProcess):
        for one in (process, *process.children(recursive=True)):
            total += one.memory_info().rss
    return total


def watched(command: Sequence[str], folder: Path) -> tuple[float, int]:
    """Seconds and peak bytes."""
    peak, start, quiet = 0, time.monotonic(), subprocess.DEVNULL
    with psutil.Popen(command, cwd=folder, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, _memory(process))
            time.sleep(0.25)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return time.monotonic() - start, peak


def journal_lines(folder: Path) -> int:
    return sum(len(path.read_bytes().splitlines()) for path in folder.rglob("*.jsonl"))


def _from_journals(first: Path, folder: Path, cases: int) -> tuple[float, int]:
    """Seconds and peak bytes. Copies of a case have the same keys, so one journal serves all."""
    for number in range(cases):
        for part in ("workloads", "results/journal"):
            shutil.copytree(first / part / "case", folder / part / f"case-{number}")
    lines = journal_lines(folder)
    seconds, peak = watched(_RUN, folder)
    claims = json.loads((folder / layout.VERDICTS).read_text())["claims"]
    if len({claim["case"] for claim in claims}) != cases or journal_lines(folder) != lines:
        sys.exit("the run did not report every case from its journal")
    return seconds, peak


def run() -> str:
    with tempfile.TemporaryDirectory() as name:
        first = Path(name, "first")
        shutil.copytree(bundle.PACKAGE / "reading/starter", first / "workloads/case")
        tools.output(*_RUN, folder=first)
        found = {n: _from_journals(first, Path(name, str(n)), n) for n in SIZES}
    least = found[SIZES[0]][0] / SIZES[0]
    return table(
        ("Cases", "Time", "For each case", "Peak memory of all processes", "Target"),
        (
            (
                cases,
                f"{seconds:.0f} s",
                f"{seconds / cases:.2f} s",
                f"{peak / 1e6:.0f} MB",
                page.against(seconds / cases <= least * LINEAR and peak < 1e9, "linear, 1 GB")
                * (cases > SIZES[0]),
            )
            for cases, (seconds, peak) in found.items()
        ),
    )
