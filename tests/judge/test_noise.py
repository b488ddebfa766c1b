"""Judging on a machine that is not quiet, from samples that were not run."""

import math
from dataclasses import replace

import pytest
from making import OWN

from perfrepro.judge import budget, precision, slices
from perfrepro.judge.outcome import assessed
from perfrepro.judge.progress import Situation
from perfrepro.judge.readings import usable_rows
from perfrepro.judge.same_pair import with_fullest_figures
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.facts import Usage
from perfrepro.model.reasons.measuring import BudgetTooShort, Hindrance
from perfrepro.model.sample import Sample
from perfrepro.report.wording import sentence

SLOW, FAST = (Cell(name, OWN.name, f"{name}.py", 1, 60, script=True) for name in ("slow", "fast"))
BLOCK = Block("a", "", (), (Claim("a", "gap", "slower", "", "total", SLOW, FAST),), 600)


def ran(seconds, queued=0.0, threads=1, **facts):
    main = seconds - queued
    usage = (Usage(seconds, main, main * threads, queued),)
    return Sample("", "", "", "ok", True, 1, wall=seconds, calls=(seconds,), usage=usage, **facts)


def standing(pairs, limit=Conditions.busy_limit):
    conditions = Conditions("cpu", "standard", busy_limit=limit)
    every = [
        {
            cell.name: assessed(replace(one, cell=cell.name, round=f"{n:05}"), cell, conditions)
            for cell, one in zip((SLOW, FAST), pair, strict=True)
        }
        for n, pair in enumerate(pairs)
    ]
    objected = slices.objections(BLOCK, every, "cpu")
    rounds = slices.without_objected(every, objected)
    situation = Situation(BLOCK, {OWN.name: OWN}, rounds, rounds, conditions, objected)
    return next(iter(situation.progress().values())), rounds


@pytest.mark.parametrize(
    ("slow", "fast", "verdict"),
    [
        (ran(4, 2), ran(2, 1), "reproduced"),
        (ran(2, 1), ran(2, 1), "not-reproduced"),
        (ran(2, 1), ran(1), "inconclusive"),
        (ran(2, 1, threads=2), ran(2, 1, threads=2), "not-reproduced"),
        (ran(20, 9, threads=2), ran(2, 1, threads=2), "inconclusive"),
        (ran(2, 1, threads=2), ran(20, 9, threads=2), "inconclusive"),
        (ran(8, 4), ran(2, 1, threads=2), "reproduced"),
    ],
)
def test_a_busy_neighbour_ends_only_a_claim_whose_verdict_it_could_have_made(slow, fast, verdict):
    found = standing([(replace(slow, busy=0.5), replace(fast, busy=0.5))] * 12)[0].judged
    assert found.verdict == verdict
    assert verdict == "inconclusive" or "Other processes took 50%" in sentence(found.caveats[0])


def test_rounds_that_agree_after_few_random_draws_do_not_decide_at_once():
    heads, tails = ((ran(a, drew_few=True), ran(b)) for a, b in ((9, 1), (1, 9)))
    assert not standing([(ran(9), ran(1))] * 3)[0].needs
    assert standing([heads] * 3)[0].needs and standing([heads] * 5)[0].needs
    so_far = standing([heads] * 5)[0].judged
    assert so_far.verdict == "inconclusive" and "agree by luck" in sentence(so_far.reason)
    assert standing([heads] * 4 + [tails] * 4)[0].judged.verdict == "inconclusive"
    steady = standing([heads] * 8)[0]
    assert (steady.judged.verdict, steady.judged.rounds, steady.needs) == ("reproduced", 8, ())


def test_a_script_that_idles_only_in_slices_runs_whole():
    held_up = replace(ran(2, slices=9), usage=(Usage(2, 1, 1, 0),))
    found = standing([(ran(1), ran(1)), *[(held_up, ran(1, slices=9))] * 2])[0].judged
    assert found.slices.objection.hindrance is Hindrance.STOOD_STILL


def test_a_limit_that_the_user_sets_is_kept_to():
    found = standing([(ran(4, 2, busy=0.5), ran(2, 1, busy=0.5))] * 12, limit=0.3)[0]
    assert not found.needs and "disturbed in 3 rounds" in sentence(found.judged.reason)


def test_a_verdict_from_slices_waits_for_whole_rounds_and_falls_if_they_disagree():
    whole, sliced = (ran(1), ran(1)), (ran(1.3, slices=9), ran(1, slices=9))
    waiting = standing([whole, *[sliced] * 29])[0]
    assert waiting.whole and waiting.needs and waiting.judged.verdict == "inconclusive"
    found = standing([whole, *[sliced] * 29, *[whole] * 7])[0].judged
    assert found.verdict == "not-reproduced" and "ratios in slices differed" in sentence(
        found.slices
    )


def test_slices_that_drag_a_ratio_to_its_margin_are_checked_while_the_claim_is_open():
    whole = (ran(2.5), ran(1))
    sliced = [(ran(1.1 * math.exp(0.1 * (-1) ** n), slices=9), ran(1, slices=9)) for n in range(8)]
    assert standing([whole, *sliced])[0].is_urgent
    assert not standing([(ran(1.2), ran(1)), *sliced])[0].whole
    found = standing([whole, *sliced, whole, whole])[0].judged
    assert found.verdict == "reproduced" and found.ratio == pytest.approx(2.5)


