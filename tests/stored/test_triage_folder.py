"""A folder of release 3aa1e40, whose triage was killed before its last step. It is never edited."""

import hashlib
import json
import shutil
from pathlib import Path

from making import QUIET, answer

from perfrepro import stored
from perfrepro.engine.journal import Journal
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix
from perfrepro.report.wording import as_json
from perfrepro.steps.explain import read_answers
from perfrepro.steps.triage.state import split_state
from tests.stored.test_formats import holds

EXAMPLE = Path(__file__).parent / "triage-format-1"


def copied():
    """The folder of its state."""
    shutil.copytree(EXAMPLE / "out", "out")
    (state,) = Path("out").rglob("state.json")
    return state.parent


def test_it_opens_whole():
    folder = copied()
    split_state(folder)
    found, state = as_json(read_answers(folder)), json.loads((folder / "state.json").read_text())
    for step, keys in {
        "real": "claim judged trouble machine environments loaded package release good",
        "newest": "newest later",
        "cause": "diagnosis lines",
        "since": "since",
        "fixed": "fixed_in mended",
    }.items():
        assert holds(found[step], {key: state[key] for key in keys.split()}), step
    lines = [
        line for path in sorted(folder.glob("*.jsonl")) for line in path.read_text().splitlines()
    ]
    read = [stored.stamped(as_json(sample)) for sample in Journal(folder / "any.jsonl").samples]
    assert read and holds(read, sorted(map(json.loads, lines), key=lambda one: one["round"]))
    specs = read_matrix([Path("out/envs"), Path("out/case/envs")]).specs.values()
    assert sorted(find_lock(spec).versions["cog"] for spec in specs) == ["1.0", "2.0", "3.0", "4.0"]


def test_the_same_command_goes_on_from_it(index):
    """The margin of its claim is narrow, so a short budget may leave the newest release open."""
    for month, wheel in enumerate(sorted(EXAMPLE.glob("wheels/*")), start=1):
        index.add("cog", f"{month}.0", f"2024-0{month}-01")
        content = index.files[f"/files/{wheel.name}"] = wheel.read_bytes()
        index.pages["/simple/cog/"][-1]["hashes"] = {"sha256": hashlib.sha256(content).hexdigest()}
        index.pages["/simple/cog/"][-1]["size"] = len(content)
    state = json.loads((copied() / "state.json").read_text())
    found = answer("triage", "out/issue.md", "--out", "out", "--yes", "--budget", "3", *QUIET)
    assert found["claim"]["ratio"] == state["judged"]["ratio"]
    assert (found["last_good"], found["first_bad"], found["fixed_in"]) == ("2.0", "3.0", "4.0")
    assert found["workarounds"][0]["change"] == "pip install cog==4.0"
    assert "What helps, with" in Path("out/comment.md").read_text()
    assert not list(Path("out").rglob("*.kept*"))
