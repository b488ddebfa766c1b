"""How soon a triage says whether an issue is real, since when, and which release mended it."""

import os
import re
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks import page
from benchmarks.clones import RELEASE, Clone, clone

_ISSUE = os.environ.get("BENCH_ISSUE", "https://github.com/jax-ml/jax/issues/31284")
_LAST = "which release mended it?"
_TARGET = 0.5
Steps = dict[str, float]  # the seconds of each, by its question


def _steps(made: Clone, out: str) -> Steps:
    steps: Steps = {}
    question, since = "reading and locking", 0.0
    for_lines = made.lines("perfrepro", "triage", _ISSUE, "--out", out, "--yes", "--device=cpu")
    with closing(for_lines) as lines:
        for seconds, line in lines:
            if begins := re.search(r"step \d+ of \d+.*?: (.*)", line):
                steps[question] = steps.get(question, 0) + seconds - since
                if question == _LAST:
                    return steps
                question, since = begins[1], seconds
    sys.exit(f"the triage in {made.folder} never asked: {_LAST}")


def _with_warm_cache(commit: str) -> Steps:
    with tempfile.TemporaryDirectory() as folder:
        made = clone(commit, Path(folder))
        _steps(made, "downloading")
        return _steps(made, "timed")


def run() -> str:
    old, new = _with_warm_cache(RELEASE), _with_warm_cache("HEAD")
    rows = [
        (step, *(f"{one[step]:.0f} s" if step in one else "" for one in (old, new)), "")
        for step in new | old
    ]
    before, now = sum(old.values()), sum(new.values())
    target = page.against(now <= _TARGET * before, f"{_TARGET}×")
    rows.append(("all", f"{before:.0f} s", f"{now:.0f} s, {now / before:.2f}×", target))
    return page.table(("Step", "Release 0.1.0", "Now", "Target"), rows)
