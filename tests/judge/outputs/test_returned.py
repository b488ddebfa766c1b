import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfrepro.judge.outputs import returned
from perfrepro.model.outputs import MOST_WHOLE
from perfrepro.model.reasons import outputs
from perfrepro.model.sample import Sample
from perfrepro.probe import outputs as probe
from perfrepro.probe.outputs import Results
from perfrepro.stored import restore


def sample(*results, **settings):
    capturing = Results(len(results))
    first, *later = [capturing.capture(r) for i, r in enumerate(results) if i == capturing.due]
    facts = {"key": "", "cell": "", "round": "", "status": "ok", "cold": True, "planned": 1}
    return restore(Sample, facts | first | {"later": later, "settings": settings})


def compare(slow, fast, tolerance=None, is_fix=True):
    return returned.compare([(slow, fast)], tolerance, is_fix)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=20))
def test_a_result_matches_itself(values):
    assert compare(sample(values), sample(values)).outputs == "match"


def test_another_result_differs_by_its_error():
    found = compare(sample([55.0]), sample([45.0]))
    assert (found.outputs, found.error) == ("differ", pytest.approx(10 / 55))


def test_tf32_widens_the_tolerance():
    plain, rough = ([sample(x, **{"torch.tf32": on}) for x in (1.0, 1.002)] for on in ("off", "on"))
    assert [compare(*pair).outputs for pair in (plain, rough)] == ["differ", "match"]


def test_nan_never_matches():
    assert compare(sample([math.nan]), sample([1.0])).outputs == "differ"
    assert compare(sample([math.nan]), sample([math.nan])).outputs == "unchecked"


def test_one_wrong_element_of_a_long_result_shows():
    values = [1.0] * 50_000
    assert compare(sample(values), sample([*values[:-1], 5.0])).outputs == "differ"


@pytest.mark.parametrize(
    "shape",
    [
        lambda x: (x, 60000),
        lambda x: [x, 1e9, 2e9, 3e9, 4e9],
        lambda x: {"loss": x, "seen": 1e9},
        lambda x: np.array([x, *[1e9] * 30], "float32"),
        lambda x: (x * 1e-9, 1.0),
        lambda x: 2**70 + int(x * 10),
        lambda x: complex(1e9, x),
    ],
)
def test_each_value_is_compared_on_its_own_scale(shape):
    assert compare(sample(shape(0.1)), sample(shape(0.97))).outputs == "differ"


@given(st.integers(0, 10_000), st.sampled_from([8, 100, 5000]))
def test_reordering_a_sum_is_no_other_result(seed, rows):
    terms = np.random.default_rng(seed).normal(size=(rows, 64)).astype("float32")
    forwards, backwards = (part.cumsum(axis=1)[:, -1] for part in (terms, terms[:, ::-1]))
    assert compare(sample(forwards), sample(backwards)).outputs == "match"


def test_a_fix_may_not_lower_the_precision_unless_the_case_allows_it():
    exact = np.linspace(1, 2, 50, dtype="float32")
    pair = sample(exact), sample(exact.astype("float16"))
    assert isinstance(compare(*pair).reason, outputs.PrecisionLowered)
    assert compare(*pair).outputs == "differ"
    assert compare(*pair, tolerance=0.01).outputs == compare(*pair, is_fix=False).outputs == "match"


@pytest.mark.parametrize("until", [1, 2, 5, 25])
@pytest.mark.parametrize("noise", [0, 1e-7])
def test_a_fix_that_stops_updating_differs_at_a_later_call(until, noise):
    losses = [0.9**n for n in range(30)]
    stuck = [0.9 ** min(n, until - 1) * (1 + noise) for n in range(30)]
    found = compare(sample(*losses), sample(*stuck))
    assert found.outputs == "differ" and isinstance(found.reason, outputs.InLaterCall)


def test_rounding_errors_may_add_up_over_training():
    losses = [0.9**n for n in range(30)]
    drifting = [loss * (1 + 1e-7 * 1.5**n) for n, loss in enumerate(losses)]
    found = compare(sample(*losses), sample(*drifting))
    assert found.outputs == "match" and found.reason == outputs.RoundingAddsUp(16)


