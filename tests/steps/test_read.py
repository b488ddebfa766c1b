"""The reading in a folder, and the case that is built from it."""

import json
from pathlib import Path

import pytest
import yaml
from making import expanded, write

from perfrepro.errors import InputError
from perfrepro.reading.issue import read_issue
from perfrepro.reading.locking import Options
from perfrepro.steps.read import Readers, ReadFolder

ISSUE = "# Slow\n\n```python\nimport cog\ncog.work(1)\n```\nSee https://example.org/a?token=secret"
READING, SCRIPT = Path("out/reading.yaml"), Path("out/case/script.py")


@pytest.fixture
def settle(index):
    for month in (1, 2, 4):
        index.add("cog", f"{month}.0", f"2024-0{month}-01")

    def settled(**reading):
        given = write("given.json", json.dumps(reading)) if reading else None
        issue, out = read_issue(write("issue.md", ISSUE)), Path("out")
        out.mkdir(exist_ok=True)
        return ReadFolder(out, out / "case", issue, Readers(given), Options("cpu"), print).settle()

    return settled


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def case():
    return yaml.safe_load(Path("out/case/case.yaml").read_text())


def test_an_edit_of_the_reading_or_of_the_case_holds_and_of_both_stops(settle):
    assert settle() and not settle() and "reader" not in case()
    assert case()["notes"] == ["Links that were not followed: https://example.org/a"]
    edit(READING, "work(1)", "work(2)")
    assert settle() and "work(2)" in SCRIPT.read_text()
    assert case()["reader"]["lines"] == ["cog.work(2)"]
    edit(SCRIPT, "work(2)", "work(3)")
    edit(READING, "format: 1", "format: 1  # only a comment")
    assert not settle()
    edit(READING, "work(2)", "work(4)")
    with pytest.raises(InputError, match="was edited too; nothing was replaced"):
        settle()
    assert "work(3)" in SCRIPT.read_text() and "work(4)" in READING.read_text()
    Path("out/case/case.yaml").unlink()
    assert settle() and "work(4)" in SCRIPT.read_text()
    assert "work(3)" in Path("out/case/script.kept.py").read_text()


def regression(slow, fast):
    sides = {"slow": slow, "fast": fast}
    own = {name: {"script": "a.py", "packages": {"cog": v}} for name, v in sides.items()}
    return {"scripts": {"a.py": "import cog\ncog.work()\n"}, **own}


def test_another_reader_keeps_an_edited_reading_aside(settle):
    settle()
    edit(READING, "work(1)", "work(2)")
    written = settle(**regression("latest", "1.0"))
    assert written.claims == ("The script with cog 4.0 is slower than the script with cog 1.0",)
    assert "work(2)" in Path("out/reading.kept.yaml").read_text() and not SCRIPT.exists()
    assert not settle() and sorted(p.name for p in Path("out/case/envs").iterdir()) == [
        "cog-1-0",
        "cog-latest",
    ]


def test_a_claim_is_not_judged_with_a_release_that_only_stands_in(settle):
    settle(**regression("3.0", "2.0"))
    assert "slow" not in case()["claims"][0]
    assert case()["variants"]["side-1"]["releases"]["cog"] == "4.0 (for the reporter's 3.0)"


def test_a_release_is_never_set_against_its_own_stand_in(settle):
    settle(**regression("4.0", "3.0"))
    assert case()["claims"][0]["sides"] == ["script"]
    assert case()["remarks"] == ["cog 3.0 cannot be installed here, and was not measured."]


def test_a_case_opens_with_the_claims_that_a_run_has_fixed(settle):
    settle(
        scripts={"a.py": "x = 1\n"}, sides={"script": "a.py"}, fixes={"name": "A", "instead": "x"}
    )
    claim = {"id": "gap", "kind": "slower", "says": "Slower", "slow": "script", "fast": "script"}
    fixed = {"format": 1, "claims": [claim | {"stopwatches": ["a", "b"], "measured": True}]}
    write("out/case/claims.yaml", json.dumps(fixed))
    gap, fix = expanded(Path("out/case")).claims
    assert gap.is_measured and (fix.slow.stopwatch, fix.fast.instead.split()[-1]) == ("a", "x")
