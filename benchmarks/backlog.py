"""Planning and reporting a sweep, of 50 issues and of 500."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import page, tools
from benchmarks.many import LINEAR, SIZES, journal_lines, watched
from perfrepro.model.conditions import Conditions
from perfrepro.model.sweep import Listed, Sweep
from perfrepro.steps.sweep.due import BUILD, READ, REAL, Task
from perfrepro.workflow.sweep.passes import Pass, snakemake_words

_ISSUE = """# sorted is slower than max

```python
x = list(range(9999, 0, -3)) * 5
%timeit sorted(x)[-1]  # 1 ms
%timeit max(x)  # 0.1 ms
```
"""
_SWEEP = (tools.PERFREPRO, "sweep", "saved", "--out=out", "--yes", "--device=cpu")


def _planned(folder: Path, count: int) -> tuple[float, int]:
    issues = [Listed(f"issue-{number}", "") for number in range(count)]
    tasks = tuple(Task(issue, step) for issue in issues for step in (READ, BUILD, REAL))
    plan = Pass(Sweep(Conditions("cpu", "faithful"), 1800), tasks, "jobs")
    return watched([*snakemake_words(plan, folder, None), "--dry-run"], folder)


def _reported(first: Path, folder: Path, count: int) -> tuple[float, int]:
    (folder / "saved").mkdir(parents=True)
    shutil.copytree(first / "out", folder / "out")
    for number in range(count):
        (folder / f"saved/issue-{number}.md").write_text(_ISSUE)
        shutil.copytree(first / "out/issues/issue", folder / f"out/issues/issue-{number}")
    lines, found = journal_lines(folder), watched(_SWEEP, folder)
    rows = (folder / "out/issues.csv").read_text().count("still-slow")
    if rows != count or journal_lines(folder) != lines:
        sys.exit("the sweep did not report every issue from its folder")
    return found


def run() -> str:
    with tempfile.TemporaryDirectory() as name:
        first = Path(name, "first")
        (first / "saved").mkdir(parents=True)
        (first / "saved/issue.md").write_text(_ISSUE)
        tools.output(*_SWEEP, folder=first)
        parts = {
            "planning": [_planned(Path(name, f"plan-{n}"), n) for n in SIZES],
            "reporting": [_reported(first, Path(name, str(n)), n) for n in SIZES],
        }
    rows = []
    for part, found in parts.items():
        for count, (seconds, peak) in zip(SIZES, found, strict=True):
            is_met = seconds / count <= LINEAR * found[0][0] / SIZES[0] and peak < 1e9
            target = page.against(is_met, "linear, 1 GB") * (count > SIZES[0])
            rows.append((part, count, f"{seconds:.1f} s", f"{peak / 1e6:.0f} MB", target))
    return page.table(("Part", "Issues", "Time", "Peak memory of all processes", "Target"), rows)
