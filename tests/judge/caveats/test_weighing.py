"""Whether a caveat is given and overturns a verdict, on samples that are made up."""

from dataclasses import replace

import pytest
from making import OWN, printing

from perfrepro.judge import evidence
from perfrepro.judge.outputs.comparison import Context
from perfrepro.model.case import Cell, Claim
from perfrepro.model.facts import Caught, Inherited, Touched
from perfrepro.model.names import Named, SideName
from perfrepro.model.reasons.caveats import (
    FirstProcessUnlike,
    LeftByEarlierRun,
    SameCodeLoaded,
    UnfinishedWork,
    WentAnotherWay,
)
from perfrepro.model.unfinished import Unfinished, Work
from perfrepro.report.wording import sentence

SLOW, FAST = (SideName(Named.SIDE, name) for name in ("slow", "fast"))
CRASH = Caught(("RuntimeError", "Exception"), "b.py:9", "broad", operation="train")
THREAD = Unfinished(Work.THREAD, "save", "b.py:2")


def rounds(seconds, printed="", first=None, **facts):
    """Three samples of a side. `first` holds what differs in the first."""
    sample = replace(printing(printed, seconds=seconds), **facts)
    return [replace(sample, **{"begun": 100.0 + n, **((not n and first) or {})}) for n in range(3)]


def judge(slow, fast, scripts=("/a.py", "/b.py"), variables=({}, {})):
    cells = [
        Cell(name, OWN.name, script, 1, 60, variables=own, script=True)
        for name, script, own in zip(("slow", "fast"), scripts, variables, strict=True)
    ]
    claim = Claim("case", "gap", "slower", "", "total", *cells)
    taken = [{cells[0].name: a, cells[1].name: b} for a, b in zip(slow, fast, strict=True)]
    return evidence.judge(claim, taken, {OWN.name: OWN}, Context()).judged


@pytest.mark.parametrize("kind", Work)
def test_unfinished_work_overturns_only_a_verdict_that_it_could_change(kind):
    work = Unfinished(kind, "job", "b.py:2")
    found = judge(rounds(3), rounds(1, unfinished_work=(work,)))
    assert (found.verdict, found.reason) == ("inconclusive", UnfinishedWork(FAST, work))
    assert sentence(found.reason).startswith("The fast side ")
    found = judge(rounds(3, unfinished_work=(work,)), rounds(1))
    assert (found.verdict, found.caveats) == ("reproduced", (UnfinishedWork(SLOW, work),))


@pytest.mark.parametrize(
    ("seconds", "verdict", "caveats"),
    [(0.001, "reproduced", 0), (0.5, "reproduced", 1), (2.5, "inconclusive", 1)],
)
def test_work_that_was_seen_to_end_weighs_what_it_took(seconds, verdict, caveats):
    found = judge(rounds(3), rounds(1, unfinished_work=(replace(THREAD, seconds=seconds),)))
    assert (found.verdict, len(found.caveats)) == (verdict, caveats)


def test_a_thread_that_was_met_once_in_passing_is_no_caveat():
    assert not judge(rounds(3), rounds(1, first={"unfinished_work": (THREAD,)})).caveats


def test_the_piece_that_overturns_is_named_whatever_came_before_it():
    replaced = [replace(CRASH, kinds=(f"E{n}",), reaction="works") for n in range(60)]
    shared = replace(CRASH, operation="plot")
    found = judge(rounds(3, caught=(shared,)), rounds(1, caught=(*replaced, shared, CRASH)))
    crash = Unfinished(Work.EXCEPTION, "RuntimeError", "b.py:9")
    assert (found.verdict, found.reason) == ("inconclusive", UnfinishedWork(FAST, crash, more=1))
    assert WentAnotherWay(FAST, "E0", "b.py:9") in found.caveats


@pytest.mark.parametrize(("slow", "verdict"), [(3, "reproduced"), (1, "inconclusive")])
def test_what_both_sides_skip_can_only_hide_a_gap(slow, verdict):
    found = judge(rounds(slow, caught=(CRASH,)), rounds(1, caught=(CRASH,)))
    assert found.verdict == verdict and [one.shared for one in found.caveats] == [True]


