import random

import numpy as np
import pytest

from perfrepro.probe.draws import Draws

GENERATORS = pytest.mark.parametrize("generator", [random, np.random])


def seeded():
    random.seed(3)
    np.random.seed(3)
    return Draws()


def draw(generator, count):
    for _ in range(count):
        generator.random()


def importing(draws, generator, count):
    draws.around_import(False)
    draw(generator, count)
    draws.around_import(True)


@GENERATORS
@pytest.mark.parametrize("imported", [0, 1, 300, 5000])
@pytest.mark.parametrize(("count", "is_few"), [(0, False), (1, True), (200, True), (5000, False)])
def test_few_draws_are_told_from_none_and_many_whatever_an_import_drew(
    generator, imported, count, is_few
):
    draws = seeded()
    importing(draws, generator, imported)
    draw(generator, count)
    assert draws.are_few() == is_few


@GENERATORS
def test_a_later_import_does_not_hide_a_draw(generator):
    draws = seeded()
    draw(generator, 1)
    importing(draws, generator, 0)
    assert draws.are_few()


@GENERATORS
def test_draws_under_a_seed_of_the_code_are_the_same_in_every_round(generator):
    draws = seeded()
    generator.seed(7)
    importing(draws, generator, 0)
    draw(generator, 1)
    assert not draws.are_few()


def test_a_draw_that_is_left_out_neither_counts_nor_hides_another():
    draws = seeded()
    assert draws.leave_out(random.random) == random.Random(3).random() and not draws.are_few()
    random.random()
    draws.leave_out(random.random)
    assert draws.are_few()
