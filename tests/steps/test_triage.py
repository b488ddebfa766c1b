import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from chat import KEY, completion
from github import ADDRESS
from making import QUIET, answer, command, journal_lines, perfrepro, wait_until, write

WORK = "import time\ndef work():\n    time.sleep({})\n    return 7".format
ISSUE = """
This takes 0.25 s with cog 4.0, and 0.04 s with cog 1.0:

```python
import os, time
import cog
assert "GITHUB_TOKEN" not in os.environ
start = time.perf_counter()
result = cog.work()
print("work", time.perf_counter() - start)
```
"""
TITLE = "cog 4.0 is slower than 1.0"
WORDS = ("--out", "out", "--yes", *QUIET)


def releases(index, *seconds):
    for month, time in enumerate(seconds, 1):
        index.add("cog", f"{month}.0", f"2024-0{month}-01", WORK(time))
    return write("issue.md", f"# {TITLE}\n{ISSUE}")


def above_the_fold():
    return Path("out/comment.md").read_text().partition("<details>")[0]


@pytest.mark.wide
def test_one_command_gives_all_five_answers_and_goes_on_after_a_kill(
    index, own_cache, github, monkeypatch
):
    releases(index, 0.04, 0.04, 0.25, 0.25, 0.01, 0.01)
    github.title, github.body, github.comments = TITLE, ISSUE, ["Same here."] * 3
    monkeypatch.setenv("GITHUB_TOKEN", "a-secret-token")
    address = ADDRESS.replace("://", "://:a-secret-login@") + "?token=a-secret"
    words = ("triage", address, *WORDS, "--pass-variable", "GITHUB_TOKEN")
    with subprocess.Popen(command(*words)) as killed:
        wait_until(lambda: Path("out/comment.md").exists() and "Confirmed" in above_the_fold(), 200)
        killed.kill()
    assert "not known yet" in Path("out/comment.md").read_text().partition("<details>")[2]
    before, asked = journal_lines("out"), len(github.requests)

    found = answer(*words)
    assert set(before) < set(journal_lines("out")) and len(github.requests) == asked
    assert found["claim"]["verdict"] == "reproduced" and found["findings"] == []
    keys = ("last_good", "first_bad", "newest", "still_slow", "fixed_in")
    assert [found[key] for key in keys] == ["2.0", "3.0", "6.0", False, "5.0"] and found["left"] < 1
    [held] = found["workarounds"]
    assert (held["change"], held["claim"]["outputs"]) == ("pip install cog==6.0", "match")
    opening, table = above_the_fold().strip().split("\n\n")
    assert len(re.split(r"(?<=\.) (?=[A-Z])", opening)) == 5 and table.startswith("| Compared")
    assert "began in cog 3.0" in opening and "gone in cog 5.0" in opening
    assert "is spent waiting in `work` of cog" in opening
    assert not re.search(r"reproduced|py3\d\d|cog-\d|halfway|\bgap\b", above_the_fold())
    assert Path("out/envs/cog-5-0/spec.yaml").exists() and Path("out/case/case.yaml").exists()
    assert ADDRESS in Path("out/repeat.sh").read_text()
    assert not any(b"a-secret" in p.read_bytes() for p in Path("out").rglob("*") if p.is_file())


@pytest.mark.wide
def test_a_step_that_runs_out_of_time_leaves_the_other_answers_standing(index, own_cache):
    issue = releases(index, 0.01, 0.01, 0.01, 0.2, 600)
    found = answer("triage", issue, *WORDS, "--budget", "1.5")
    assert (found["claim"]["verdict"], found["still_slow"]) == ("reproduced", None)
    assert found["unknown"]["newest"] == "the time ran out"
    assert "unknown, as the time ran out" in Path("out/comment.md").read_text()


