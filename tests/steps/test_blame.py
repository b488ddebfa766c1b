import json
import shutil
from pathlib import Path

import pytest
from library import ADDRESS, SCRIPT
from making import QUIET, answer, git, lay_out, make_case, perfrepro, run_words, write

SLOW, MENDED = "Tidy more often, says @someone", "Tidy less (#15)"
WORDS = ("--out", "out", "--yes", *QUIET)


def issue(slow, fast):
    said = f"This takes 0.2 s with gear {slow}, and 0.01 s with gear {fast}:"
    return write("issue.md", f"# gear got slow\n\n{said}\n\n```python{SCRIPT}```\n")


def opening():
    return Path("out/comment.md").read_text().partition("\n")[0]


def test_a_commit_is_found_within_a_merge_and_past_one_that_does_not_import(index, library):
    library.publish(index, "1.0", "2.0")
    ends = ("--package", "gear", "--good", "1.0", "--bad", "2.0", "--repository", library.folder)
    found = answer("bisect", write("work.py", SCRIPT), *ends, "--commits", "--margin", "2", *QUIET)
    assert found["first_bad_commit"] == library.commits[SLOW] and found["suspects"] == []
    [jump] = found["jumps"]["slower"]
    assert (jump["commit"]["pull"], jump["judged"]["verdict"]) == (12, "reproduced")
    assert (found["hot"][0]["function"], found["hot"][0]["slow_calls"]) == ("tidy", 12_000)


@pytest.mark.wide
def test_a_triage_names_the_function_and_both_commits(index, library):
    library.publish(index, "1.0", "2.0", "3.0")
    found = answer("triage", issue("2.0", "1.0"), *WORDS, "--repository", library.folder)
    assert found["first_bad_commit"] == library.commits[SLOW]
    assert (found["fixed_in"], found["fixed_by_commit"]) == ("3.0", library.commits[MENDED])
    first = found["hot"][0]
    assert (first["function"], first["callers"], first["library"]) == ("tidy", ["work"], "gear")
    assert (first["file"], first["slow_calls"], first["fast_calls"]) == (
        "gear/core.py",
        12_000,
        400,
    )
    assert "`tidy` of gear, which is called 30 times as often" in opening()
    assert f"({ADDRESS}/commit/{library.commits[SLOW]})" in opening()
    assert f"({ADDRESS}/pull/12)" in opening() and f"({ADDRESS}/pull/15)" in opening()
    assert "@someone" not in opening() and "someone/topic" not in opening()
    profiles = json.loads(Path("out/profiles.speedscope.json").read_text())
    assert {"name": "tidy", "file": "gear/core.py"} in profiles["shared"]["frames"]
    assert Path("out/flame.png").exists() and not list(Path("out").rglob("site-packages"))


def test_a_compiled_change_has_suspects_and_no_commit(index, library):
    library.publish(index, "3.0", "4.0")
    ends = ("--package", "gear", "--good", "3.0", "--bad", "4.0", "--repository", library.folder)
    found = answer("bisect", write("work.py", SCRIPT), *ends, "--commits", *QUIET)
    assert (found["first_bad"], found["first_bad_commit"]) == ("4.0", None)
    assert found["suspects"] == [library.commits["Grind finer"]]
    first = found["hot"][0]
    assert (first["function"], first["callers"], first["native"]) == (
        "grind",
        ["crunch", "work"],
        True,
    )
    said = Path("reports/bisect/report.md").read_text()
    assert "the change is in compiled code" in said and "none was measured" in said


@pytest.mark.wide
def test_nightly_wheels_narrow_a_compiled_change(index, library):
    library.publish(index, "3.0", "4.0")
    for number, like in enumerate(("3.0", "3.0", "4.0"), 1):
        library.publish(index, f"4.0.dev{number}", like=like)
    ends = ("--package", "gear", "--good", "3.0", "--bad", "4.0", "--repository", library.folder)
    said = " ".join(perfrepro("bisect", write("work.py", SCRIPT), *ends, *QUIET).stdout.split())
    assert "nightly builds narrow it to after 4.0.dev2 and by 4.0.dev3" in said


def test_the_repository_is_named_before_anything_runs(index, library):
    library.publish(index, "1.0", "2.0")
    said = perfrepro("triage", issue("2.0", "1.0"), "--out", "out", status=2).stderr
    assert f"these repositories: {ADDRESS}" in said and "nothing was run" in said


@pytest.mark.wide
def test_without_a_repository_the_release_is_the_answer(index, library):
    library.publish(index, "1.0", "2.0", address=library.folder.as_uri())
    found = answer("triage", issue("2.0", "1.0"), *WORDS)
    assert (found["first_bad"], found["first_bad_commit"], found["suspects"]) == ("2.0", None, [])
    assert "commit" not in opening()
    assert "names no repository at an https address" in Path("out/comment.md").read_text()


