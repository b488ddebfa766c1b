import os
import pty
import random
import subprocess
import time
from pathlib import Path

import cluster
import pytest
from backlog import WORDS, WORK, issue, publish, states, swept, table
from chat import KEY, completion
from making import ROOT, answer, command, journal_lines, perfrepro, write

from perfrepro.environments.room import cache_size

FORMULA = '=HYPERLINK("x") <script>alert(1)</script> @ann | gem 2.0 is slower than 1.0'


def page():
    return Path("out/index.md").read_text()


def test_a_crash_costs_its_own_row_and_a_second_sweep_measures_nothing(index):
    publish(index, "ore", 0.03, 0.01)
    issue("never", "ore", title=FORMULA)
    issue("crash", "ore", more="print('x' * 10**7)\nraise ValueError('no luck')\n")
    write("saved/vague.md", "# It is slow\n\nNo code.")
    found = swept("saved")
    assert states(found) == {"never": "not-seen", "vague": "needs-input", "crash": "failed"}
    assert table()[0]["title"] == f"'{FORMULA}" and "no luck" in table()[-1]["note"]
    assert "<script>alert" not in Path("out/index.html").read_text() + page()
    before = journal_lines("out")
    assert swept("saved") == found and journal_lines("out") == before


@pytest.mark.wide
def test_each_issue_gets_its_state_and_a_second_sweep_measures_only_what_is_new(index):
    publish(index, "gem", 0.005, 0.1)
    publish(index, "ore", 0.03, 0.01)
    issue("slow", "gem", title=FORMULA)
    issue("never", "ore")
    issue("gpu", "gem", more="device = 'cuda'\n")
    issue("crash", "gem", more="print('x' * 10**7)\nraise ValueError('no luck')\n")
    write("saved/vague.md", "# It is slow\n\nNo code.")
    write("saved/broken.json", "{")
    expected = {"never": "not-seen", "slow": "still-slow", "gpu": "needs-gpu"}
    expected |= {"vague": "needs-input", "broken": "failed", "crash": "failed"}
    found = swept("saved")
    assert states(found) == expected and [row["issue"] for row in table()] == list(expected)
    assert found["slow"]["hot"][0]["function"] == "work" and found["slow"]["first_bad"] == "2.0"
    row = table()[1]
    assert row["title"] == f"'{FORMULA}" and Path("out", row["comment"]).exists()
    assert "no luck" in table()[-1]["note"] and "not valid JSON" in table()[-2]["note"]
    assert "<script>alert" not in Path("out/index.html").read_text() + page()
    times = {
        step: [
            path.stat().st_mtime for path in Path("out").glob(f"results/sweep/logs/*/{step}.log")
        ]
        for step in ("real", "newest", "since")
    }
    assert max(times["real"]) < min(times["newest"]) <= max(times["newest"]) < min(times["since"])

    before = journal_lines("out")
    assert swept("saved") == found and journal_lines("out") == before
    assert "Nothing has changed" in page()
    assert not any(answer("sweep", "saved", *WORDS, "-n")["due"].values())
    due = answer("sweep", "saved", *WORDS, "-n", "--retry")["due"]
    assert {Path(name).stem for name, steps in due.items() if steps} == {"broken", "crash"}

    publish(index, "gem", 0.001, first=3)
    Path("saved/gpu.md").unlink()
    issue("crash", "ore")
    found = swept("saved")
    assert (found["slow"]["state"], found["slow"]["fixed_in"]) == ("fixed", "3.0")
    assert found["crash"]["state"] == "not-seen" and set(before) < set(journal_lines("out"))
    assert "slow: from still-slow to fixed" in page() and "gpu is no longer listed" in page()
    assert "crash: the issue was edited; from failed to not-seen" in page()


