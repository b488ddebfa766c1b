import pytest

from perfrepro.judge.stopwatches.speed_words import contrasts, lean


@pytest.mark.parametrize(
    ("sentence", "sign"),
    [
        ("split is 4x slower than regex", 1),
        ("regex outperforms split", 1),
        ("Compared to regex, split is slow", 1),
        ("split is not as fast as regex", 1),
        ("split is not faster than regex", 1),
        ("regex takes half the time of split", 1),
        ("Switching from regex to split made my job slower", 1),
        ("split should be faster than regex, but it is not", 1),
        ("split used to be faster than regex", 1),
        ("I expected regex to be slower than split", 1),
        ("I don't expect split to be 100x slower than regex", 1),
        ("I don't understand why split is slower than regex", 1),
        ("split is slower than expected", 1),
        ("Using regex fixed the slowness", 1),
        ("split is slow, regex fixes it", 1),
        ("split is slow here (regex 2.2.6)", 1),
        ("With regex 2.2, split is slow", 1),
        ("It is slower in split 1.2 than in regex 2.2", 1),
        ("As expected, regex is slower than split", -1),
        ("regex is not slower than split", 0),
        ("regex is no longer slower than split", 0),
        ("The docs say that regex is slower than split", 0),
    ],
)
def test_a_sentence_calls_the_right_side_slow_or_none(sentence, sign):
    found = lean(contrasts(sentence, 1), {"split": 1}, {"regex": 1})
    assert (found > 0) - (found < 0) == sign
