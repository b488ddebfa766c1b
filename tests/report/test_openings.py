"""Whole openings, as the thread reads them, from made-up judgements."""

from dataclasses import replace

import pytest

from perfrepro.cases.command import case_of
from perfrepro.model import says
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import without_figures
from perfrepro.model.names import THE_SCRIPT, Contender, cell_name
from perfrepro.model.reason import Verbatim
from perfrepro.model.reasons.cases import NeedsGpu
from perfrepro.model.reasons.caveats import MeasuredWithoutGpu
from perfrepro.model.reasons.imports import WithImports
from perfrepro.model.reasons.measuring import EnvironmentUnavailable, TooNearTheMargin
from perfrepro.model.reasons.outputs import Doubt, PrintedOtherwise
from perfrepro.model.reasons.stopwatches import Fault, Flaw, StopwatchAtFault
from perfrepro.model.sample import Sample
from perfrepro.report import comment, contenders, phrases, plots, sentences, view
from perfrepro.report.results import CaseResult, CellResult, ClaimResult

HERE = Environment("env-7", python="3.12.1")
SLOW, FAST = (Cell(side, HERE.name, f"{side}.py", 1, 60, script=True) for side in ("slow", "fast"))
CLAIM = Claim("case", "gap", "slower", "a.py is slower than b.py", "total", SLOW, FAST)
WHERE = "on a CPU with Python 3.12.1"
CONFIRMED = f"Confirmed {WHERE}, timing the whole run: a.py is 4.0 times slower than b.py"
NO_GAP = {"ratio": 1.0, "low": 0.95, "high": 1.05}
UNMEASURED = {"ratio": None, "low": None, "high": None, "outputs": None}


def result(claim=CLAIM, verdict="reproduced", **facts):
    facts = {"ratio": 4.0, "low": 3.0, "high": 5.0, "outputs": "match", **facts}
    return ClaimResult(claim, replace(without_figures(claim, verdict, None), **facts), ())


def opening(*results):
    case = case_of("", {}, [Block("block", "", (), tuple(one.claim for one in results), 60)])
    joined = CaseResult(case, results, {}, {HERE.name: HERE}, ())
    return view.plain(comment.opening(joined, "cpu").text)


@pytest.mark.parametrize(
    ("outputs", "why", "ending"),
    [
        ("match", None, ", with the same results."),
        ("differ", Verbatim("7 against 9"), ", but the results differ (7 against 9)."),
        ("unchecked", Verbatim("It is random."), "; the results were not compared (it is random)."),
        (
            "unchecked",
            PrintedOtherwise("yes", "no"),
            ", but the outputs are not alike (yes is printed against no).",
        ),
        (
            "unchecked",
            PrintedOtherwise("9", "4", "peak", Doubt.COST),
            "; it cannot be told whether the results are the same (“peak” is 9 against 4, which "
            "may be what the work cost in time or memory).",
        ),
        (None, None, "; the results were not compared."),
    ],
)
def test_it_says_whether_the_sides_did_the_same_work(outputs, why, ending):
    assert opening(result(outputs=outputs, outputs_reason=why)) == CONFIRMED + ending


@pytest.mark.parametrize("verdict", ["not-reproduced", "reversed", "inconclusive", "not-run"])
def test_no_verdict_hides_that_the_results_differ(verdict):
    assert opening(result(verdict=verdict, outputs="differ")).endswith("but the results differ.")


def test_a_fix_that_computes_something_else_is_named():
    claim = replace(CLAIM, id="cut", kind="fix", says="Rounding fixes it")
    fix = result(claim, "not-reproduced", outputs="differ", outputs_reason=Verbatim("7 against 9"))
    assert opening(result(), fix).endswith(
        "“Rounding fixes it” does not hold, since the results differ (7 against 9)."
    )


def test_equal_results_stand_apart_from_why_it_is_undecided():
    near = result(verdict="inconclusive", reason=TooNearTheMargin(100), **NO_GAP)
    assert opening(near).endswith("; the results are the same.")


def test_a_further_claim_does_not_hide_it_either():
    other = result(replace(CLAIM, id="other"), outputs="differ")
    assert opening(result(), other).endswith("One more claim is confirmed (the results differ).")


