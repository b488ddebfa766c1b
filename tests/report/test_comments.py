"""Whole comments against the files in `golden/`, so that a change of wording is read as text.

`RENEW_GOLDEN=1 pytest tests/report/test_comments.py` rewrites them.
"""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from making import ROOT

from perfrepro.cases.expand import Setting, Target, expand
from perfrepro.cases.read import read_case
from perfrepro.model import explanation as answers
from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Cell, Claim
from perfrepro.model.commits import Blame, Commit, Jump
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import without_figures
from perfrepro.model.machine import Machine
from perfrepro.model.measured import Measured
from perfrepro.model.reasons.steps import NotInPythonFiles, StepRanOutOfTime
from perfrepro.model.triage import Triage
from perfrepro.model.workaround import ChangeKind, Workaround
from perfrepro.report import comment, markdown, triage
from perfrepro.report.results import join

GOLDEN = Path(__file__).with_name("golden")
HOST = Machine(cpu="A processor", threads=2, memory_gb=16, system="Linux x86_64")


def built(release):
    return Environment(f"cog-{release}", python="3.12.1", packages={"cog": release})


def claim_of(slow, fast):
    cells = (Cell("a", f"cog-{one}", "a.py", 1, 60, script=True) for one in (slow, fast))
    says = f"a.py is slower with cog {slow} than with cog {fast}"
    return Claim("case", "gap", "slower", says, "total", *cells)


def verdict(claim, ratio, width=1.3, **facts):
    low, high = ratio / width, ratio * width
    word = "not-reproduced" if high < claim.threshold else "inconclusive"
    judged = without_figures(claim, "reproduced" if low > claim.threshold else word, None)
    times = {"slow_seconds": 0.1 * ratio, "fast_seconds": 0.1, "outputs": "match"}
    return replace(judged, ratio=ratio, low=low, high=high, rounds=5, **times | facts)


def pair(slow, fast, ratio, **facts):
    return verdict(claim_of(slow, fast), ratio, **facts)


def blamed(letter, subject, ratio):
    jump = Jump(Commit(letter * 40, subject, pull=12), pair(letter, "parent", ratio), 0)
    return answers.Blamed(blame=Blame(9, jumps=(jump,), address="https://github.com/some/cog"))


def going_to(release, ratio):
    judged = replace(pair("3", release, ratio), kind="fix")
    tried = Workaround(f"pip install cog=={release}", judged, kind=ChangeKind.RELEASE)
    return answers.Helps(workarounds=(tried,))


def real(ratio=9, **facts):
    return answers.Confirmation(
        claim=claim_of("3", "1"),
        judged=pair("3", "1", ratio, **facts),
        machine=HOST,
        environments={one.name: one for one in map(built, "31")},
        loaded=("cog",),
        package="cog",
        release="3",
        good="1",
    )


LATE = {"unknown": StepRanOutOfTime(), "is_open": True}
TRIAGES = {
    "came-and-went": answers.Explanation(
        real(),
        hot=answers.Profiled(),
        newest=answers.Newest(newest="6", later={"6": pair("6", "1", 1.02, width=1.2)}),
        since=answers.Since(since=Bisection(pair("2", "1", 8.8), "1", "2")),
        fixed=answers.Fixed(
            fixed_in="4",
            mended=Bisection(pair("3", "4", 8.7), "4", "3"),
            later={"4": pair("4", "1", 1, width=1.05)},
        ),
        commit=blamed("a", "Check every element", 8.5),
        fixing_commit=blamed("b", "Check the array once", 8.9),
        workarounds=going_to("4", 9.4),
    ),
    "compiled-and-still-there": answers.Explanation(
        real(outputs="unchecked"),
        hot=answers.Profiled(),
        newest=answers.Newest(newest="6", later={"6": pair("6", "1", 8)}),
        since=answers.Since(since=Bisection(real(outputs="unchecked").judged, "1", "3")),
        fixed=answers.Fixed(),
        commit=answers.Blamed(blame=Blame(9, why_not=NotInPythonFiles("cog", (), True))),
        workarounds=going_to("1", 8.1),
    ),
    "vague-and-out-of-time": answers.Explanation(
        real(49, width=29),
        hot=answers.Profiled(**LATE),
        newest=answers.Newest(**LATE),
        since=answers.Since(**LATE),
        workarounds=answers.Helps(**LATE),
    ),
}
# Made-up ratios, by claim. All others find no gap.
CASES = {
    "inference-mode": {"cpu-off-on": 2.2, "cpu-on-off": 2},
    "jax-loop": {"gap": 180, "hundredfold": 180, "scan-indices": 900, "cumsum": 300},
    "keras-compile": {"compile-fit": 39, "compile-steady": 3, "graph-breaks": 5.8, "today-fit": 2},
    "sine-mlp": {"gap": 1.9, "row-by-row": 1.7, "slices": 2.4},
}


def is_as_kept(name, page):
    text, file = (
        re.sub(r"perfrepro \d[\w.]*\d", "perfrepro X", markdown.render(page)),
        GOLDEN / name,
    )
    if os.environ.get("RENEW_GOLDEN"):
        file.write_text(text)
    assert text == file.read_text()


@pytest.mark.parametrize("name", TRIAGES)
def test_a_triages_comment(name):
    found = Triage("A title", "cpu", "", explanation=TRIAGES[name])
    is_as_kept(f"{name}.md", triage.page(found))


@pytest.mark.parametrize("name", CASES)
def test_a_shipped_cases_comment(name):
    here = Environment("here", python="3.12.1")
    setting = Setting("standard", "cpu", list, only=Target(here.name, ""))
    case = expand(read_case(ROOT / "workloads" / name, "standard"), setting)
    claims = (one for one in case.claims if not (one.not_run or one.sizes))
    judged = {one.name: verdict(one, CASES[name].get(one.id, 1), 1.05) for one in claims}
    result = join(replace(case, commits=None), [Measured(judged, (), HOST, {}, {"here": here})])
    is_as_kept(f"{name}.md", comment.comment(result, Conditions("cpu", "standard")))


@pytest.mark.parametrize(("scale", "is_alike"), [("standard", False), ("faithful", True)])
def test_a_ratio_is_set_against_the_reporters_only_at_the_reporters_sizes(scale, is_alike):
    here = Environment("here", python="3.12.1")
    setting = Setting(scale, "cuda", list, only=Target(here.name, ""))
    case = expand(read_case(ROOT / "workloads/inference-mode", scale), setting)
    judged = {one.name: verdict(one, 1.2, 1.05) for one in case.claims if not one.not_run}
    result = join(case, [Measured(judged, (), HOST, {}, {"here": here})])
    page = markdown.render(comment.comment(result, Conditions("cuda", scale)))
    unfolded = page.partition("<details>")[0]
    assert ("far less than the 5.5 times" in unfolded) == is_alike
    assert ("The sizes are not the reporter's: images is 2" in unfolded) != is_alike
