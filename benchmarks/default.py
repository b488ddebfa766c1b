"""The README's first command, in a fresh clone of the last commit with an empty cache."""

import json
import math
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import page
from benchmarks.clones import RELEASE, Clone, clone
from benchmarks.page import table
from perfrepro.engine import layout
from perfrepro.engine.journal import Journal
from perfrepro.judge.precision import GOOD_TO

_REFERENCE = page.ROOT / "reports/reference"
# The machine and the minutes of that run, for the part that runs the release.
_MINUTES = Path(__file__).with_name("minutes.json")
_NEAR, _TARGET = 1.1, 0.65


def _snakemake(made: Clone) -> tuple[float, float, float]:
    """Seconds in all, of builds, and apart from builds until the last main verdict."""
    building: set[str] = set()
    built, mains, last = 0.0, math.inf, 0.0
    for now, line in made.lines("snakemake", "--cores", "all"):
        built, last = built + (now - last) * bool(building), now
        if found := re.match(r"\[(\S+)\] (downloading|building|built)", line):
            (building.discard if found[2] == "built" else building.add)(found[1])
        if re.match(r"\[\S+\.main\] [A-Z]", line):
            mains = now - built
    return last, built, mains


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


def _journalled(folder: Path) -> list[float]:
    """The seconds of every sample, also of those that no report uses."""
    cases = folder.glob(layout.JOURNAL.format(block="*/*"))
    journals = {path.parent: path for path in cases}.values()  # each reads its neighbours too
    return [sample.wall for path in journals for sample in Journal(path).samples]


def _figures(folder: Path, seconds: float, built: float, mains: float) -> str:
    samples, cells = pd.read_csv(folder / layout.SAMPLES), pd.read_csv(folder / layout.MATRIX)
    observed = sum(
        json.loads(path.read_text())["wall"] for path in folder.glob("results/**/*.observed.json")
    )
    claims = json.loads((folder / layout.VERDICTS).read_text())["claims"]
    undecided = [claim for claim in claims if claim["verdict"] == "inconclusive"]
    taken = _journalled(folder)
    minutes, own = (seconds - built) / 60, seconds - built - observed - sum(taken)
    share, filled = own / (seconds - built), cells.seconds.count()
    by_case = samples.groupby("case").wall_s.sum().items()
    rows = [
        ("Building environments", f"{built / 60:.1f} min", ""),
        ("All else", f"{minutes:.1f} min", ""),
        (
            "… until all five main verdicts",
            f"{mains / 60:.1f} min, {mains / 60 / minutes:.0%}",
            page.against(mains / 60 <= minutes / 3, "a third"),
        ),
        *((f"… samples of {case}", f"{s / 60:.1f} min", "") for case, s in by_case),
        (
            f"… {len(taken) - len(samples)} samples in slices that were set aside",
            f"{(sum(taken) - samples.wall_s.sum()) / 60:z.1f} min",
            "",
        ),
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
    made = clone("HEAD", Path(tempfile.mkdtemp(prefix="perfrepro-bench-")))
    seconds, built, mains = _snakemake(made)
    shutil.rmtree(_REFERENCE)
    shutil.copytree(made.folder / layout.REPORT, _REFERENCE, ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree(made.cache)
    _MINUTES.write_text(json.dumps({page.this_machine(): round((seconds - built) / 60, 1)}) + "\n")
    print(f"the journals are in {made.folder / 'results'}", file=sys.stderr)
    return _figures(made.folder, seconds, built, mains)


def _slowness(report: Path) -> float:
    """Of the machine as it made that report, against the reference run: their cells are alike."""
    theirs, ours = (
        pd.read_csv(one / "matrix.csv", index_col=["case", "variant", "environment"]).seconds
        for one in (report, _REFERENCE)
    )
    return float((theirs / ours).median())


def run_release() -> str:
    now = json.loads(_MINUTES.read_text()).get(page.this_machine()) if _MINUTES.exists() else None
    if now is None:
        sys.exit("run the part default on this machine first")
    with tempfile.TemporaryDirectory() as folder:
        made = clone(RELEASE, Path(folder))
        seconds, built, _ = _snakemake(made)
        slowness = _slowness(made.folder / layout.REPORT)
    before = (seconds - built) / 60
    target = page.against(now <= _TARGET * before, f"{_TARGET}×")
    row = (
        f"{before:.1f} min",
        f"{now:.1f} min",
        f"{now / before:.2f}×",
        f"{slowness:.2f}×",
        target,
    )
    return table(("Release 0.1.0", "Now", "Ratio", "The machine's slowness", "Target"), [row])