@pytest.mark.parametrize(
    ("verdicts", "standing"),
    [
        (("reproduced", "not-reproduced"), "confirmed for some releases and not for others"),
        (("reproduced", "not-run"), "confirmed wherever a verdict was reached"),
        (("inconclusive", "reversed"), "not confirmed wherever a verdict was reached"),
        (("not-reproduced", "reversed"), "not confirmed"),
        (("inconclusive", "failed"), "undecided"),
    ],
)
def test_releases_differ_only_where_their_verdicts_contradict(verdicts, standing):
    others = [result(replace(CLAIM, id="other"), verdict) for verdict in verdicts]
    assert opening(result(), *others).endswith(f" is {standing}.")


@pytest.mark.parametrize(
    ("metric", "cell", "figure"),
    [
        ("steady", {}, "timing a steady call"),
        ("first-call", {}, "timing the first call"),
        ("calls 2-2", {}, "timing call 2"),
        ("calls 3-12", {}, "timing calls 3 to 12"),
        ("printed", {"figure": "worst case"}, "by the printed figure “worst case”"),
        ("printed", {"figure": "rows/s", "rate": True}, "by the printed rate “rows/s”"),
        ("stopwatch", {"stopwatch": "fit"}, "by the stopwatch “fit”"),
    ],
)
def test_it_names_the_figure_that_was_judged(metric, cell, figure):
    claim = replace(CLAIM, metric=metric, slow=replace(SLOW, **cell), fast=replace(FAST, **cell))
    assert opening(result(claim)).startswith(f"Confirmed {WHERE}, {figure}: a.py is 4.0 times")


def test_it_says_when_imports_would_give_another_verdict():
    imports = WithImports(cell_name(SLOW), 1.2, 0.004, 5.0)
    assert opening(result(verdict="not-reproduced", with_imports=imports, **NO_GAP)) == (
        f"Not confirmed {WHERE}, timing the whole run: for “a.py is slower than b.py”, the ratio "
        "of the times is 1.00 (0.95 to 1.05), with the same results. Imports are left out, and "
        "would change the answer: the slow side spends 1.20 s on them and the other 4.00 ms, "
        "which makes the ratio 5.0."
    )


def test_a_reason_stands_in_the_sentence_without_ids():
    near = result(verdict="inconclusive", reason=TooNearTheMargin(100), **NO_GAP)
    assert "(0.95 to 1.05), and it is too near its margin" in opening(near)
    lost = EnvironmentUnavailable(HERE.name, "no wheel")
    said = opening(result(verdict="not-run", reason=lost, **UNMEASURED))
    assert said.startswith("Not tested") and "no wheel" in said and HERE.name not in said


def test_only_the_type_of_a_reason_says_that_a_gpu_is_needed():
    assert opening(result(verdict="not-run", reason=NeedsGpu(), **UNMEASURED)) == (
        "Not tested here: “a.py is slower than b.py” needs a GPU, and this was run on a CPU."
    )
    caveat = MeasuredWithoutGpu(needs_one=True)
    unsettled = result(verdict="inconclusive", reason=caveat, caveats=(caveat,), **NO_GAP)
    assert opening(unsettled).startswith("Not seen on a CPU with")
    crash = Verbatim("OSError: It needs a GPU")
    assert opening(result(verdict="failed", reason=crash, **UNMEASURED)) == (
        f"Not decided {WHERE}: “a.py is slower than b.py” (OSError: It needs a GPU)."
    )


def test_a_stopwatch_at_fault_comes_first_even_in_an_old_record():
    def said(caveat):
        facts = {"stopwatch_at_fault": True, "fair_ratio": 1.0, "caveats": (caveat,)}
        return opening(result(verdict="inconclusive", reason=caveat, **facts))

    fault = StopwatchAtFault((Fault(THE_SCRIPT, Flaw.COMPILES),), 4.0, 1.0, 0.9, 1.05, False)
    assert said(fault).startswith("The stopwatch is at fault: the script times compiling. ")
    assert said(fault).endswith("b.py” does not hold, with the same results.")
    assert said(Verbatim("Words.")).startswith("The stopwatch is at fault, as the caveat below")


def side(asked="", python="3.12.1", **packages):
    built = Environment(asked, python=python, packages={"six": "1", **packages})
    return Contender("a.py", built, asked)


