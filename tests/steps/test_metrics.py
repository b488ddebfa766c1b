import sys
from pathlib import Path

import pytest
from making import QUIET, answer, claim, make_case, perfrepro, run_words, verdicts, write

HERE = ("--python", sys.executable, *QUIET)
HOLD = "data = b'x' * {}_000_000\n".format
LOOP = "import time\nkept = []\nfor step in range(60):\n    {}\n".format
LEAKS = LOOP("kept.append(b'x' * (500_000 + step))")
STEADY = LOOP("kept[:] = [b'x' * (500_000 + step)]")
FILLS = LOOP("kept[:] = [*kept[-20:], b'x' * (1_000_000 + step)]")


def judged(metric, *codes, words=(), status=0):
    sides = [write(f"{name}.py", code) for name, code in zip(("slow", "fast"), codes, strict=False)]
    return answer("compare", *sides, "--metric", metric, *HERE, *words, status=status)


def opening():
    return Path("reports/compare/compare/comment.md").read_text().partition("\n")[0]


def test_the_peak_counts_children_and_leaves_out_imports():
    child = f"{HOLD(80)}import time; time.sleep(0.3)"
    slow = f"import subprocess, sys\nsubprocess.run([sys.executable, '-c', {child!r}])"
    found = judged(
        "memory", slow, f"import numpy\n{HOLD(20)}", words=["--fail-on-slowdown"], status=3
    )
    assert 80e6 < found["slow_bytes"] < 100e6 and 19e6 < found["fast_bytes"] < 24e6
    assert "peak of memory" in opening() and "slower" not in opening()


def test_a_gap_below_the_floor_is_none_whatever_its_ratio():
    found = judged("memory", HOLD(8), HOLD(2))
    assert (found["verdict"], found["floor_bytes"]) == ("not-reproduced", 10_000_000)
    assert "below 10 MB" in opening()


def test_a_leak_is_found_with_its_line():
    found = judged("leak", f"for shard in range(20): __import__('time').sleep(0.01)\n{LEAKS}")
    assert found["verdict"] == "reproduced" and 12e6 < found["slow_bytes"] < 18e6
    assert "allocated at `slow.py:5`" in opening()


@pytest.mark.parametrize("code", [FILLS, pytest.param(STEADY, marks=pytest.mark.wide)])
def test_memory_that_stops_growing_is_no_leak(code):
    assert judged("leak", code)["verdict"] == "not-reproduced"


def test_without_a_loop_a_leak_is_neither_confirmed_nor_ruled_out():
    done = perfrepro("compare", write("a.py", HOLD(20)), "--metric", "leak", *HERE, status=1)
    assert "loop" in done.stdout and "onfirmed" not in done.stdout


def test_an_import_is_judged_with_the_module_that_accounts_for_it():
    write("heavy.py", "import time; time.sleep(0.2)")
    write("front.py", "import heavy")
    found = judged("import", "import json, front\nimport time; time.sleep(0.01)", "import json")
    assert (
        found["verdict"] == "reproduced"
        and found["slow_seconds"] - found["fast_seconds"] + 0.05 > 0.2
    )
    assert "import and start-up time" in opening() and "added by `heavy`" in opening()


def test_a_step_that_slows_down_is_found_and_plotted():
    found = judged("drift", LOOP("time.sleep(0.001 + step / 5000)"))
    assert found["verdict"] == "reproduced" and found["ratio"] > 2
    assert list(Path("reports/compare/plots").glob("*cours*.png"))


@pytest.mark.wide
def test_a_slow_start_is_no_drift():
    code = LOOP("time.sleep(0.2 if step < 3 else 0.005)")
    assert judged("drift", code)["verdict"] == "not-reproduced"


def test_a_stopwatch_has_its_slowest_calls_beside_its_mean():
    code = """
        import time
        for step in range(20):
            start = time.perf_counter()
            time.sleep(0.1 if step == 9 else 0.002)
            spiky = time.perf_counter() - start
        start = time.perf_counter()
        time.sleep(0.001)
        print(spiky, time.perf_counter() - start)
    """
    assert "slowest" in perfrepro("compare", write("a.py", code), *HERE).stdout


@pytest.mark.wide
def test_a_case_judges_a_workloads_memory_and_its_calls_leak():
    code = """
        def prepare(device, keep):
            kept = []
            def call():
                kept[:] = [*kept[: 999 * keep], b"x" * (1_000_000 + len(kept))]
            return call
    """
    variants = {
        name: {"workload": "w.py", "params": {"keep": name == "slow"}} for name in ("slow", "fast")
    }
    claims = [claim(metric, metric=metric) for metric in ("memory", "leak")]
    make_case(variants, claims, files={"w.py": code}, params={"calls": 40})
    perfrepro(*run_words())
    assert verdicts() == {"memory": "reproduced", "leak": "reproduced"}


def releases(index):
    for month, size in enumerate((20, 20, 90), start=1):
        code = f"def work():\n    return len(b'x' * {size}_000_000 + b'y')"
        index.add("hog", f"{month}.0", f"2024-0{month}-01", code)


@pytest.mark.wide
def test_a_bisection_and_a_triage_follow_their_metric(index):
    releases(index)
    script = write("a.py", "import hog\nhog.work()\n")
    ends = ("--package", "hog", "--good", "1.0", "--bad", "3.0")
    assert answer("bisect", script, *ends, "--metric", "memory", *QUIET)["first_bad"] == "3.0"
    issue = write("issue.md", f"# hog needs more memory\n\n```python\n{script.read_text()}```\n")
    assert "memory" in answer("triage", issue, "--out", "out", "--yes", status=2)["question"]
    reading = """
        metric: memory
        scripts: {a.py: "import hog; hog.work()"}
        slow: {script: a.py, packages: {hog: "3.0"}}
        fast: {script: a.py, packages: {hog: "1.0"}}
    """
    write("out/reading.yaml", reading)
    found = answer("triage", issue, "--out", "out", "--yes", *QUIET)
    assert (found["claim"]["metric"], found["first_bad"], found["still_slow"]) == (
        "memory",
        "3.0",
        True,
    )
    first = Path("out/comment.md").read_text().partition("\n")[0]
    assert "peak of memory" in first and "slower" not in first and "faster" not in first


def test_an_undecided_result_can_fail_too():
    swallows = f"try:\n    load_data()\n    {HOLD(60)}except Exception:\n    pass"
    found = judged("memory", HOLD(60), swallows, words=["--fail-on-undecided"], status=4)
    assert found["verdict"] == "inconclusive"
