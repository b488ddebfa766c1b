import json
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cluster
import pytest
from making import OWN, QUIET, ROOT, answer, claim, expanded, make_case, perfrepro, sleeping, write

from perfrepro import deadline
from perfrepro.deadline import Deadline
from perfrepro.errors import BuildError
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.explanation import Confirmation, Newest
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement
from perfrepro.model.reasons.steps import StepRanOutOfTime
from perfrepro.steps import explain
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.releases import Recipe
from perfrepro.steps.session import Options, Session
from perfrepro.steps.why import lines_named
from perfrepro.workflow import orders

WORK = "import time\ndef work():\n    time.sleep({})\n    return 7".format
REAL = Judgement("c", "gap", "slower", "", "total", "e", "e", "reproduced", 1.1, 9, 8, 10)


def regression(index):
    """A workload that reaches its library through a module of its own."""
    for month, seconds in enumerate((0.005, 0.005, 0.15, 0.02), start=1):
        index.add("reel", f"{month}.0", f"2024-0{month}-01", WORK(seconds))
    files = {
        "calls.py": "import inner\ndef prepare(device):\n    return inner.reel.work",
        "inner.py": "import reel",
        "envs/old/spec.yaml": "format: 1\npython: ['3.12']\npackages: [reel==1.0]",
        "envs/new/spec.yaml": "format: 1\npython: ['3.12']\npackages: [reel==3.0]",
    }
    variants = {
        "slow": {"workload": "calls.py", "environment": "new"},
        "fast": {"workload": "calls.py", "environment": "old"},
    }
    return make_case(variants, [claim(margin=1.5)], files=files, environments=["new"])


@pytest.mark.wide
def test_run_explains_a_workload_in_its_comment_and_does_so_once(index):
    words = ("run", regression(index), "--device", "cpu", *QUIET)
    found = answer(*words, "--explain")["explanations"]["case"]
    keys = ("package", "last_good", "first_bad", "newest", "still_slow", "fixed_in", "unknown")
    assert [found[key] for key in keys] == ["reel", "2.0", "3.0", "4.0", True, "4.0", {}]
    assert found["left"] > 1.5 and found["workarounds"][0]["change"] == "pip install reel==4.0"
    opening = Path("reports/latest/case/comment.md").read_text().partition("\n")[0]
    assert "began in reel 3.0" in opening and "Most of it went in reel 4.0" in opening
    assert "[case/" not in perfrepro(*words, "--explain").stderr
    assert "explanations" not in answer(*words)


@pytest.mark.slurm
def test_on_a_cluster_the_submit_host_builds_what_a_search_chooses(index):
    shipped = (ROOT / "profiles/slurm/config.yaml").read_text()
    write("profile/config.yaml", f"{shipped}slurm-init-seconds-before-status-checks: 2\n")
    words = ("run", regression(index), "--explain", "--profile", "profile", "--device", "cpu")
    with cluster.one_node():
        done = perfrepro(*words, *QUIET, "--json")
    assert json.loads(done.stdout)["explanations"]["case"]["first_bad"] == "3.0"
    assert Path("results/explain/case/envs/reel-2-0/spec.yaml").exists()
    assert "reel-2.0: locking" not in Path("results/explain/case/since.log").read_text()


@pytest.mark.wide
@pytest.mark.parametrize("kind", ["slower", "growth", "same"])
def test_a_case_without_a_library_gets_the_answers_that_there_are(kind):
    variants = {"slow": sleeping(60, power=2), "fast": sleeping(2), "mended": sleeping(3)}
    claims = [claim(), claim("mend", "fix", gap="gap", changed="mended")]
    if kind == "growth":
        variants["slow"] = sleeping(2, power=2, n=1)
        claims = [claim(kind=kind, variant="slow", over="n", sizes=[1, 2, 4, 8])]
    elif kind == "same":
        claims = [claim(kind=kind)]
    make_case(variants, claims)
    found = answer("run", "case", "--python", OWN.interpreter, "--explain", *QUIET)
    explained = found["explanations"]["case"]
    assert ("newest" in explained["unknown"]) == (kind != "same"), json.dumps(found, indent=1)
    assert ("“mended”" in found["answers"]["case"]) == (kind == "slower")


def test_a_deadline_ends_a_process_that_is_being_measured():
    case = expanded(make_case({"slow": sleeping(600_000), "fast": sleeping(600_001)}))
    options = Options(Conditions("cpu", "standard"), Path("out"), 0, 600)
    session = Session("triage", options, print, case.main_block)
    inquiry = Inquiry(case, session, Path("out"), lambda _: OWN, None)
    soon = Deadline(time.monotonic() + 1, time.monotonic)
    explain.take(explain.STEPS["real"], inquiry, Path("out"), soon)
    assert explain.read_answers(Path("out")).unknown == {"real": StepRanOutOfTime()}


def test_steps_go_on_from_their_files_and_follow_the_answers_that_they_need(monkeypatch):
    now, taken = [0.0], []

    def running(step):
        def run(inquiry, known):
            taken.append(step.name)
            if step.name == "real":
                yield Confirmation(judged=REAL)
            if step.name == "since" and taken.count("since") == 1:
                raise BuildError("the index is down")
            if step.name == "newest":
                now[0] += 80 if taken.count("newest") == 1 else 0  # more than its share
                deadline.check()
                yield Newest(newest="4")

        return replace(step, run=run)

    def take_all():
        options = Options(Conditions("cpu", "standard"), Path("out"), 0, 600)
        inquiry = Inquiry(None, Session("triage", options, print), Path(), None, None)
        before = len(taken)
        explain.take_all(inquiry, Path(), Deadline(now[0] + 100, lambda: now[0]), lambda: None)
        return taken[before:]

    for name, step in explain.STEPS.items():
        monkeypatch.setitem(explain.STEPS, name, running(step))
    usual = [name for name in explain.STEPS if name != "against"]
    assert take_all() == [*usual[:3], "newest", *usual[3:]]
    assert list(explain.read_answers(Path()).unknown) == ["since"]
    assert take_all() == ["since", "commit", "workarounds"]
    assert take_all() == []


@pytest.mark.parametrize("place", ["../notes.py:1", "{}/notes.py:1", "a.py:x", "a.py:0", "a.py"])
def test_an_observation_cannot_name_a_file_outside_the_case(place, tmp_path):
    write("notes.py", "mine")
    folder = write("case/a.py", "work()").parent
    assert lines_named(Diagnosis(busiest=place.format(tmp_path)), folder, {}) == {}
    assert lines_named(Diagnosis(busiest="a.py:1"), folder, {}) == {"a.py:1": "work()"}


def test_a_node_gets_releases_and_errors_from_the_submit_host(tmp_path):
    def environment(recipe, release):
        if release == "2":
            raise BuildError("the index is down")
        return Environment(f"{recipe.package}-{release}", python=recipe.python)

    orders.serve(
        tmp_path / "o",
        SimpleNamespace(versions=lambda package, kind: list(package), environment=environment),
    )
    host, recipe = orders.SubmitHost(tmp_path / "o"), Recipe("cog", python="3.12")
    assert host.versions("12") == ["1", "2"]
    assert host.environment(recipe, "1") == Environment("cog-1", python="3.12")
    with pytest.raises(BuildError, match="is down"):
        host.environment(recipe, "2")