@pytest.mark.wide
def test_the_releases_are_those_of_the_library_that_holds_the_time(index):
    index.add("numpy", "1.0")
    releases(index, 0.05)
    code = "import cog, numpy\n%time cog.work()  # 50 ms\n%time sum(range(9999))  # 1 ms"
    issue = write("issue.md", f"# numpy is slow\n\nSee:\n\n```python\n{code}\n```")
    assert answer("triage", issue, *WORDS)["package"] == "cog"
    assert "on a CPU with cog 1.0" in above_the_fold() and "`work` of cog" in above_the_fold()


def test_nothing_runs_without_consent(index):
    issue = releases(index, 0.01, 0.01, 0.01, 0.1)
    said = perfrepro("triage", issue, "--out", "out", status=2).stderr
    assert "| result = cog.work()" in said and "cog==4.0" in said and "--yes" in said
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    done = subprocess.run(
        command("triage", issue, "--out", "out"), stdin=terminal, capture_output=True
    )
    assert done.returncode == 2 and b"Run them?" in done.stderr and not journal_lines("out")
    other = write("other.md", "# Something else")
    assert "another issue" in perfrepro("triage", other, *WORDS, status=2).stderr


@pytest.mark.parametrize(
    ("title", "more", "verdict"),
    [
        pytest.param("is slower than", "", "not-reproduced", marks=pytest.mark.wide),
        ("is slower on the GPU than", "", "inconclusive"),
        ("is slower than", "device = 'cuda'\n", "not-run"),
    ],
)
def test_a_report_about_a_gpu_is_never_refuted_on_a_cpu(index, title, more, verdict):
    issue = releases(index, 0.105, 0.1, 0.1, 0.1)
    write(
        issue,
        issue.read_text().replace("is slower than", title, 1).replace("start =", f"{more}start ="),
    )
    found = answer("triage", issue, *WORDS)
    assert (
        found["claim"]["verdict"] == verdict and found["first_bad"] is found["still_slow"] is None
    )
    assert ("GPU" in above_the_fold()) == (verdict != "not-reproduced")
    assert above_the_fold().startswith("**Not seen on a CPU**") == (verdict == "inconclusive")


def test_an_issue_that_leaves_something_open_gets_its_question():
    found = answer("triage", write("issue.md", "# It is slow\n\nNo code."), *WORDS, status=2)
    assert found["claim"] is None and "no Python code" in found["question"]
    assert above_the_fold().startswith("**Not tested**")


def test_it_runs_confined_whatever_the_case_says(index):
    notes = write("notes.txt", "mine").absolute()
    issue = releases(index, 0.01, 0.01, 0.01, 0.1)
    perfrepro("triage", issue, "--out", "out", status=2)
    case = yaml.safe_load(Path("out/case/case.yaml").read_text())
    write("out/case/case.yaml", yaml.safe_dump(case | {"untrusted": False}))
    write("out/case/script.py", f"open({str(notes)!r}, 'w')")
    assert answer("triage", issue, *WORDS, status=1)["claim"]["verdict"] == "failed"
    assert notes.read_text() == "mine"


@pytest.mark.wide
def test_a_lone_script_gets_its_missing_package_its_releases_and_the_question(index):
    index.add("oil", "1.0")
    lazy = "def work():\n    try: import oil\n    except ImportError: raise OSError('install oil')"
    for month in (1, 2):
        index.add(
            "cog", f"{month}.0", f"2024-0{month}-01", f"{lazy}\n    __import__('time').sleep(0.3)"
        )
    issue = write("issue.md", "# It crawls\n\nWith cog 2.0:\n\n```\nimport cog\ncog.work()\n```")
    found = answer("triage", issue, *WORDS, status=2)
    assert found["claim"] is None and "compared with here?" in found["question"]
    assert [one["environment"][:7] for one in found["timings"]] == ["cog-2-0", "cog-1-0"]
    assert all(0.3 <= one["low"] <= one["seconds"] <= one["high"] for one in found["timings"])
    assert above_the_fold().startswith("**Measured**") and "`work` of cog" in above_the_fold()
    assert "oil was installed too" in Path("out/comment.md").read_text()


