import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from perfrepro.judge import intervals, warmup
from perfrepro.judge.readings import Reading
from perfrepro.judge.rules import decide

times = st.floats(1e-6, 1e3)
pairs = st.lists(st.tuples(times, times), min_size=3, max_size=30)


def rounds(ratio, count=30):
    return [(Reading(ratio), Reading(1))] * count


def test_the_looks_spend_one_percent_and_their_t_agrees_with_scipy():
    assert sum(part for part, _ in intervals.SPENDING.values()) == pytest.approx(0.01)
    for look, (part, value) in intervals.SPENDING.items():
        assert value == pytest.approx(stats.t.isf(part, look - 1), abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "threshold", "ratio", "verdict", "look"),
    [
        ("slower", 1.1, 2, "reproduced", 3),
        ("slower", 1.1, 1.5, "reproduced", 5),
        ("slower", 1.1, 0.5, "reversed", 3),
        ("slower", 1.1, 1, "not-reproduced", 8),
        ("slower", 1.1, 1.1, "inconclusive", 30),
        ("slower", 1.1, 0.65, "reversed", 5),
        ("same", 1.1, 1, "reproduced", 8),
        ("same", 1.1, 0.5, "not-reproduced", 3),
        ("at-least", 100, 200, "reproduced", 3),
        ("at-least", 100, 50, "not-reproduced", 3),
    ],
)
def test_exact_times_are_decided_at_the_first_look_whose_floor_allows(
    kind, threshold, ratio, verdict, look
):
    jitter = [(Reading(ratio * (1 + 1e-4 * (-1) ** n)), Reading(1)) for n in range(30)]
    decision = decide(kind, threshold, jitter)
    assert (decision.verdict, decision.rounds) == (verdict, look)


def noisy(ratio, spread, count):
    return [(Reading(ratio * math.exp(spread * (-1) ** n)), Reading(1)) for n in range(count)]


def test_cheap_rounds_go_on_past_thirty_until_they_decide():
    decision = decide("slower", 1.02, noisy(1.05, 0.1, 1000))
    assert (decision.verdict, decision.rounds) == ("reproduced", 150)


def test_a_claim_is_refuted_while_it_is_open_whether_it_is_reversed():
    early, late = (decide("slower", 1.5, noisy(0.64, 0.1, count)) for count in (5, 1000))
    assert (early.verdict, early.may_reverse) == ("not-reproduced", True)
    assert (late.verdict, late.may_reverse) == ("not-reproduced", False) and late.rounds <= 12


def test_later_noise_does_not_take_a_refutation_back():
    decision = decide("slower", 1.1, rounds(0.65, 3) + noisy(1, 2, 27))
    assert (decision.verdict, decision.rounds, decision.may_reverse) == ("not-reproduced", 3, False)


def test_a_side_that_only_waited_for_a_core_is_not_called_slow():
    assert (
        decide("slower", 1.1, [(Reading(2, lost=0.5), Reading(1))] * 30).verdict == "inconclusive"
    )
    alike = [(Reading(4, lost=0.5), Reading(2, lost=0.5))] * 30
    assert decide("slower", 1.1, alike).verdict == "reproduced"


def test_two_rounds_decide_nothing():
    assert decide("slower", 1.1, rounds(1000, 2)).verdict == "inconclusive"


def test_timeout_counts_as_lower_bound():
    decision = decide("slower", 1.1, [(Reading(10, is_bound=True), Reading(1))] * 3)
    assert (decision.verdict, decision.interval.high) == ("reproduced", math.inf)


@pytest.mark.parametrize("kind", ["slower", "same", "at-least"])
def test_a_bound_never_shows_that_its_side_is_fast(kind):
    assert decide(kind, 1.1, [(Reading(0.1, True), Reading(1))] * 30).verdict == "inconclusive"


@given(pairs)
def test_swapping_the_sides_never_keeps_a_slowdown(found):
    one = decide("slower", 1.1, [(Reading(a), Reading(b)) for a, b in found])
    other = decide("slower", 1.1, [(Reading(b), Reading(a)) for a, b in found])
    assert not (one.verdict == other.verdict and one.verdict in ("reproduced", "reversed"))


@given(pairs, st.floats(1e-3, 1e3))
def test_the_unit_of_time_does_not_matter(found, factor):
    slow, fast = zip(*found[:3], strict=True)
    scaled = intervals.ratio([t * factor for t in slow], [t * factor for t in fast])
    assert scaled.low == pytest.approx(intervals.ratio(slow, fast).low, rel=1e-6)


@pytest.mark.parametrize(("power", "verdict"), [(1, "not-reproduced"), (2, "reproduced")])
def test_growth_finds_the_power(power, verdict):
    sizes = [10, 100, 1000]
    decision = decide("growth", 1.15, [[Reading(n**power) for n in sizes]] * 3, sizes)
    assert (decision.verdict, decision.interval.estimate) == (verdict, pytest.approx(power))


def test_share_is_the_part_of_the_gap_that_a_change_closes():
    share = intervals.share([10, 10.1, 9.9], [6, 6.1, 5.9], [2, 2.05, 1.95])
    assert share.low <= share.estimate == pytest.approx(0.5) and share.high < 0.6


def test_warm_up_is_detected():
    assert warmup.first_steady([50, 9, 8, 7, *[1, 1.01] * 10]) == 4


def test_compiling_that_goes_on_counts_as_steady():
    assert warmup.first_steady([5] * 10, compiling=range(10)) < 6
    assert warmup.first_steady([5] * 10, compiling=[0, 3]) >= 4


@given(st.lists(times, min_size=3, max_size=60))
def test_warm_up_drops_the_first_call_and_at_most_half(calls):
    assert 1 <= warmup.first_steady(calls) <= len(calls) // 2