@pytest.mark.parametrize(
    ("sides", "endings"),
    [
        ([side("new.txt", x="2"), side("old.txt", x="1")], ["with new.txt", "with old.txt"]),
        ([side("x==2", x="2", scipy="5"), side("x==1", x="1")], ["with x 2", "with x 1"]),
        (
            [side("x>1 python==3.13", "3.13.2", x="2"), side("mine")],
            ["with x 2 and python 3.13.2", "with mine"],
        ),
        ([side("venv", scipy="5"), side("venv")], ["in environment 1", "in environment 2"]),
    ],
)
def test_sides_are_named_by_what_the_user_gave(sides, endings):
    assert contenders.names(sides) == [f"a.py {ending}" for ending in endings]


def test_sides_that_are_alike_are_named_by_their_order():
    assert contenders.names([side()] * 2) == ["the first a.py", "the second a.py"]
    assert contenders.names([side()] * 3)[2] == "a.py (side 3)"


def test_the_ratio_finds_its_place_whatever_the_sides_are_called():
    claim = replace(CLAIM, says=says.of_sides("time", "slower.py --no-cache", "faster.py"))
    assert "slower.py --no-cache is 4.0 times slower than faster.py," in opening(result(claim))


def test_sides_in_two_frameworks_are_given_the_release_of_each():
    built = {
        name: Environment(name, python="3.12.1", packages={name: "2.0", "keras": keras})
        for name, keras in (("torch", "3.1"), ("tensorflow", "3.2"))
    }
    slow, fast = (replace(SLOW, environment=name) for name in built)
    one = result(replace(CLAIM, slow=slow, fast=fast))
    (said,) = sentences.answer(one.claim, one.judged, "cpu", built, [*built, "keras"])
    assert view.plain(said).startswith("Confirmed on a CPU with torch 2.0 and tensorflow 2.0,")


def test_a_lone_further_claim_that_is_undecided_is_named():
    other = result(replace(CLAIM, id="other", says="c.py is slower"), "inconclusive")
    assert opening(result(), other).endswith("One more claim, “c.py is slower”, is undecided.")


def test_an_interval_that_says_nothing_is_not_quoted():
    said = opening(result(verdict="inconclusive", ratio=2.5, low=2.4e-12, high=2.7e12))
    assert "varies too much" in said and "e-12" not in said


def test_a_plot_tells_a_claim_from_its_twin_by_what_their_environments_hold():
    other = Environment("env-8", python="3.13.1")
    results = (result(), result(environment=other.name, fast_environment=other.name))
    case = case_of("", {}, [Block("block", "", (), (CLAIM,), 60)])
    joined = CaseResult(case, results, {}, {one.name: one for one in (HERE, other)}, ())
    labels = plots.ratios(joined).axes[0].get_yticklabels()
    assert [one.get_text() for one in labels] == ["gap (Python 3.12)", "gap (Python 3.13)"]


def in_a_window(slow, fast):
    """The opening for calls 3 to 12 of 30, whose sides have these facts."""
    one = result(replace(CLAIM, metric="calls 3-12"))
    cells = {}
    for cell, facts, steady in ((SLOW, slow, 0.001), (FAST, fast, 0.002)):
        calls = (1, 1, 0.1, *[steady] * 27)
        sample = Sample(cell.name, "", "", "ok", True, 30, calls=calls, **facts)
        cells[cell.name] = CellResult(cell, (sample,))
    case = case_of("", {}, [Block("block", "", (), (one.claim,), 60)])
    joined = CaseResult(case, (one,), cells, {HERE.name: HERE}, ())
    return view.plain(comment.opening(joined, "cpu").text).partition("same results.")[2].strip()


def test_a_one_time_cost_within_the_timed_calls_is_in_the_opening():
    assert in_a_window({"compiling": (0, 1), "recording": (2,)}, {"recording": (2,)}) == (
        "That includes a one-time cost, as the slow side records a CUDA graph in call 3 and the "
        "other side records a CUDA graph in call 3; after that, a call takes 1.00 ms against "
        "2.00 ms."
    )
    assert "as the other side compiles in call 3;" in in_a_window({}, {"compiling": (0, 2)})


def test_compiling_before_the_timed_calls_or_in_every_call_is_no_one_time_cost():
    assert in_a_window({"compiling": (0, 1)}, {}) == ""
    assert in_a_window({"compiling": tuple(range(30))}, {}) == ""


def test_a_slope_is_not_passed_off_as_one_that_leaves_compiling_out():
    assert phrases.fairly(result(ratio=None, slope=1.4, low=1.2, high=1.6).judged) == ""
