import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfrepro.judge import printed
from perfrepro.judge.equivalence import compare
from perfrepro.judge.figures import figure
from perfrepro.model.sample import Leaf
from perfrepro.probe.outputs import capture
from perfrepro.stored import restore


def leaves(result):
    return restore(tuple[Leaf, ...], capture(result)["outputs"])


@given(st.lists(st.floats(-1e30, 1e30), min_size=1, max_size=20))
def test_a_result_matches_itself(values):
    assert compare(leaves(values), leaves(values)).outputs == "match"


def test_another_result_differs_by_its_error():
    found = compare(leaves([55.0]), leaves([45.0]))
    assert (found.outputs, found.error) == ("differ", pytest.approx(10 / 55))


def test_tf32_widens_the_tolerance():
    a, b = [Leaf(1, (1.0,), "float32")], [Leaf(1, (1.002,), "float32")]
    assert [compare(a, b, tf32).outputs for tf32 in (False, True)] == ["differ", "match"]


def test_nan_never_matches():
    assert compare(leaves([math.nan]), leaves([1.0])).outputs == "differ"
    assert compare(leaves([math.nan]), leaves([math.nan])).outputs == "unchecked"


def test_one_wrong_element_of_a_long_result_shows():
    values = [1.0] * 50_000
    assert compare(leaves(values), leaves([*values[:-1], 5.0])).outputs == "differ"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("loss: 0.25, took 1.5 s", ("0.25",)),
        ("elapsed 3.2\nsum = 1,234.5", ("1234.5",)),
        ("torch 2.9.1 on cuda:0 at 12:30:01", ()),
        ("41 it/s, 3ms, accuracy 0.9", ("0.9",)),
    ],
)
def test_timings_are_left_aside(text, numbers):
    assert printed.results(text) == numbers


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("step: 3 ms", 0.003),
        ("Step 1\nSTEP = 2.5e-1", 0.25),
        ("step: 1,250 img/s", 1250),
        ("step (batch 32): 0.5 s", 0.5),
        ("step for batch 32: 0.5", 0.5),
        ("step 7: 0.5, loss: 3", 0.5),
        ("step 0.5 s, loss: 3", 0.5),
        ("step on 4 cores 20 ms", 0.02),
        ("step: 1min 5s", 65),
        ("step: 0:01:05.5", 65.5),
        ("steps: 4", None),
        ("step: 0,5 s", None),
        ("step: 1.2k", None),
        ("step size=32 value=0.5", None),
    ],
)
def test_a_figure_is_read_whole_or_not_at_all(text, value):
    assert getattr(figure(text, "step"), "value", None) == value


def test_an_unlabelled_timing_is_no_difference():
    found = printed.compare(
        [("7", "0.512"), ("7", "0.634")], [("7", "0.101"), ("7", "0.123")], False, None
    )
    assert found.outputs == "match"


@given(st.text(), st.text(min_size=1, max_size=5))
def test_any_output_can_be_read(text, label):
    numbers = printed.results(text)
    assert printed.compare([numbers], [numbers], False, None).outputs != "differ"
    assert getattr(figure(text, label), "value", 1) > 0
