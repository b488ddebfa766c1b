from dataclasses import replace

import pytest

from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Cell, Claim
from perfrepro.model.commits import Blame, Commit, Jump
from perfrepro.model.explanation import Confirmation, Explanation, Fixed, Newest, Since
from perfrepro.model.judgement import without_figures
from perfrepro.model.reasons.measuring import EnvironmentUnavailable
from perfrepro.report import answers, commits, view
from perfrepro.report.explanation import as_printed

CELL = Cell("a", "e", "a.py", 1, 60)
CLAIM = Claim("case", "gap", "slower", "It is slow", "total", CELL, CELL)


def judged(ratio, width=1.02):
    low, high = ratio / width, ratio * width
    verdict = "reproduced" if low > 1.1 else "not-reproduced" if high < 1.1 else "inconclusive"
    return replace(without_figures(CLAIM, verdict, None), ratio=ratio, low=low, high=high)


def explained(later, fixed_in=None):
    """Of a slowdown of 9 times in release 2."""
    real = Confirmation(claim=CLAIM, judged=judged(9), package="cog", release="2", good="1")
    newest = max(later, default="2")
    mended = Bisection(judged(6), fixed_in, "2") if fixed_in else None
    fixed = Fixed(fixed_in=fixed_in, mended=mended, later=later)
    return Explanation(real, newest=Newest(newest=newest, later=later), since=Since(), fixed=fixed)


@pytest.mark.parametrize(
    ("later", "fixed_in", "still_slow", "words"),
    [
        ({"3": judged(1.0)}, "3", False, "It is gone in cog 3"),
        ({"3": judged(1.3)}, "3", True, "takes 1.30 times as long as with 1"),
        ({"3": judged(1.0, width=1.4)}, "3", None, "1.00 times (0.71 to 1.40)"),
        ({"3": judged(1.6), "4": judged(1.0)}, "3", False, "Most of it went in cog 3"),
        ({"3": judged(1.0, 1.6), "4": judged(1.0)}, "3", False, "All or most of it went in cog 3"),
        ({"3": judged(1.0), "4": judged(8)}, "3", True, "but it is back in the newest release"),
        ({"3": judged(2.0)}, None, True, "A part of it is left"),
        ({"3": judged(7.0)}, None, True, "It is still there"),
        ({}, None, True, "There is no fix yet"),
    ],
)
def test_only_an_interval_below_the_margin_is_gone(later, fixed_in, still_slow, words):
    found = explained(later, fixed_in)
    said, printed = view.plain(answers.releases(found)[1]), as_printed(found)
    assert printed["still_slow"] is still_slow and words in said
    assert printed["left"] == (later[max(later)].ratio if later else 9)
    assert ("gone" in said) == any(one.high < 1.1 for one in later.values())


def test_a_slowdown_below_a_claimed_factor_is_not_gone():
    real = Confirmation(claim=replace(CLAIM, kind="at-least", threshold=5), judged=judged(9))
    assert real.remains(replace(judged(3), verdict="not-reproduced")) is True


def test_a_release_that_cannot_be_installed_decides_nothing():
    found = explained({"3": without_figures(CLAIM, "not-run", EnvironmentUnavailable("e", "no"))})
    assert found.still_slow is as_printed(found)["left"] is None
    assert "cannot be installed here" in view.plain(answers.releases(found)[1].text)


def jump(name, ratio, untested=0):
    return Jump(Commit(name * 40, f"Change {name}"), judged(ratio), untested)


@pytest.mark.parametrize(
    ("jumps", "named", "words"),
    [
        (
            [jump("a", 9)],
            "a",
            "It came with commit aaaaaaaaaa (“Change a”), which is 9.0 times slower",
        ),
        ([jump("a", 2.5), jump("b", 3.5)], "b", "It came in 2 steps, with commit aaaaaaaaaa"),
        ([jump("a", 1.3)], None, "A part of it came with"),
        ([jump("a", 9, untested=3)], None, "or one of the 3 before it that could not be tested"),
    ],
)
def test_a_commit_is_named_only_for_what_it_was_measured_to_do(jumps, named, words):
    blame = Blame(9, jumps=tuple(jumps))
    assert words in view.plain(commits.sentence(blame, is_fix=False))
    assert commits.as_printed(blame, None)["first_bad_commit"] == (named and named * 40)
