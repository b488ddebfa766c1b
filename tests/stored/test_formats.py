"""What users stored with any release must open whole. The examples are never edited."""

import json
import shutil
from pathlib import Path

import pytest
from making import answer, expanded

from perfrepro import stored
from perfrepro.engine.journal import Journal
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
pytestmark = pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)


def holds(new, old):
    """Later versions may add keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_case_opens(folder):
    case = expanded(folder / "cases/example")
    assert [(claim.id, claim.slow.params) for claim in case.claims] == [("gap", {"ms": 20})]


def test_a_spec_still_fits_its_lock(folder):
    (spec,) = read_matrix([folder / "envs"]).specs.values()
    written = json.loads(Path(spec.lock_file).read_text())
    assert holds(json.loads(stored.encode(find_lock(spec))), written)


def test_a_journal_opens_whole(folder):
    (path,) = folder.rglob("*.jsonl")
    read = [json.loads(stored.encode(sample)) for sample in Journal(path).samples]
    assert read and holds(read, [json.loads(line) for line in path.read_text().splitlines()])


def test_a_pack_gives_the_verdicts_that_it_gave(folder):
    shutil.copytree(folder, "pack")
    assert holds(answer("report", "pack"), json.loads((folder / "verdicts.json").read_text()))