def test_a_large_gap_is_not_reported_at_a_size_that_only_slices_show():
    found = standing([(ran(10), ran(1)), *[(ran(10, slices=9), ran(0.3, slices=9))] * 4])[0]
    assert found.whole and found.judged.verdict == "inconclusive"


def test_the_load_on_a_scripts_children_is_not_taken_for_idling():
    parent = replace(ran(2, busy=0.5), usage=(Usage(2, 0.1, 0.1, 0),))
    verdicts = [
        standing([(replace(parent, had_children=has), ran(1, busy=0.5))] * 12)[0].judged.verdict
        for has in (False, True)
    ]
    assert verdicts == ["reproduced", "inconclusive"]


def test_the_seconds_are_those_of_whole_rounds():
    found = standing([(ran(4), ran(1)), *[(ran(4.4, slices=9), ran(1.1, slices=9))] * 2])[0].judged
    assert (found.slow_seconds, found.fast_seconds) == pytest.approx((4, 1))


@pytest.mark.parametrize(
    ("ratio", "seconds", "stops"), [(1.1, 100, True), (1.1, 5000, False), (1.04, 100, False)]
)
def test_a_claim_stops_early_only_if_its_budget_can_hardly_decide_it(ratio, seconds, stops):
    state, rounds = standing([(ran(ratio * math.exp(0.1 * (-1) ** n)), ran(1)) for n in range(12)])
    assert state.needs and bool(budget.stopping([state], rounds, seconds)) == stops


def test_one_stalled_round_does_not_make_a_claim_hopeless():
    pairs = [(ran(1.15 * math.exp(0.02 * (-1) ** n)), ran(1)) for n in range(19)]
    state, rounds = standing([*pairs[:9], (ran(1.15), ran(2)), *pairs[9:]])
    assert state.needs and not budget.stopping([state], rounds, 150)


def test_an_undecided_claim_says_what_it_ruled_out_and_what_deciding_would_take():
    forecast = budget.forecast_for(
        *standing([(ran(1.05 * math.exp(0.1 * (-1) ** n)), ran(1)) for n in range(12)])
    )
    said = sentence(BudgetTooShort(60, forecast))
    assert "below 0.922 or above 1.2 is ruled out" in said
    assert "113 s more (70 rounds in all)" in said


@pytest.mark.parametrize(("later", "rounds"), [(100, 12), (0.001, 3)])
def test_claims_about_one_pair_give_one_ratio_unless_it_would_change_a_verdict(later, rounds):
    times = [101] * 3 + [later * math.exp(0.1 * (-1) ** n) for n in range(9)]
    _, every = standing([(ran(seconds), ran(1)) for seconds in times])
    gap = BLOCK.claims[0]
    block = replace(BLOCK, claims=(gap, replace(gap, id="much", kind="at-least", threshold=100)))
    situation = Situation(block, {OWN.name: OWN}, every, every, Conditions("cpu", "standard"))
    first, second = replace(situation, closed={block.claims[1].name}).progress().values()
    assert (first.judged.rounds, second.judged.rounds) == (3, 12)
    judged = with_fullest_figures(first, [first, second]).judged
    assert (judged.verdict, judged.rounds) == ("reproduced", rounds)
    assert (judged.ratio == second.judged.ratio) == (rounds == 12)


def around(ratio, rounds, weight, seconds=5):
    pairs = [
        (ran(seconds * ratio * math.exp(0.1 * (-1) ** n)), ran(seconds)) for n in range(rounds)
    ]
    state, every = standing(pairs)
    return replace(state, claim=replace(state.claim, weight=weight)), every


@pytest.mark.parametrize(
    ("ratio", "rounds", "weight", "seconds", "stops"),
    [
        (1.06, 8, "main", 5, False),
        (1.06, 8, "lesser", 5, True),
        (1.06, 8, "lesser", 0.05, False),
        (1.25, 8, "lesser", 5, False),
        (1.0, 3, "lesser", 5, False),
        (1.0, 3, "trial", 5, True),
        (1.4, 3, "trial", 5, False),
    ],
)
def test_only_a_main_claim_spends_a_large_budget_near_its_margin(
    ratio, rounds, weight, seconds, stops
):
    state, every = around(ratio, rounds, weight, seconds)
    assert state.needs and bool(budget.stopping([state], every, 1e5)) == stops


def test_a_vague_ratio_gets_another_look_and_keeps_its_verdict():
    stalled = [(ran(seconds), ran(1)) for seconds in (20, 20, 35)]
    first = standing(stalled)[0]
    assert first.judged.verdict == "reproduced" and first.judged.low < 3 and first.needs
    later = standing([*stalled, *[(ran(20), ran(1))] * 2])[0]
    assert later.judged.verdict == "reproduced" and later.judged.low > 10 and not later.needs
    assert standing([*stalled, *[(ran(1), ran(1))] * 2])[0].judged == first.judged


@pytest.mark.parametrize(
    ("seconds", "wants_more", "words"),
    [
        ((1, 1.02, 0.98), False, None),
        ((1, 1.2, 0.9), True, "only 3 processes, as the time ran out"),
        ((1, 3) * 6, False, "12 processes gave no surer time"),
        ((100, 120, 90), False, "only 3 processes, as each takes 100 s"),
    ],
)
def test_a_cell_is_measured_until_its_time_means_something(seconds, wants_more, words):
    rows = usable_rows([{SLOW.name: ran(one)} for one in seconds], [SLOW], "total")
    assert (precision.wants_more(rows), sentence(precision.doubt(rows))) == (wants_more, words)
