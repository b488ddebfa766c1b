import pytest

from perfrepro.reading.nearest_releases import Pair, pairs
from perfrepro.reading.regression import Regression, regression


@pytest.mark.parametrize(
    ("title", "told", "good", "bad"),
    [
        ("Slowdown from 0.7.0 to 0.7.1", "Also seen with 0.7.2.", "0.7.0", "0.7.1"),
        (
            "Slow",
            "It takes 0.3 s on JAX 0.7.0 and 10.5 s on 0.7.1, with Python 3.11.4.",
            "0.7.0",
            "0.7.1",
        ),
        ("jax 0.4 vs 0.5", "0.4 is slow, but jax 0.5 is fast", "0.5", "0.4"),
        ("jax 0.7.0 is slower than 0.7.1", "", "0.7.1", "0.7.0"),
        ("Slow", "Going from jax 0.7.1 to jax 0.7.0 made it slower.", "0.7.1", "0.7.0"),
        (
            "Slow",
            "| jax | time |\n|-|-|\n| 0.5.0 | 1.0 s |\n| 0.6.0 | 1.1 s |\n| 0.6.1 | 7 s |",
            "0.5.0 0.6.0",
            "0.6.1",
        ),
        ("Slow", "jax 0.4.1:\nstep 0.0100\n\njax 0.4.2:\nstep 0.0900", "0.4.1", "0.4.2"),
        (
            "Slow",
            "After upgrading to 0.6.0 it is slow. It does not happen with 0.5.3.",
            "0.5.3",
            "0.6.0",
        ),
        (
            "Slow",
            "3 s (mean ± std. dev. of 7 runs, 1 loop each) <- 0.6.0\n1 s <- 0.5.0",
            "0.5.0",
            "0.6.0",
        ),
        ("Slow with jax>=0.6.0", "I have 0.5.0 too.", "0.5.0", "0.6.0"),
        ("Regression in jax 0.6.1", "", "", "0.6.1"),
        ("scan got slower", "before  : 0.6.0\nafter   : 0.5.0", "0.6.0", "0.5.0"),
        ("scan got slower", "- Now: jax 0.5.0\n- Previous version: jax 0.6.0", "0.6.0", "0.5.0"),
        ("Slower than 0.5.0", "It blocks v0.6.0.\njax: 0.6.0.dev1", "0.5.0", "0.6.0.dev1"),
        (
            "scan is slower than in 0.5.0",
            "jax       : 0.6.0.dev1\noil       : 0.9.1\nfuel      0.8.2",
            "0.5.0",
            "0.6.0.dev1",
        ),
        ("Regression in jax 0.6.1", "I have 0.6.1rc1, and had 0.5.0.", "0.5.0", "0.6.1"),
    ],
)
def test_good_and_bad_versions_are_read(title, told, good, bad):
    sides = (tuple(side.split()) for side in (good, bad))
    assert regression(title, told, ["jax"]) == Regression("jax", *sides)


@pytest.mark.parametrize(
    "told",
    [
        "On torch 2.7.0 it is 2.5 times slower, with numpy 1.26.4.",
        "It is slow.\ntorch: 1.6.0\npython: 3.8.3\nscipy: 1.5.0",
        "I tested 1.13.1 and 2.0.0.",
        "It is slow on both 1.13.1 and 2.0.0.",
    ],
)
def test_other_numbers_make_no_regression(told):
    assert regression("sum is slow", told, ["torch"]) is None


@pytest.mark.parametrize(
    "labels",
    [("before", "after"), ("Old", "New"), ("good", "bad"), ("working_version", "broken_version")],
)
@pytest.mark.parametrize("row", ["{}: {}", "{:<18}: {}", "{:<18}{}"])
def test_aligned_sides_are_not_taken_for_packages(labels, row):
    rows = zip((*labels, "scipy"), ("1.26.4", "2.0.0", "1.13.0"), strict=True)
    told = "\n".join(row.format(*one) for one in rows)
    found = regression("sort got slower", told, ["numpy"])
    assert found == Regression("numpy", ("1.26.4",), ("2.0.0",))


def test_versions_belong_to_the_library_that_is_spoken_of():
    told = "With motor, 1.3.0 is much slower than 1.2.0."
    found = regression("Regression in spin", told, ["numpy", "motor", "oil"])
    assert found == Regression("motor", ("1.2.0",), ("1.3.0",))


def test_the_nearest_releases_come_first_and_a_lost_one_gives_way(index):
    for version in ("1.0", "1.1", "1.3", "1.4"):
        index.add("motor", version)
    assert next(pairs(Regression("motor", ("1.0", "1.1"), ("1.3", "1.4")), False)) == Pair(
        "1.1", "1.3"
    )
    assert list(pairs(Regression("motor", ("1.2",), ("1.3",)), False))[-1] == Pair(
        "1.1", "1.3", "1.2"
    )
    assert next(pairs(Regression("motor", (), ("1.4",)), False)) == Pair("1.3", "1.4")
