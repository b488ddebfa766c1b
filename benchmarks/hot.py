"""How often the function that holds a gap is named first, and how often one is named for none."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks import page, tools
from benchmarks.cases import SCRIPTS
from benchmarks.real import neighbours
from perfrepro.engine.host.machine import usable_cores

_STAGES = ("read", "parse", "clean", "join", "score", "write")
_RUNS = 20
_TRIALS = (
    ("equal sides", False, False, 20),
    ("planted", True, False, 19),
    ("planted, busy neighbour", True, True, 19),
)


def _named(stage: str) -> str | None:
    sides = (f"{SCRIPTS / 'stages.py'} {one}" for one in (stage, "none"))
    words = ("compare", *sides, "--python", sys.executable, "--diagnose", "--no-confirm", "--json")
    with tempfile.TemporaryDirectory() as folder:
        hot = json.loads(tools.in_this_process(words, Path(folder)))["hot"]
    return hot[0]["function"] if hot else None


def run() -> str:
    rows = []
    for name, is_planted, is_busy, target in _TRIALS:
        wanted = [_STAGES[n % len(_STAGES)] if is_planted else None for n in range(_RUNS)]
        with neighbours(len(usable_cores()) * is_busy):
            named = [_named(stage or "nothing") for stage in wanted]
        right = sum(ours == theirs for ours, theirs in zip(named, wanted, strict=True))
        wrong = sum(ours not in (theirs, None) for ours, theirs in zip(named, wanted, strict=True))
        met = page.against(right >= target, f"{target} right")
        rows.append((name, f"{right} of {_RUNS}", wrong, met))
    return page.table(("Pair", "Right", "Another function", "Target"), rows)