def test_one_question_covers_the_sweep_and_nothing_runs_before_it(index):
    publish(index, "gem", 0.005, 0.1)
    issue("one", "gem", more="mark = 1\n")
    issue("two", "gem", more="mark = 2\n")
    said = perfrepro("sweep", "saved", "--out", "out", status=2).stderr
    assert "gem==2.0" in said and "out/code.txt" in said and "--yes" in said
    assert all(f"| mark = {n}" in Path("out/code.txt").read_text() for n in (1, 2))
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n")
    words = command("sweep", "saved", "--out", "out")
    done = subprocess.run(words, stdin=terminal, capture_output=True)
    assert done.returncode == 2 and done.stderr.count(b"Run them?") == 1
    assert not journal_lines("out") and not Path("out/index.html").exists()


def test_a_dry_run_writes_nothing():
    issue("one", "gem")
    assert answer("sweep", "saved", *WORDS, "-n")["due"] == {
        "saved/one.md": ["read", "build", "real"]
    }
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["saved/none.md"], "is no file"),
        (["empty"], "holds no issue"),
        (["saved", "--label", "slow"], "not among files"),
        (["saved", "--model", "any"], "OPENAI_BASE_URL"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_read(words, message, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    issue("one", "gem")
    Path("empty").mkdir()
    assert message in perfrepro("sweep", *words, *WORDS, status=2).stderr


@pytest.mark.wide
def test_an_issue_that_hangs_costs_its_budget_once_and_a_larger_budget_tries_again(index):
    publish(index, "tar", 600, 600)
    publish(index, "ore", 0.03, 0.01)
    issue("hangs", "tar")
    issue("never", "ore")
    found = swept("saved", "--budget", "0.4")
    assert states(found)["never"] == "not-seen" and states(found)["hangs"] != "still-slow"
    for budget, is_due in (("0.4", False), ("0.5", True)):
        due = answer("sweep", "saved", *WORDS, "-n", "--budget", budget)["due"]
        assert bool(due["saved/hangs.md"]) == is_due and not due["saved/never.md"]


@pytest.mark.wide
def test_a_corrected_reading_is_measured_and_outlasts_an_edit_of_the_issue(index):
    write("saved/vague.md", "# It is slow\n\nNo code.")
    assert states(swept("saved")) == {"vague": "needs-input"}
    reading = """
        scripts: {a.py: "import time; time.sleep(0.1)", b.py: "pass"}
        slow: {script: a.py}
        fast: {script: b.py}
    """
    write("out/issues/vague/reading.yaml", reading)
    assert states(swept("saved")) == {"vague": "still-slow"}
    before = journal_lines("out")
    write("saved/vague.md", "# It is slow\n\nStill no code.")
    assert states(swept("saved")) == {"vague": "still-slow"} and journal_lines("out") == before


@pytest.mark.wide
def test_issues_with_one_commit_are_grouped_and_kills_change_no_row(index, library):
    library.publish(index, "1.0", "2.0", "3.0")
    publish(index, "ore", 0.03, 0.01)
    for name in ("a", "c"):
        issue(name, "gear")
    issue("b", "ore")
    issue("d", "ore", more="raise ValueError('no luck')\n")
    write("saved/e.md", "# It is slow\n\nNo code.")
    words, draws = ("saved", "--repository", library.folder), random.Random(1)
    for _ in range(3):
        with subprocess.Popen(command("sweep", *words, *WORDS)) as killed:
            time.sleep(draws.uniform(3, 30))
            killed.kill()
    expected = {"a": "fixed", "b": "not-seen", "c": "fixed", "d": "failed", "e": "needs-input"}
    assert states(swept(*words)) == expected
    commit = library.commits["Tidy more often, says @someone"]
    assert [(row["issue"], row["group"], row["first_bad_commit"]) for row in table()] == [
        ("a", "1", commit),
        ("c", "1", commit),
        *((name, "", "") for name in "bed"),
    ]
    assert "Group 1: a and c came with commit" in page()


def entry(number, **keys):
    address = f"https://github.com/some/project/issues/{number}"
    about = {"title": f"Issue {number}", "body": "No code.", "comments": 1, "updated_at": "1"}
    return {"number": number, "html_url": address, **about, **keys}


def test_a_repository_is_read_page_by_page_and_not_asked_beyond_its_rate_limit(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "a-secret-token")
    following = {"Link": f'<{github.url}/repositories/1/issues?page=2>; rel="next"'}
    first = [entry(5), entry(4, pull_request={}), entry(3)]
    limit = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 900}
    github.others = {
        "/repos/some/project/issues": (200, following, first),
        "/repositories/1/issues": (200, {}, [entry(3), entry(2), entry(1)]),
        **{f"/repos/some/project/issues/{n}/comments": (200, {}, []) for n in (5, 2)},
        "/repos/some/project/issues/3/comments": (403, limit, {}),
    }
    words = ("some/project", "--label", "slow code", "--limit", "3")
    assert states(swept(*words)) == {"5": "needs-input", "3": "failed", "2": "failed"}
    assert "labels=slow+code" in github.requests[0][0] and len(github.requests) == 4
    assert "rate limit" in page() and "(https://github.com/some/project/issues/5)" in page()
    github.others["/repos/some/project/issues/3/comments"] = 200, {}, []
    assert set(states(swept(*words)).values()) == {"needs-input"} and len(github.requests) == 8
    assert not any(b"a-secret" in p.read_bytes() for p in Path("out").rglob("*") if p.is_file())


@pytest.mark.slurm
def test_five_issues_get_their_rows_on_a_cluster(index):
    shipped = (ROOT / "profiles/slurm/config.yaml").read_text()
    write("profile/config.yaml", f"{shipped}slurm-init-seconds-before-status-checks: 2\n")
    publish(index, "gem", 0.005, 0.1)
    publish(index, "ore", 0.03, 0.01)
    publish(index, "tin", 0.005, 0.1, 0.001)
    for package in ("gem", "ore", "tin"):
        issue(package, package)
    issue("crash", "ore", more="raise ValueError('no luck')\n")
    write("saved/vague.md", "# It is slow\n\nNo code.")
    with cluster.one_node():
        found = swept("saved", "--profile", "profile")
    expected = {"gem": "still-slow", "ore": "not-seen", "tin": "fixed", "crash": "failed"}
    assert states(found) == expected | {"vague": "needs-input"}
    assert found["tin"]["fixed_in"] == "3.0"
    assert all(
        "has been submitted" in log.read_text() for log in Path("out/.snakemake/log").iterdir()
    )


@pytest.mark.wide
def test_the_cache_stays_below_its_bound_and_what_was_evicted_comes_back(
    index, own_cache, monkeypatch
):
    monkeypatch.setenv("PERFREPRO_CACHE", str(own_cache))
    ballast = random.Random(0).randbytes(60_000_000)
    for package in ("ant", "bee", "cat"):
        for month, seconds in enumerate((0.03, 0.01), start=1):
            files = {f"{package}_data/a.bin": ballast + f"{package}{month}".encode()}
            index.add(package, f"{month}.0", f"2024-0{month}-01", WORK(seconds), files=files)
    issue("ant", "ant")
    swept("saved")
    bound = cache_size() + 30_000_000
    for package in ("bee", "cat"):
        issue(package, package)
    assert set(states(swept("saved", "--disk", bound / 1e9)).values()) == {"not-seen"}
    assert cache_size() <= bound
    issue("ant", "ant", more="edited = True\n")
    assert states(swept("saved", "--disk", bound / 1e9))["ant"] == "not-seen"


@pytest.mark.wide
def test_a_model_reads_every_issue_and_no_file_holds_its_key(chat):
    reading = {"scripts": {"a.py": "import time\ntime.sleep(0.1)", "b.py": "pass"}}
    chat.answers = [
        completion(reading | {"slow": {"script": "a.py"}, "fast": {"script": "b.py"}})
    ] * 2
    for name in "ab":
        write(
            f"saved/{name}.md", f"# {name} is slow\n\n```python\nimport time\ntime.sleep(0.1)\n```"
        )
    assert set(states(swept("saved", "--model", "any")).values()) == {"still-slow"}
    assert not any(KEY.encode() in p.read_bytes() for p in Path("out").rglob("*") if p.is_file())
