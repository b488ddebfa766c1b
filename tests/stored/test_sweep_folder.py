"""A sweep's folder of format 1, with three issues. It is never edited."""

import shutil
from pathlib import Path

from backlog import publish, states, swept
from making import journal_lines

EXAMPLE = Path(__file__).parent / "sweep-format-1"


def test_a_later_sweep_has_its_rows_and_measures_nothing(index):
    publish(index, "gem", 0.005, 0.1)
    shutil.copytree(EXAMPLE, ".", dirs_exist_ok=True)
    before = journal_lines("out")
    found = swept("saved")
    assert states(found) == {"slow": "still-slow", "crash": "failed", "vague": "needs-input"}
    assert found["slow"]["first_bad"] == "2.0" and found["slow"]["hot"][0]["function"] == "work"
    assert before and journal_lines("out") == before
    assert "Nothing has changed" in Path("out/index.md").read_text()
