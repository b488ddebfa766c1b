"""Whether imports would give another verdict, on made-up samples."""

import random
from dataclasses import replace

import pytest

from perfrepro.judge.evidence import judge
from perfrepro.judge.outputs.comparison import Context
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.sample import Sample

CELLS = [Cell(side, "e", f"{side}.py", 1, 60, script=True) for side in ("slow", "fast")]
CLAIM = Claim("case", "gap", "slower", "It is slower", "total", *CELLS)


def with_imports(work, imports, claim=CLAIM, noise=0.02, seed=0, first=None):
    draw, rounds = random.Random(seed), []
    for number in range(20):
        taken = {}
        for cell, seconds, loading in zip(CELLS, work, first or imports, strict=True):
            sample = Sample("", cell.name, str(number), "ok", True, 1)
            calls = (seconds * draw.lognormvariate(0, 0.02),)
            loading *= draw.lognormvariate(0, noise)
            taken[cell.name] = replace(sample, calls=calls, imports=loading)
        rounds.append(taken)
        first = None
        if not (found := judge(claim, rounds, {"e": Environment("e")}, Context())).is_open:
            break
    return found.judged.with_imports


@pytest.mark.parametrize(
    ("work", "imports", "side", "ratio"),
    [
        ((0.2, 0.2), (1.0, 0.001), "slow", 6),
        ((0.2, 0.2), (3.0, 2.0), "slow", 1.45),
        ((0.5, 0.1), (0.001, 0.4), "fast", 1),
        ((0.5, 0.1), (0.001, 1.9), "fast", 0.25),
        ((0.1, 0.5), (0.9, 0.001), "slow", 2),
    ],
)
def test_unlike_imports_that_change_the_verdict_are_found(work, imports, side, ratio):
    found = with_imports(work, imports)
    assert (found.side.label, found.ratio) == (side, pytest.approx(ratio, rel=0.1))


@pytest.mark.parametrize(
    ("work", "imports"),
    [
        ((0.05, 0.01), (2.0, 2.0)),  # alike, though they would drown the gap
        ((0.5, 0.1), (1.0, 0.001)),  # they only widen it
        ((2.0, 0.2), (0.001, 0.1)),  # they only narrow it
        ((0.001, 0.001), (0.008, 0.001)),  # next to nothing
    ],
)
def test_ordinary_imports_are_not_mentioned(work, imports):
    assert with_imports(work, imports) is None


@pytest.mark.parametrize("work", [(0.05, 0.01), (0.05, 0.05)])
def test_neither_noise_nor_a_cold_disk_makes_imports_unlike(work):
    assert not any(with_imports(work, (2, 2), noise=0.05, seed=n, first=(9, 2)) for n in range(20))


def test_a_figure_that_never_held_imports_is_left_alone():
    assert with_imports((0.2, 0.2), (1.0, 0.001), replace(CLAIM, metric="first-call")) is None
