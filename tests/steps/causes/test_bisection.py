from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import QUIET, answer, perfrepro, write

from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Verbatim
from perfrepro.model.search import Search
from perfrepro.report import markdown
from perfrepro.report.bisection import page
from perfrepro.steps.halving import bisect


def search(times, every=False, misjudged=(), undecided=()):
    """Over releases whose true times are known; None cannot be run.

    In its first trial, a release in `misjudged` looks like the other end.
    """

    def compare(newer, older, factor, trial):
        slow, fast, threshold = times[int(newer)], times[int(older)], factor or 1.1
        about = ("c", "gap", "slower", "", "total", newer, older)
        if slow is None:
            return Judgement(*about, "failed", threshold, reason=Verbatim("it crashed"))
        if factor and not trial and int(newer) in (*misjudged, *undecided):
            slow = times[0] * times[-1] / slow
        verdict = "reproduced" if slow / fast > threshold else "not-reproduced"
        verdict = "inconclusive" if factor and int(newer) in undecided else verdict
        return Judgement(
            *about, verdict, threshold, slow / fast, slow / fast / 1.02, slow / fast * 1.02
        )

    return bisect([str(n) for n in range(len(times))], compare, every)


@given(st.integers(2, 20), st.integers(2, 20), st.sets(st.integers(1, 40), max_size=3))
def test_a_contradiction_leads_back_to_the_steps_that_were_misjudged(good, bad, misjudged):
    found = search([1] * good + [4] * bad, misjudged=misjudged)
    assert (found.last_good, found.first_bad) == (str(good - 1), str(good))


def test_an_undecided_step_is_measured_beside_the_other_end():
    found = search([1] * 3 + [4] * 30, undecided=range(1, 32))
    assert (found.last_good, found.first_bad) == ("2", "3")


@given(st.integers(1, 20), st.integers(1, 20), st.floats(1.2, 100), st.booleans())
def test_a_single_step_is_found_wherever_it_is(good, bad, ratio, every):
    found = search([1] * good + [ratio] * bad, every)
    assert (found.last_good, found.first_bad, found.spread) == (str(good - 1), str(good), False)


def test_ends_that_do_not_differ_name_no_release_unless_all_are_measured():
    assert search([1, 5, 1]).first_bad is None
    assert search([1, 5, 1], every=True).first_bad == "1"


def test_skipped_releases_leave_a_range():
    found = search([1, 1, None, None, 5, 5])
    assert (found.last_good, found.first_bad, found.between) == ("1", "4", ["2", "3"])
    assert found.skipped.keys() == {"2", "3"} and not found.spread


def said(times, **keys):
    names = {str(n): f"c{n}" for n in range(len(times))}
    return markdown.render(page(Search(search(times, **keys), names, None)))


def test_a_second_slowdown_is_named_with_its_side():
    assert "c4 is already 2.0 times slower than c0" in said([1, 1, 2, 2, 2, 8, 8, 8])
    assert "c7 is another 2.0 times slower than c2" in said([1, 1, 4, 4, 4, 8, 8, 8])
    assert "not all" not in said([1, 1, 4, 4])


def test_a_range_whose_steps_lie_halfway_is_searched_anew():
    found = search([1, 1, 2.95, 2.95, 3.05, 9, 9, 9])
    assert (found.last_good, found.first_bad, found.spread) == ("1", "2", True)


def test_a_slowdown_that_comes_and_goes_is_followed():
    text = said([1, 4, 4, 1, 1, 1, 4, 4], every=True)
    assert "fast again at c3. It is slow again at c6." in text


@pytest.mark.parametrize("step", [1.05, 1.5])
def test_a_gradual_slowdown_is_reported_as_spread(step):
    found = search([step**n for n in range(9)])
    assert found.spread and found.claim.verdict == "reproduced"


@pytest.mark.wide
def test_real_releases_are_locked_as_of_their_day_and_bisected(index):
    work = "import time\ndef work(): time.sleep({})".format
    for month, code in enumerate(
        [work(0.01), work(0.01), "1 / 0", work(0.01), work(0.3), work(0.3)], 1
    ):
        index.add("gear", f"{month}.0", f"2024-0{month}-01", code, ["oil"])
        index.add("oil", f"{month}.5", f"2024-0{month}-01")
    index.pages["/simple/gear/"].pop(1)
    words = ("bisect", write("uses.py", "import gear; gear.work()"), "--package", "gear", *QUIET)
    found = answer(*words, "--good", "1.0", "--bad", "6.0", "--all", "--margin", "3")
    assert (found["last_good"], found["first_bad"], found["claim"]["verdict"]) == (
        "4.0",
        "5.0",
        "reproduced",
    )
    assert found["differences"] == {"oil": ["4.5", "5.5"]} and list(found["skipped"]) == ["3.0"]
    assert Path("reports/bisect/releases.png").exists()
    assert (
        "has no release 2.0" in perfrepro(*words, "--good", "2.0", "--bad", "6.0", status=2).stderr
    )
