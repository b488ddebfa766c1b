import os
import shutil
import sys
import venv
from pathlib import Path

import pytest
from making import QUIET, answer, git, perfrepro, write

from perfrepro.errors import InputError
from perfrepro.steps import untracked
from perfrepro.steps.repository import Repository

WORK = "import time\ndef work(): time.sleep({})\n".format
FAST, SLOW = WORK(0.01), WORK(0.2)
BENCH = "import gear; gear.work()"


def commit(files):
    for name, text in files.items():
        write(name, text)
    git("add", *files)
    git("commit", "--allow-empty", "-m", "<b>a change</b>")
    return git("rev-parse", "HEAD").strip()


def history(codes, file="gear/__init__.py"):
    git("init", "-b", "main")
    return [commit({file: code}) for code in codes]


def words(commits, script="bench.py", python=sys.executable):
    ends = ("--good", commits[0], "--bad", "HEAD")
    return ("bisect", script, "--git", *ends, "--python", python, "--margin", "2", *QUIET)


def test_a_planted_slowdown_is_found_past_a_crash_under_an_editable_install(tmp_path_factory):
    commits = history([FAST] * 4 + ["1 / 0"] + [FAST] + [SLOW] * 3, "src/gear/__init__.py")
    home = tmp_path_factory.mktemp("venv")
    venv.create(home)
    write(next(home.glob("lib/*/site-packages")) / "gear.pth", str(Path("src").absolute()))
    write("benchmarks/bench.py", f"open('data.txt', 'r+').write('x'); import helper; {BENCH}")
    write("benchmarks/helper.py", "")
    write("data.txt", "untracked")
    write("staged.txt", "staged")
    git("add", "staged.txt")
    edited = write("src/gear/__init__.py", WORK(0) + "# not committed")

    def state():
        index = Path(".git/index").read_bytes()
        return (
            index,
            git("--no-optional-locks", "status", "-s"),
            git("worktree", "list"),
            edited.read_text(),
            Path("data.txt").read_text(),
        )

    before = state()
    found = answer(*words(commits, "benchmarks/bench.py", home / "bin/python"))
    assert (found["last_good"], found["first_bad"]) == (commits[5], commits[6])
    assert found["first_bad_commit"] == commits[6] and found["hot"][0]["function"] == "work"
    assert found["hunks"][0].endswith("+def work(): time.sleep(0.2)")
    assert list(found["skipped"]) == [commits[4]] and state() == before
    assert "&lt;b&gt;a change" in Path("reports/bisect/report.html").read_text()
    assert not list(Path("results").rglob("gear"))


@pytest.mark.wide
def test_each_commit_is_built_and_one_that_does_not_build_is_skipped():
    commits = history([FAST, FAST, "", FAST, SLOW], "gear.in")
    write("bench.py", BENCH)
    write("gear.py", FAST)  # as the checkout was built
    found = answer(*words(commits), "--build", "test -s gear.in && cp gear.in gear.py")
    assert (
        found["first_bad"] == commits[4]
        and "build ended with status 1" in found["skipped"][commits[2]]
    )
    assert Path("gear.py").read_text() == FAST


@pytest.mark.wide
def test_the_commit_is_found_within_a_branch_that_was_merged():
    commits = history([FAST])
    git("switch", "-c", "side")
    side = [commit({"gear/__init__.py": code}) for code in (FAST, SLOW, SLOW)]
    git("switch", "main")
    commit({"notes.txt": ""})
    git("merge", "side", "-m", "merge")
    write("bench.py", BENCH)
    assert answer(*words(commits))["first_bad"] == side[1]


def test_code_from_the_checkout_is_never_taken_for_a_commits():
    commits = history([FAST, SLOW])
    write("bench.py", f"import sys; sys.path.insert(0, {os.getcwd()!r}); {BENCH}")
    found = answer(*words(commits), status=1)
    assert found["first_bad"] is None and "loaded from the checkout" in found["claim"]["reason"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (("--good", "nowhere"), 'has no commit "nowhere"'),
        (("--good", "HEAD", "--bad", "HEAD~"), "must be an ancestor"),
        ((), "loads nothing from this repository"),
    ],
)
def test_a_search_that_cannot_answer_says_why(more, message):
    commits = history([FAST, SLOW])
    write("bench.py", "pass")
    assert message in perfrepro(*words(commits), *more, status=2).stderr


