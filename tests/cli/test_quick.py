import json
import sys
from pathlib import Path

import pytest
from making import QUIET, answer, lay_out, perfrepro, write

HERE = ("--python", sys.executable, *QUIET)
SLEEP = "import os, sys, time\ntime.sleep(float(os.environ.get('FOR') or sys.argv[1]))"


def test_statements_are_timed_as_by_timeit_and_their_results_compared():
    write("mine.py", "x = list(range(3000))")
    statements = ("-c", "sorted(x, key=str)[0]", "-c", "x[0]")
    found = answer("compare", "--setup", "from mine import x", *statements, *HERE)
    assert (found["verdict"], found["outputs"]) == ("reproduced", "match")
    assert found["says"] == "“sorted(x, key=str)[0]” is slower than “x[0]”"
    assert "--setup 'from mine import x' -c" in Path(found["report"]).read_text()


def test_more_sides_are_judged_against_the_fastest_on_samples_of_their_own():
    lay_out({"bench/__init__.py": "", "bench/wait.py": SLEEP, "wait.py": SLEEP})
    found = answer("compare", "FOR=0.2 wait.py", "wait.py 0.02", *HERE, "-m bench.wait 0.1")
    assert [(one["says"], one["verdict"]) for one in found["claims"]] == [
        ("FOR=0.2 wait.py is slower than wait.py 0.02", "reproduced"),
        ("-m bench.wait 0.1 is slower than wait.py 0.02", "reproduced"),
    ]
    rows = [row.split(",") for row in Path("reports/compare/samples.csv").read_text().splitlines()]
    assert [row[9] for row in rows if row[2].endswith(".first")] == ["False"] * 3


def test_a_notebooks_magics_are_its_stopwatches():
    cells = ["import time", "%timeit -n 2 time.sleep(0.002)", "%%time\ntime.sleep(0.05)"]
    write("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": s} for s in cells]}))
    (found,) = answer("compare", "a.ipynb", *HERE)["claims"]
    assert found["says"] == "“time.sleep(0.05)” is slower than “time.sleep(0.002)”"
    assert found["verdict"] == "reproduced"


def test_two_scripts_keep_their_metric_and_show_their_stopwatches():
    timed = "import time\ntime.sleep({})\nt = time.time()\ntime.sleep({})\n"
    timed += "print('step', time.time() - t)"
    lay_out({"a.py": timed.format(0.2, 0.001), "b.py": timed.format(0, 0.03)})
    found = answer("compare", "a.py", "b.py", *HERE)
    assert found["metric"] == "total" and found["ratio"] > 1
    assert found["stopwatches"]["fast"]["step"] >= 0.03


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["plain.py"], "times nothing by itself"),
        (["-c", "1 +", "-c", "2"], "is not Python"),
        (["-c", "1"], "give two sides"),
        (["plain.py", "-c", "1"], "neither scripts"),
        (["A=1", "plain.py"], "no script"),
        (["-m ../x", "plain.py"], "name of a module"),
        (["plain.py"] * 3 + ["--slow-env", "numpy"], "need two sides"),
    ],
)
def test_what_cannot_be_compared_is_refused_with_its_cause(words, message):
    write("plain.py", "print(1)")
    assert message in perfrepro("compare", *words, *HERE, status=2).stderr
