"""How often each metric that is no mean time finds a planted fault, and how often one in none."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import page, tools
from benchmarks.cases import SCRIPTS
from perfrepro.model.gauges import GAUGES

_RUNS = 20


def _verdict(metric: str, fault: str) -> str:
    sides = (f"{SCRIPTS / 'faults.py'} {one}" for one in (fault, "none"))
    words = ("compare", *sides, "--python", sys.executable, "--metric", metric, "--budget=1")
    with tempfile.TemporaryDirectory() as folder:
        return str(json.loads(tools.in_this_process((*words, "--json"), Path(folder)))["verdict"])


def run() -> str:
    rows = []
    for metric in GAUGES:
        planted, equal = (
            Counter(_verdict(metric, fault) for _ in range(_RUNS)) for fault in (metric, "nothing")
        )
        found, alarms = planted["reproduced"], equal["reproduced"] + equal["reversed"]
        met = page.against(found == _RUNS and not alarms, "all found, no alarm")
        rows.append((metric, f"{found} of {_RUNS}", alarms, equal["inconclusive"], met))
    header = ("Metric", "Planted and found", "Equal sides: alarms", "Undecided", "Target")
    return page.table(header, rows)
