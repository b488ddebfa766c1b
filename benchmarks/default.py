"""The README's first command, in a fresh clone of the last commit with an empty cache."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import page, tools
from benchmarks.page import table
from perfrepro.record import layout

# The goal: two thirds of the 68.7 minutes that the samples of these 71 claims took, without
# `interleave`, with five of them inconclusive.
_MINUTES, _CLAIMS, _INCONCLUSIVE = 68.7 * 2 / 3, 71, 5


def _snakemake(clone: Path, variables: dict[str, str]) -> tuple[float, float]:
    """Seconds in all, and while at least one environment was being built."""
    building: set[str] = set()
    built, start = 0.0, time.monotonic()
    command, last = ["./run", "snakemake", "--cores", "all"], start
    with subprocess.Popen(
        command, cwd=clone, env=variables, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr or ():
            print(line, end="", file=sys.stderr)
            now = time.monotonic()
            built, last = built + (now - last) * bool(building), now
            if found := re.match(r"\[(\S+)\] (downloading|building|built)", line):
                (building.discard if found[2] == "built" else building.add)(found[1])
    if process.returncode:
        sys.exit(f"the run in {clone} failed")
    return time.monotonic() - start, built


def _figures(clone: Path, seconds: float, built: float) -> str:
    with (clone / layout.SAMPLES).open() as file:
        samples = list(csv.DictReader(file))
    by_case: dict[str, float] = defaultdict(float)
    for sample in samples:
        by_case[sample["case"]] += float(sample["wall_s"])
    observed = sum(
        json.loads(path.read_text())["wall"] for path in clone.glob("results/**/*.observed.json")
    )
    claims = json.loads((clone / layout.VERDICTS).read_text())["claims"]
    undecided = sum(claim["verdict"] == "inconclusive" for claim in claims)
    minutes, own = (seconds - built) / 60, seconds - built - observed - sum(by_case.values())
    share = own / (seconds - built)
    rows = [
        ("Building environments", f"{built / 60:.1f} min", ""),
        (
            "All else",
            f"{minutes:.1f} min",
            page.against(minutes <= _MINUTES, f"{_MINUTES:.1f} min"),
        ),
        *((f"… samples of {case}", f"{s / 60:.1f} min", "") for case, s in sorted(by_case.items())),
        ("… observing for the findings", f"{observed / 60:.1f} min", ""),
        ("… the pipeline itself", f"{own:.0f} s, {share:.1%}", page.against(share <= 0.05, "5%")),
        ("Samples", len(samples), ""),
        (
            "Inconclusive claims",
            f"{undecided} of {len(claims)}",
            page.against(
                undecided <= _INCONCLUSIVE and len(claims) == _CLAIMS,
                f"{_INCONCLUSIVE} of {_CLAIMS}",
            ),
        ),
    ]
    return table(("What", "Measured", "Target"), rows)


def run() -> str:
    """Its report becomes `reports/reference/`. The clone stays, for its journals."""
    folder = Path(tempfile.mkdtemp(prefix="perfrepro-bench-"))
    clone, cache = folder / "clone", folder / "cache"
    tools.output("git", "clone", str(page.ROOT), str(clone), folder=folder)
    variables = {**os.environ, "XDG_CACHE_HOME": str(cache), "PERFREPRO_CACHE": str(cache / "own")}
    subprocess.run(["./run", "true"], cwd=clone, env=variables, check=True)
    seconds, built = _snakemake(clone, variables)
    reference = page.ROOT / "reports/reference"
    shutil.rmtree(reference)
    shutil.copytree(clone / layout.REPORT, reference, ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree(cache)
    print(f"the journals are in {clone / 'results'}", file=sys.stderr)
    return _figures(clone, seconds, built)
