import random

import numpy as np
import pytest

from perfrepro.probe.draws import drew_few


@pytest.mark.parametrize("generator", [random, np.random])
@pytest.mark.parametrize(("draws", "is_few"), [(0, False), (1, True), (200, True), (5000, False)])
def test_few_draws_are_told_from_none_and_from_many(generator, draws, is_few):
    random.seed(3)
    np.random.seed(3)
    for _ in range(draws):
        generator.random()
    assert drew_few(3) == is_few
    assert not drew_few(4)
