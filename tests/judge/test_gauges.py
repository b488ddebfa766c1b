from hypothesis import given
from hypothesis import strategies as st

from perfrepro.judge.gauges import amounts
from perfrepro.model.gauges import Course

COUNTS = st.integers(16, 128)


@given(COUNTS, st.integers(1, 10**7))
def test_steady_growth_is_about_that_of_the_second_half(count, each):
    assert 0.35 <= amounts.growth([each * turn for turn in range(count)]) / (each * count) <= 0.6


@given(COUNTS, st.floats(0, 1), st.integers(1, 10**9))
def test_one_jump_anywhere_is_no_growth(count, where, size):
    assert amounts.growth([size * (turn >= where * count) for turn in range(count)]) == 0


@given(st.integers(64, 128), st.integers(2, 8))
def test_garbage_that_is_collected_is_no_growth(count, period):
    assert amounts.growth([10**6 * (turn % period) for turn in range(count)]) == 0


@given(st.integers(30, 128), st.data())
def test_one_slow_turn_is_no_drift(count, data):
    spike = data.draw(st.integers(1, count - 1))
    seconds = tuple(turn + 100.0 * (turn >= spike) for turn in range(count))
    found = amounts.step(Course("", tuple(range(count)), seconds))
    assert found.late == found.early == 1
