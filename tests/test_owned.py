"""perfrepro deletes or replaces only what it wrote itself."""

import sys
from pathlib import Path

import pytest
from making import QUIET, lay_out, make_case, perfrepro, run_words, verdicts, write

from perfrepro.owned import OwnedFolder


def holding(text):
    paths = (path for path in Path().rglob("*") if path.is_file())
    return sorted(str(path) for path in paths if path.read_bytes() == text.encode())


@pytest.mark.wide
def test_a_run_keeps_the_users_files_and_says_where():
    make_case()
    taken = [
        "reports/latest/report.md",
        "reports/latest/case",
        "results/passed",
        "results/check.log",
    ]
    free = ["reports/latest/plots/figure.png", "reports/latest/old/comment.md", "results/data.csv"]
    lay_out(dict.fromkeys(taken + free, "mine"))
    said = perfrepro(*run_words()).stderr
    kept = holding("mine")
    assert len(kept) == 7 and set(free) < set(kept) and verdicts() == {"gap": "reproduced"}
    assert all(name in said for name in set(kept) - set(free))

    write("reports/latest/report.md", "edited")
    assert perfrepro(*run_words()).stderr.count("kept as") == 1
    assert holding("edited") == ["reports/latest/report.kept-2.md"] and holding("mine") == kept
    assert "reproduced" in Path("reports/latest/report.md").read_text()


def test_compare_keeps_them_too():
    names = ["plots/figure.png", "samples.csv", "traces/mine.json"]
    lay_out({f"reports/compare/{name}": "mine" for name in names} | {"results": "mine"})
    lay_out({"a.py": "import time; time.sleep(0.2)", "b.py": ""})
    perfrepro("compare", "a.py", "b.py", "--diagnose", "--python", sys.executable, *QUIET)
    assert len(holding("mine")) == 4


def test_packing_again_keeps_what_was_edited_on_the_host():
    make_case()
    words = ("pack", "case", "--out", "pack", "--device", "cpu")
    perfrepro(*words)
    assert "kept" not in perfrepro(*words).stderr
    lay_out({"pack/cases/case/sleeper.py": "mine", "pack/results/blocks/notes.txt": "mine"})
    perfrepro(*words)
    assert holding("mine") == ["pack/cases.kept/case/sleeper.py", "pack/results/blocks/notes.txt"]


def test_stale_files_go_unless_they_were_edited():
    for name in ("a/old.md", "b/edited.md"):
        OwnedFolder(Path("out")).write(name, "ours")
    write("out/b/edited.md", "mine")
    OwnedFolder(Path("out")).remove(["a/old.md", "b/edited.md"])
    assert (holding("ours"), holding("mine")) == ([], ["out/b/edited.md"])
