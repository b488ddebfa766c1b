"""The README's first command, in a fresh clone of the last commit with an empty cache."""

import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import page, tools
from benchmarks.page import table
from perfrepro.engine import layout
from perfrepro.judge.precision import GOOD_TO

# The run to beat, which had half of the Keras matrix, with a steady call of each of its cells.
_YARDSTICK = json.loads(Path(__file__).with_name("yardstick.json").read_text())
_NEAR = 1.1


def _snakemake(clone: Path, variables: dict[str, str]) -> tuple[float, float, float]:
    """Seconds in all, of builds, and apart from builds until the last main verdict."""
    building: set[str] = set()
    built, mains, start = 0.0, math.inf, time.monotonic()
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
            if re.match(r"\[\S+\.main\] [A-Z]", line):
                mains = now - start - built
    if process.returncode:
        sys.exit(f"the run in {clone} failed")
    return time.monotonic() - start, built, mains


def _machine_factor(samples: pd.DataFrame) -> tuple[float, int]:
    """How long the cells that both runs measure take here, against the yardstick; and how many."""
    size = samples["size"].map(lambda n: "" if pd.isna(n) else f"[{n:.0f}]")
    cells = samples.case + "/" + samples.variant + size + "@" + samples.environment
    ours = samples.steady_s.groupby(cells).median()
    factors = (ours / pd.Series(_YARDSTICK["steady_seconds"])).dropna()
    return float(factors.median()), len(factors)


def _is_near(claim: dict[str, Any]) -> bool:
    thresholds = [claim["threshold"], *[1 / claim["threshold"]] * (claim["kind"] == "same")]
    value = claim["ratio"] or claim["slope"] or math.inf
    return any(1 / _NEAR <= value / threshold <= _NEAR for threshold in thresholds)


def _profile(samples: pd.DataFrame) -> list[tuple[str, float]]:
    """A crowded sample's wall time is its share of the time that it ran beside others."""
    later = samples.total_s - samples.setup_s - samples.first_call_s
    start, alone = samples.wall_s - later, ~samples.crowded
    working = (samples.setup_s + samples.first_call_s)[alone].sum()
    return [
        ("imports, set-up and first calls, several at once", start[samples.crowded].sum()),
        ("set-up and first calls that run alone, mostly compiling", working),
        ("imports and starts that run alone", start[alone].sum() - working),
        ("later calls", later.sum()),
    ]


def _figures(clone: Path, seconds: float, built: float, mains: float) -> str:
    samples, cells = pd.read_csv(clone / layout.SAMPLES), pd.read_csv(clone / layout.MATRIX)
    observed = sum(
        json.loads(path.read_text())["wall"] for path in clone.glob("results/**/*.observed.json")
    )
    claims = json.loads((clone / layout.VERDICTS).read_text())["claims"]
    undecided = [claim for claim in claims if claim["verdict"] == "inconclusive"]
    minutes, own = (seconds - built) / 60, seconds - built - observed - samples.wall_s.sum()
    share, (factor, common) = own / (seconds - built), _machine_factor(samples)
    allowed, filled = _YARDSTICK["minutes"] * factor, cells.seconds.count()
    by_case = samples.groupby("case").wall_s.sum().items()
    rows = [
        ("Building environments", f"{built / 60:.1f} min", ""),
        (f"This machine against the yardstick, in {common} cells", f"{factor:.2f}×", ""),
        ("All else", f"{minutes:.1f} min", page.against(minutes <= allowed, f"{allowed:.1f} min")),
        (
            "… until all five main verdicts",
            f"{mains / 60:.1f} min, {mains / 60 / minutes:.0%}",
            page.against(mains / 60 <= minutes / 3, "a third"),
        ),
        *((f"… samples of {case}", f"{s / 60:.1f} min", "") for case, s in by_case),
        ("… observing for the findings", f"{observed / 60:.1f} min", ""),
        ("… the pipeline itself", f"{own:.0f} s, {share:.1%}", page.against(share <= 0.05, "5%")),
        ("Samples", len(samples), ""),
        *((f"… {what}", f"{s / 60:.1f} min", "") for what, s in _profile(samples)),
        (
            "Cells of the matrix with a time",
            f"{filled} of {len(cells)}",
            page.against(filled == len(cells), "all"),
        ),
        (f"… good to a factor of {GOOD_TO:g}", (cells.high <= cells.seconds * GOOD_TO).sum(), ""),
        (
            "Inconclusive claims",
            f"{len(undecided)} of {len(claims)}",
            page.against(all(map(_is_near, undecided)), "only within 10% of a margin"),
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
    times = _snakemake(clone, variables)
    reference = page.ROOT / "reports/reference"
    shutil.rmtree(reference)
    shutil.copytree(clone / layout.REPORT, reference, ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree(cache)
    print(f"the journals are in {clone / 'results'}", file=sys.stderr)
    return _figures(clone, *times)
