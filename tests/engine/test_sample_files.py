"""What the run finds on disk around a sample. No process is started."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
from making import lay_out, printing, write

from perfrepro import stored
from perfrepro.engine.left_behind import open_plain
from perfrepro.engine.sample_facts import Events
from perfrepro.engine.sample_files import SampleFiles
from perfrepro.engine.workspace import Workspace
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.sample import Sample

pytestmark = pytest.mark.usefixtures("own_cache")


class Run:
    """One command's view of a script `run.py`, or of a case that holds it."""

    def __init__(self, scratch, shell=(), case=None, **cell):
        script = "run.py" if case is not None else os.path.abspath("run.py")
        self.cell = Cell("a", "python", script, 1, 60, script=True, **cell)
        claims = (Claim("case", "a", "cell", "", "total", self.cell),)
        block = Block("a", "" if case is None else "case", (script,), claims, 60, **case or {})
        self.workspace = Workspace(block, scratch)
        self.files = SampleFiles(block, self.workspace, dict(shell))

    def sample(self, work=int, seconds=1.0, read=(), written=(), **events):
        before = self.files.prepare(self.cell)
        work()
        opened = [
            {"path": os.path.abspath(p), "read": p in read, "written": p in written, "appended": 0}
            for p in (*read, *written)
        ]
        events = Events({"status": "ok", "calls": [seconds]}, opened, **events)
        facts = self.files.facts(self.cell, before, events, begun=float("inf"))
        return stored.restore(Sample, vars(printing("")) | facts | BARE | {"cell": self.cell.name})


BARE = {"stdout": None, "stderr": None}


@pytest.fixture
def run(tmp_path_factory):
    lay_out({"run.py": "", "case/run.py": "", "data/deep/a.bin": "1", "mine/notes.py": "mine"})
    return lambda **keys: Run(tmp_path_factory.mktemp("scratch"), **keys)


@pytest.mark.parametrize(
    "naming",
    [
        {"shell": {"TF_DATA": "{}/data"}, "case": {}},
        {"params": {"inputs": [{"train": "{}/data/deep/a.bin"}]}, "case": {}},
        {"variables": {"FLAGS": "--fast --from=/absent:{}/data"}},
        {"arguments": ["--data=data"]},
        {"arguments": ["data/*/*.bin"]},
    ],
)
def test_a_change_under_a_named_path_is_noticed_whoever_opens_it(naming, run):
    naming = stored.with_text(naming, lambda text: text.format(os.getcwd()))
    sample = run(**naming).sample()
    write("other.txt", "")
    assert run(**naming).files.are_unchanged(sample)
    write("data/deep/a.bin", "22")
    assert not run(**naming).files.are_unchanged(sample)


def test_a_named_path_that_appears_is_a_change_and_a_named_output_is_none(run):
    naming = {"arguments": ("--out", "out.txt", "later.txt")}
    sample = run(**naming).sample(lambda: write("out.txt", "1"))
    write("out.txt", "22")
    assert run(**naming).files.are_unchanged(sample)
    write("later.txt", "")
    assert not run(**naming).files.are_unchanged(sample)


def test_a_folder_that_was_only_listed_is_stamped(run):
    sample = run().sample(listed={os.path.abspath("data")})
    assert run().files.are_unchanged(sample)
    write("data/b.bin", "")
    assert not run().files.are_unchanged(sample)


@pytest.mark.parametrize("read", [["cache.bin"], []])
def test_a_file_that_an_earlier_command_made_is_known_until_the_user_changes_it(read, run):
    assert run().sample(lambda: write("cache.bin", "1"), seconds=7.0).inherited is None
    for _ in range(2):
        found = run().sample(read=read).inherited
        assert (found.path, found.seconds) == ("cache.bin", 7.0)
    assert run(arguments=("--use",)).sample(read=read).inherited is None
    write("cache.bin", "the user's")
    assert run().sample(read=read).inherited is None


def test_an_output_that_is_written_anew_is_no_cache(run):
    for text in ("1", "22"):
        assert run().sample(lambda text=text: write("out.txt", text)).inherited is None


def test_no_link_or_pipe_of_a_confined_sample_is_followed(run):
    confined = run(case={"untrusted": True})
    folder, mine = confined.workspace.folder(confined.cell), Path("mine").absolute()

    def leave():
        (folder / "link.py").symlink_to(mine / "notes.py")
        (folder / "through").symlink_to(mine)
        os.mkfifo(folder / "pipe.py")
        write(folder / "own.txt", "own")

    paths = [folder / "link.py", folder / "through/notes.py", folder / "pipe.py"]
    sample = confined.sample(leave, written=[*paths, mine / "notes.py"], code={*map(str, paths)})
    assert [file.path for file in sample.files if file.checksum] == ["own.txt"]
    assert not sample.code
    for path in (paths[0], paths[2]):
        with pytest.raises(OSError):
            open_plain(path)


def test_a_notebooks_new_files_are_not_moved_through_a_link(run):
    confined = run(case={"untrusted": True, "sources": {"run.py": ""}})
    workspace, mine = confined.workspace, Path("mine").absolute()
    beside, folder = workspace.file(confined.cell).parent, workspace.folder(confined.cell)
    confined.sample(lambda: (write(beside / "new", "1"), (folder / "new").symlink_to(mine)))
    assert (folder / "new").read_text() == "1"

    def swap(path):
        path.rename(path.with_name(f"old-{path.name}"))
        path.symlink_to(mine)

    confined.cell = replace(confined.cell, primed=True)
    confined.sample(lambda: swap(beside))
    confined.sample(lambda: (write(beside / "new", "1"), swap(folder)))
    confined.sample()
    assert os.listdir(mine) == ["notes.py"] and not folder.is_symlink()