def test_a_result_that_varies_under_one_seed_is_not_called_different():
    rounds = [[replace(sample(x * n), round=str(n)) for x in (0.1, 0.7)] for n in (1, 2, 3)]
    first = rounds[0][0]
    assert returned.compare(rounds, None, True, []).repeat == "1"
    assert returned.compare(rounds, None, True, [first]).outputs == "differ"
    other = returned.compare(rounds, None, True, [replace(sample(0.4), round="1")])
    assert other.reason == outputs.NotComparable(outputs.Obstacle.VARIES)


def test_a_result_that_no_seed_changes_needs_no_repeat():
    rounds = [(sample(0.1), sample(0.7)) for _ in range(3)]
    assert returned.compare(rounds, None, True, []).outputs == "differ"


@pytest.mark.parametrize("form", [list, np.array, lambda x: np.array(x, "float32"), pd.Series])
@pytest.mark.parametrize("rounding", [1, 1 + 2e-7])
def test_one_small_element_shows_beside_large_ones(form, rounding):
    ours = [3e8 + 100 * n for n in range(5000)]
    theirs = [value * rounding for value in ours]
    assert compare(sample(form(ours)), sample(form(theirs)), 1e-4).outputs == "match"
    ours[4321], theirs[4321] = 0.25, 0.75
    assert compare(sample(form(ours)), sample(form(theirs)), 1e-4).outputs == "differ"


def test_past_the_stated_size_only_equal_digests_match():
    ours = np.full(MOST_WHOLE + 1, 1e9)
    ours[7] = 0.25
    theirs = np.where(ours < 1, 0.75, ours)
    assert probe.MOST_WHOLE == MOST_WHOLE
    assert compare(sample(ours), sample(ours.copy())).outputs == "match"
    assert isinstance(compare(sample(ours), sample(theirs)).reason, outputs.TooLargeToCompare)
    assert compare(sample(ours), sample(ours * 2)).outputs == "differ"


def test_a_result_that_cannot_be_read_says_why():
    assert sample(object()).unchecked == outputs.ResultOfOtherType("object")
    assert sample(None).unchecked == outputs.NotComparable(outputs.Obstacle.NO_NUMBERS)
    assert sample([[1.0]] * 300).unchecked == outputs.NotComparable(outputs.Obstacle.MANY_ARRAYS)


def test_a_long_dict_of_numbers_is_compared():
    counts = {key: key % 7 for key in range(600)}
    others = dict(reversed(counts.items())), counts | {5: 6}
    assert [compare(sample(counts), sample(one)).outputs for one in others] == ["match", "differ"]


SCORES = np.random.default_rng(0).normal(size=(80, 80))
STAMPS = np.arange(10) + 1_700_000_000_000_000_000


def masked(scores, fill, diagonal=0):
    return np.where(np.tri(80, k=diagonal), scores, fill)


@pytest.mark.parametrize(
    ("ours", "theirs", "answer"),
    [
        (masked(SCORES, -1e9), masked(SCORES * 4, -1e9), "differ"),
        (masked(SCORES, -np.inf), masked(SCORES, -np.inf), "match"),
        (masked(SCORES * 0, -np.inf), masked(SCORES * 0, -np.inf, 1), "differ"),
        (np.ma.masked_greater(SCORES[0], 1), np.ma.masked_greater(SCORES[0], 0), "differ"),
        (SCORES.reshape(40, 160), SCORES.reshape(160, 40), "differ"),
        (SCORES[0], SCORES[:1], "match"),
        (STAMPS, STAMPS.astype("f8").astype("i8"), "differ"),
        ({"cat": 3, "dog": 5}, {"ant": 3, "bee": 5}, "unchecked"),
        (pd.Series([3, 2], ["a", "b"]), pd.Series([3, 2], ["b", "a"]), "unchecked"),
        ((1.5, 1e-17), (1.5, -3e-17), "unchecked"),
    ],
)
def test_structure_is_part_of_a_result(ours, theirs, answer):
    assert compare(sample(ours), sample(theirs)).outputs == answer
