"""What watching adds to a span that a script times, and to the script."""

import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import page
from benchmarks.page import table
from perfrepro.cases.command import block_of
from perfrepro.engine.loop import first_samples
from perfrepro.model.case import Cell, Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.stopwatch import Watch

_SCRIPT = """
import json, statistics, sys, time

watched, real = time.perf_counter, vars(time)["perf_counter"]

def span(clock, size):
    start = clock()
    sum(range(size))
    return clock() - start

def turn(clock, size):
    start, total = real(), 0.0
    for _ in range(10):
        total += float(span(clock, size))
    return total / 10, (real() - start) / 10

size = int(1e5 * 1e-3 / min(span(real, 100_000) for _ in range(20))) * int(sys.argv[2])
turns = [(turn(watched, size), turn(real, size)) for _ in range(int(sys.argv[1]) // 10) if size]
for _ in range(int(sys.argv[1]) * (not size)):
    span(watched, 0)
peak = int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) / 1000
ratios = [statistics.median(a[n] / b[n] for a, b in turns) for n in (0, 1) if turns]
print(json.dumps([*ratios, peak]))
"""
_PROCESSES = 5


def _figures(spans: int, milliseconds: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "spans.py")
        script.write_text(_SCRIPT)
        words = (str(spans), str(milliseconds))
        cell = Cell(
            "spans", "own", str(script), 1, 900, script=True, arguments=words, watch=Watch()
        )
        block = block_of([Claim("bench", "spans", "cell", "", "total", cell)], 0)
        own = {"own": Environment("own", sys.executable, "own", locked=False)}
        conditions, journal = Conditions("cpu", "faithful"), Path(folder, "journal/a.jsonl")
        firsts, _ = first_samples(block, [cell.process], own, conditions, journal, print)
    printed = firsts[cell.name].stdout
    assert printed
    return list(json.loads(printed.head))


def run() -> str:
    ratios = [_figures(2000, 1) for _ in range(_PROCESSES)]
    shown, taken = (median(one[n] for one in ratios) - 1 for n in (0, 1))
    few, many = (_figures(spans, 0)[-1] for spans in (1000, 1_000_000))
    rows = [
        ("the span that the script sees", f"{shown:+.1%}", page.against(abs(shown) < 0.02, "2%")),
        ("the time that really passes", f"{taken:+.1%}", ""),
        ("peak memory after a thousand and a million spans", f"{few:.0f} and {many:.0f} MB", ""),
    ]
    return table(("What", "Effect", "Target"), rows)
