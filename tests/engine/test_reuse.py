"""A stored sample counts only while all that it loaded is unchanged."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from making import (
    OWN,
    against,
    answer,
    compared,
    journal_lines,
    judged,
    measure,
    run_words,
    write,
)

from perfrepro.report.wording import sentence

USING = {
    "lib/mine.py": "import mine",
    "lib/mine/deep.py": "import mine.deep",
    "site-packages/mine/deep.py": "import mine.deep",
    "data.txt": "open({folder!r} + '/data.txt').read()",
    "rows.txt": "import subprocess; subprocess.run(['cat', {folder!r} + '/rows.txt'])",
    "lib/child.py": "import os; os.system({python!r} + ' -c \"import child\"')",
}


@pytest.fixture(autouse=True)
def search_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/lib:{tmp_path}/site-packages")


def measures():
    before = journal_lines()
    measure("case", scale="smoke")
    return journal_lines() != before


@pytest.mark.parametrize("file", USING)
def test_an_edit_outside_the_case_measures_again(file, tmp_path):
    write(file, "A = 1")
    using = USING[file].format(folder=str(tmp_path), python=sys.executable)
    against(f"{using}\ndef prepare(device): return int")
    assert measures() and not measures()
    write(file, "A = 2")
    assert measures() and not measures()


def test_a_module_that_was_not_loaded_may_change_but_a_new_one_could_be_loaded():
    write("lib/other.py", "A = 1")
    against("def prepare(device): return int")
    assert measures()
    write("lib/other.py", "A = 2")
    assert not measures()
    write("lib/numpy.py", "")
    assert measures()


@pytest.mark.wide
def test_the_workflow_notices_the_edit_too():
    against("import mine, time\ndef prepare(device): return lambda: time.sleep(mine.DELAY) or 1.0")
    for delay, verdict in ((0.03, "reproduced"), (0.0, "reversed")):
        write("lib/mine.py", f"DELAY = {delay}")
        assert answer(*run_words())["claims"][0]["verdict"] == verdict


def test_a_stricter_limit_judges_stored_samples_again():
    folder = against("import time\ndef prepare(device): return lambda: time.sleep(0.03) or 1.0")
    rounds = judged(measure(folder))["gap"].rounds
    journal = Path("journal/a.jsonl")
    journal.write_text(re.sub(r'"busy": [^,]+,', '"busy": 0.9,', journal.read_text()))
    assert sum(bool(s.disturbance) for s in measure(folder, busy_limit=0.8).samples) >= rounds


def test_a_locked_release_that_pythonpath_hides_decides_nothing():
    write("lib/engine.py", "")
    locked = replace(OWN, locked=True, packages={"engine": "2.0"})
    found = compared("import engine, time; time.sleep(0.2)", "", environment=locked)
    assert found.verdict == "inconclusive"
    assert "loaded engine from outside" in sentence(found.caveats[0])