@pytest.mark.wide
@pytest.mark.parametrize("kind", ["checkout", "wheel"])
def test_the_claim_is_judged_with_the_users_own_code(index, library, kind):
    library.publish(index, "1.0", "2.0", address="")
    if kind == "checkout":
        own = shutil.copytree(library.folder, "clone")
        name = f"the branch main at {library.git('rev-parse', 'HEAD')[:10]}"
    else:
        library.publish(index, "3.0")
        file = index.pages["/simple/gear/"].pop()
        name = own = file["filename"]
        Path(own).write_bytes(index.files[file["url"]])
    found = answer("triage", issue("2.0", "1.0"), *WORDS, "--against", own, "--budget", "3")
    assert found["claim"]["verdict"] == "reproduced" and found["against"]["ratio"] < 2
    assert f"With {name}" in opening() and "as reported, and" in opening()


def requirements(name, *pins):
    return write(name, "\n".join(pins))


@pytest.mark.wide
def test_one_package_of_several_is_found_with_its_release(index, library):
    library.publish(index, "1.0", "2.0")
    for version in ("1.0", "2.0"):
        index.add("aaa", version, requires=[f"bbb=={version}"])
        index.add("bbb", version)
    old = requirements("old.txt", "aaa==1.0", "gear==1.0")
    new = requirements("new.txt", "aaa==2.0", "gear==2.0")
    script = write("work.py", f"import aaa{SCRIPT}")
    found = answer("bisect", script, "--good-env", old, "--bad-env", new, *QUIET)
    assert (found["package"], found["last_good"], found["first_bad"]) == ("gear", "1.0", "2.0")
    assert found["moved"] == ["gear"] and found["differences"] == {}
    assert "aaa 1.0 to 2.0; bbb 1.0 to 2.0" in Path("reports/bisect/report.md").read_text()


@pytest.mark.wide
def test_the_package_that_made_the_change_need_not_hold_the_time(index):
    loop = "import knob\ndef work():\n    return sum(n * n for n in range(knob.N))"
    for number, turns in enumerate((50_000, 50_000, 1_500_000, 1_500_000), 1):
        index.add("knob", f"{number}.0", f"2024-0{number}-01", f"N = {turns}")
    for version in ("1.0", "2.0"):
        index.add("worker", version, code=loop, requires=["knob"])
    old = requirements("old.txt", "worker==1.0", "knob==1.0")
    new = requirements("new.txt", "worker==2.0", "knob==4.0")
    script = write("run.py", "import worker\nworker.work()")
    found = answer("bisect", script, "--good-env", old, "--bad-env", new, *QUIET)
    assert (found["package"], found["last_good"], found["first_bad"]) == ("knob", "2.0", "3.0")
    assert found["hot"][0]["package"] == "worker"
    said = perfrepro("compare", script, "--slow-env", new, "--fast-env", old, *QUIET).stdout
    said = " ".join(said.split())
    assert "run.py with new.txt" in said and "2 packages differ" in said and "knob" not in said


@pytest.mark.wide
def test_the_commit_that_mended_it_is_found_and_a_case_can_keep_it(index, library):
    library.publish(index, "2.0", "3.0")
    ends = ("--package", "gear", "--bad", "2.0", "--fixed", "3.0", "--repository", library.folder)
    found = answer("bisect", write("work.py", SCRIPT), *ends, "--margin", "2", *QUIET)
    assert (found["fixed_in"], found["fixed_by_commit"]) == ("3.0", library.commits[MENDED])
    kept = Path("reports/bisect/commits.json").read_text()
    assert str(library.folder) not in kept
    make_case(files={"commits.json": kept}, commits="commits.json")
    perfrepro(*run_words())
    comment = Path("reports/latest/case/comment.md").read_text()
    assert "did not repeat" in comment and library.commits[MENDED] in comment


def with_settings(index):
    """A package in which one commit changes a data file alone. Returns that commit."""
    code = "import json, pathlib, time\n"
    code += "S = json.loads(pathlib.Path(__file__).with_name('s.json').read_text())\n"
    code += "def work():\n    time.sleep(S['wait'])\n    return S['result']\n"
    folder = Path("repo")
    git("init", "-b", "main", folder)
    for number, (wait, note) in enumerate([(0.01, ""), (0.01, "#"), (0.2, "#"), (0.2, "##")]):
        files = {
            "gear/__init__.py": code + note,
            "gear/s.json": json.dumps({"wait": wait, "result": 7}),
        }
        lay_out(files, folder)
        git("-C", folder, "add", ".")
        git("-C", folder, "commit", "-m", f"Step {number}")
        if version := {0: "1.0", 3: "2.0"}.get(number):
            git("-C", folder, "tag", version)
            index.add("gear", version, f"2023-0{version[0]}-01", code=None, files=files)
    return git("-C", folder, "rev-parse", "HEAD~").strip()


@pytest.mark.wide
def test_a_data_file_counts_for_a_commit_and_a_patch_and_other_results_are_no_fix(index, own_cache):
    commit = with_settings(index)
    write("repo/gear/s.json", json.dumps({"wait": 0.01, "result": 8}))
    found = answer(
        "triage", issue("2.0", "1.0"), *WORDS, "--repository", "repo", "--against", "repo"
    )
    assert found["first_bad_commit"] == commit and found["against"]["ratio"] < 2
    assert "so it is no fix" in opening() and "it is gone" not in opening()
