import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tomllib
from backlog import issue, publish
from library import SCRIPT
from making import QUIET, answer, perfrepro, write

from perfrepro import stored
from perfrepro.model.subject import Subject

HERE = ("--python", sys.executable, *QUIET)
TRIAGE = ("--out", "out", "--yes", *QUIET)


def passes(test, **keys):
    words = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", test]
    status = subprocess.run(words, **keys).returncode
    assert status in (0, 1)
    return status == 0


def printed(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def test_a_test_on_a_ratio_fails_until_the_slow_code_is_mended():
    write("mine.py", "def top(x):\n    return sorted(x * 9)[-1]\n")
    setup = "import mine; x = list(range(999))"
    perfrepro("compare", "--setup", setup, "-c", "mine.top(x)", "-c", "max(x)", *HERE)
    made = answer("export", ".", "--as", "pytest", "--out", "test_top.py")["test"]
    assert made["good"] < made["limit"] < made["bad"] and not passes("test_top.py")
    assert "perfrepro" not in Path("test_top.py").read_text().rpartition('"""')[2]
    write("mine.py", "top = max\n")
    assert passes("test_top.py")
    before = Path("test_top.py").read_text()
    said = perfrepro("export", "reports/compare", "--as", "asv", "--out", "test_top.py", status=2)
    assert "already exists" in said.stderr and Path("test_top.py").read_text() == before


def test_without_a_slowdown_there_is_a_script_and_no_test():
    write("a.py", "import os, sys\nprint('got', os.environ['MODE'], *sys.argv[1:])\n")
    sides = (f"API_TOKEN=hunter2hunter2 MODE={mode} a.py 'b c'" for mode in ("one", "two"))
    perfrepro("compare", *sides, *HERE, "--margin", "50")
    said = perfrepro("export", ".", "--as", "pytest", "--out", "test_a.py", status=2).stderr
    assert "no slowdown was confirmed" in said and not Path("test_a.py").exists()
    assert "secret" in perfrepro("export", ".", "--as", "script", "--out", "repro.py").stderr
    output = printed(sys.executable, "repro.py")
    assert "got one b c" in output and "got two b c" in output
    assert not any(b"hunter2" in p.read_bytes() for p in Path().rglob("*") if p.is_file())


def test_a_folder_without_a_result_says_what_to_run():
    assert (
        "perfrepro triage"
        in perfrepro("export", ".", "--as", "asv", "--out", "a.py", status=2).stderr
    )


@pytest.mark.wide
def test_a_regression_gets_a_count_of_calls_and_a_script_that_uv_runs(index, library, monkeypatch):
    library.publish(index, "1.0", "2.0")
    said = "This takes 0.2 s with gear 2.0, and 0.01 s with gear 1.0:"
    text = write("issue.md", f'# gear got """ slow \\\n\n{said}\n\n```python{SCRIPT}```\n')
    perfrepro("triage", text, *TRIAGE, "--repository", library.folder)
    perfrepro("export", "out", "--as", "script", "--out", "repro.py")
    code = Path("repro.py").read_text()
    assert code in Path("out/comment.md").read_text()
    block = code.partition("# /// script\n")[2].partition("# ///")[0]
    metadata = tomllib.loads(block.replace("# ", ""))
    assert metadata["dependencies"] == ["gear==2.0"]
    kept = stored.load(Subject, Path("out/results/triage/subject.json"))
    monkeypatch.setenv("PATH", f"{kept.sides[0].environment.prefix}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("UV_CACHE_DIR", "uv-cache")
    slow, fast = re.findall(r"work (\S+)", printed("uv", "run", "repro.py"))
    assert float(slow) > float(fast)
    perfrepro("export", "out", "--as", "pytest", "--out", "test_gear.py")
    assert "more calls of tidy" in Path("test_gear.py").read_text()


@pytest.mark.wide
def test_a_regression_in_the_time_of_each_call_gets_no_test_and_a_benchmark(index):
    publish(index, "gem", 0.005, 0.1)
    perfrepro("triage", issue("slow", "gem"), *TRIAGE)
    said = perfrepro("export", "out", "--as", "pytest", "--out", "test_gem.py", status=2).stderr
    assert "does not come from more calls" in said and "--as asv" in said
    perfrepro("export", "out", "--as", "asv", "--out", "bench.py")
    assert "def time_run(self)" in Path("bench.py").read_text()