@pytest.mark.wide
def test_a_model_hears_of_a_crash_and_the_comment_shows_its_lines(chat):
    setup = "import os, time\nassert not any('OPENAI_API' in name for name in os.environ)\n"
    sides = {
        "slow": {"name": "waiting", "script": "a.py", "statement": "time.sleep(0.05)"},
        "fast": {"name": "going on", "script": "a.py", "statement": "time.sleep(0.001)"},
    }
    leak = "raise ValueError('ghp_' + 'A1' * 18)\n"
    chat.answers = [completion({"scripts": {"a.py": code}, **sides}) for code in (leak, setup)]
    issue = write("issue.md", "# Waiting is slow\n\n`time.sleep(0.05)` crawls. Less is quick.")
    words = ("triage", issue, *WORDS, "--model", "some-model", "--pass-variable", "OPENAI_API_KEY")
    assert answer(*words)["claim"]["says"] == "“waiting” is slower than “going on”"
    assert "ValueError" in chat.told() and "A1A1" not in chat.told()
    assert above_the_fold().startswith("**Confirmed**") and "model, some-model," in above_the_fold()
    foreign = Path("out/comment.md").read_text().partition("not the reporter's</summary>")[2]
    assert "sleep(0.001)" in foreign and "sleep(0.05)" not in foreign.partition("</details>")[0]
    assert not any(KEY.encode() in p.read_bytes() for p in Path("out").rglob("*") if p.is_file())
    perfrepro(*(word for word in words if word != "--yes"), status=2)
    assert len(chat.requests) == 2


@pytest.mark.wide
def test_a_side_that_outlasts_the_budget_gives_a_lower_bound(index):
    blocks = (f"```\nimport time\ntime.sleep({seconds})\n```" for seconds in (900, 0.1))
    found = answer("triage", write("issue.md", "\nor\n".join(blocks)), *WORDS, "--budget", "1.5")
    assert found["claim"]["low"] > 2 and found["timings"][0]["high"] is None
    assert "at least" in above_the_fold() and "had not finished after" in above_the_fold()


@pytest.mark.wide
def test_a_loop_over_sizes_gives_growth_and_no_pair(index):
    work = "t = time.time(); time.sleep(n * n / 4000); print(n, time.time() - t)"
    code = f"for n in (10, 20, 40):\n    {work}"
    found = answer("triage", write("issue.md", f"# Slow\n```\n{code}\n```"), *WORDS)
    assert found["claim"]["kind"] == "growth" and "grows with n to the power" in above_the_fold()
    assert "#   20" in Path("out/reading.yaml").read_text()


@pytest.mark.wide
def test_a_stopwatch_that_ended_is_shown_though_the_next_never_does(index):
    line = "t = time.time(); time.sleep({}); print('{}', time.time() - t)\n".format
    issue = write("issue.md", f"# Slow\n```\nimport time\n{line(0.1, 'a')}{line(900, 'b')}```")
    found = answer("triage", issue, *WORDS, "--budget", "1", status=2)
    assert [(one["name"], bool(one["high"])) for one in found["timings"]] == [
        ("a", True),
        ("the whole script", False),
    ]
    assert "smaller size" in found["question"]


@pytest.mark.wide
def test_the_reporters_figures_outrank_a_release_that_was_only_added(index):
    code = "import time\ndef old(): time.sleep(0.1)\ndef new(): time.sleep({})".format
    index.add("cog", "1.0", "2024-01-01", code(0.1))
    index.add("cog", "2.0", "2024-02-01", code(0.002))
    timed = "import cog\n%timeit -n 1 cog.new()  # 2 ms\n%timeit -n 1 cog.old()  # 100 ms"
    issue = write("issue.md", f"# It is slow in cog 2.0\n\n```python\n{timed}\n```")
    claim = answer("triage", issue, *WORDS)["claim"]
    assert claim["says"].index("old()") < claim["says"].index("new()") and claim["ratio"] > 10