def worktrees(count):
    """Of the newest commit, as a search makes them."""
    repository, trees = Repository(Path.cwd()), Path("results/bisect").absolute()
    trees.mkdir(parents=True)
    files = untracked.Untracked(repository, trees / "shared", [trees], print)
    made = [trees / str(number) for number in range(count)]
    for tree in made:
        repository.check_out("HEAD", tree)
        files.cut_links(tree)
        files.fill(tree)
    return files, made


def test_no_write_in_a_worktree_reaches_the_users_files(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    history([FAST])
    Path("tracked").symlink_to(outside)
    Path("own.py").symlink_to(Path("gear/__init__.py").absolute())
    Path("inner").symlink_to("data")
    git("add", "tracked", "own.py", "inner")
    commit({".gitignore": "ignored\n"})
    originals = [write(name, "mine") for name in ("data/a", "ignored/b", outside / "c")]
    Path("link").symlink_to(outside / "c")
    Path("data/loop").symlink_to("..")
    write(".venv/pyvenv.cfg", "")

    _, [tree] = worktrees(1)
    for name in ("data/a", "ignored/b", "link", "tracked/c", "inner/a"):
        assert (tree / name).read_text() == "mine"
        (tree / name).write_text("changed")
    (tree / "tracked/new").write_text("")
    (tree / "own.py").write_text("")
    assert {path.read_text() for path in originals} == {"mine"} and os.listdir(outside) == ["c"]
    assert Path("gear/__init__.py").read_text() == FAST and not (tree / ".venv").exists()


def test_large_data_is_copied_once_unless_the_script_writes_it(monkeypatch):
    monkeypatch.setattr(untracked, "OWN_BYTES", 10)
    history([FAST])
    write("small", "s")
    write("large", "l" * 100)
    files, (one, other) = worktrees(2)
    assert (one / "large").samefile(other / "large") and not (one / "large").samefile("large")
    assert not (one / "small").samefile(other / "small")

    (one / "large").write_text("changed")
    files.unshare_written(other)
    assert (other / "large").read_text() == Path("large").read_text() == "l" * 100


def test_data_that_would_fill_the_disk_is_named(monkeypatch):
    history([FAST])
    write("corpus/large", "l" * 100)
    usage = shutil.disk_usage(".")._replace(free=150)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match=r"corpus: .* --out"):
        worktrees(1)


def test_a_branch_is_compared_with_the_working_tree_and_the_function_is_named():
    history([FAST])
    write("bench.py", BENCH)
    write("gear/__init__.py", SLOW)
    words = ("bench.py", "--git", ".", "main", "--python", sys.executable, "--margin", "2", *QUIET)
    found = answer("compare", *words)
    assert found["says"] == "bench.py in the working tree is slower than bench.py at main"
    assert found["verdict"] == "reproduced" and found["hot"][0]["function"] == "work"
    assert "--git . main" in Path("reports/compare/report.md").read_text()
    assert "no commit" in perfrepro("compare", "bench.py", "--git", ".", "absent", status=2).stderr


@pytest.mark.wide
def test_a_test_from_two_revisions_is_tried_at_both():
    code = "def step(): return sum(range(999))\ndef work(): [step() for _ in range({})]\n".format
    history([code(500), code(9000)])
    perfrepro(
        "compare",
        write("bench.py", BENCH),
        "--git",
        "HEAD",
        "HEAD~",
        "--python",
        sys.executable,
        *QUIET,
    )
    made = answer("export", ".", "--as", "pytest", "--out", "test_gear.py")["test"]
    assert made["bad"] > 9000 > made["limit"] > made["good"] > 500
    assert "no pin" in perfrepro("export", ".", "--as", "script", "--out", "a.py", status=2).stderr