def test_a_second_crash_of_a_shared_kind_is_not_shared():
    twice = (CRASH, replace(CRASH, where="b.py:20"))
    assert judge(rounds(3, caught=(CRASH,)), rounds(1, caught=twice)).verdict == "inconclusive"


def test_a_script_that_ends_well_with_an_error_message_decides_nothing():
    found = judge(rounds(3), rounds(1, "Error: data.npy is missing\n"))
    assert found.reason == UnfinishedWork(FAST, Unfinished(Work.ERROR_MESSAGE))
    assert not judge(rounds(3), rounds(1, "ERROR:root:no GPU\n", first={"stdout": None})).caveats


def test_a_cache_that_cannot_change_the_verdict_is_only_mentioned():
    first = {"calls": (45.0,), "files": (Touched("cache.pkl", written=True),)}
    found = judge(rounds(30, first=first), rounds(1))
    assert found.verdict == "reproduced"
    assert found.caveats == (FirstProcessUnlike(SLOW, 1.5, "cache.pkl"),)


@pytest.mark.parametrize(("busy", "caveats"), [(0.0, (FirstProcessUnlike(FAST, 5.0),)), (0.9, ())])
def test_a_far_longer_first_process_shows_an_unseen_cache_unless_it_was_disturbed(busy, caveats):
    assert judge(rounds(3), rounds(1, first={"calls": (5.0,), "busy": busy})).caveats == caveats


def test_a_file_of_an_earlier_command_is_a_cache_unless_it_is_the_input_of_both():
    reading = {"files": (Touched("x.npy", read=True),)}
    spared = rounds(1, inherited=Inherited("x.npy", 5.0, {}), **reading)
    assert judge(rounds(3), spared).reason == LeftByEarlierRun(FAST, 5.0, "x.npy")
    assert not judge(rounds(3, **reading), spared).caveats
    assert judge(rounds(1, **reading), spared).verdict == "inconclusive"
    assert not judge(rounds(3), rounds(1, inherited=Inherited("x.npy", 1.1, {}))).caveats


def test_a_cache_that_was_made_outside_counts_if_one_side_alone_has_one():
    ours, theirs = ((Touched(name, read=True, would_make=True),) for name in ("x.pkl", "x.csv"))
    assert judge(rounds(3), rounds(1, files=ours)).reason == LeftByEarlierRun(FAST, None, "x.pkl")
    assert not judge(rounds(3, files=theirs), rounds(1, files=ours)).caveats


NEW, OLD = "/new/src/kit/__init__.py", "/old/src/kit/__init__.py"
INSTALLED = "/env/site-packages/kit"


@pytest.mark.parametrize(
    ("scripts", "texts", "loaded", "is_doubted"),
    [
        (("/new/run.py", "/old/run.py"), "aa", (NEW, NEW), True),
        (("/new/run.py", "/old/run.py"), "ab", (NEW, NEW), True),
        (("/new/run.py", "/old/run.py"), "aa", (INSTALLED, INSTALLED), True),
        (("/new/run.py", "/old/run.py"), "aa", (NEW, OLD), False),
        (("/new/run.py", "/old/run.py"), "ab", (INSTALLED, INSTALLED), False),
        (("/new/run.py", "/new/run.py"), "aa", (NEW, NEW), False),
        (("/new/run.py", "/new/copy.py"), "aa", (NEW, NEW), False),
    ],
)
def test_two_checkouts_that_load_one_package_decide_nothing(scripts, texts, loaded, is_doubted):
    sides = zip(scripts, texts, loaded, strict=True)
    found = judge(*(rounds(1, code={script: t, path: "1"}) for script, t, path in sides), scripts)
    assert found.caveats == ((SameCodeLoaded("kit"),) if is_doubted else ())


def test_so_do_two_search_paths_that_are_both_passed_over():
    side = rounds(1, code={"/run.py": "a", INSTALLED: "1"})
    paths = [{"PYTHONPATH": folder} for folder in ("/new", "/old")]
    assert judge(side, side, ("/run.py", "/run.py"), paths).reason == SameCodeLoaded("kit")
