"""The order of a round's cells, and the seed of their random generators."""

import secrets
from collections.abc import Collection, Iterable

from perfrepro.model.sample import Round
from perfrepro.stored import digest


def new_seed() -> int:
    return secrets.randbelow(10**9)


def in_order(names: Iterable[str], seed: int, number: int) -> list[str]:
    """Random in an even round, and reversed in the next. So of any two, each is first in turn."""
    return sorted(names, key=lambda name: digest(seed, number // 2, name), reverse=bool(number % 2))


def random_seed(names: Collection[str], rounds: Iterable[Round]) -> int:
    """The first that none of these cells has had, counting from 0."""
    had = (taken[name].random_seed for taken in rounds for name in names if name in taken)
    return max(had, default=-1) + 1
