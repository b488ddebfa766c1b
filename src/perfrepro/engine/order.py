"""The order of a round's cells."""

import secrets
from collections.abc import Iterable

from perfrepro.stored import digest


def new_seed() -> int:
    return secrets.randbelow(10**9)


def in_order(names: Iterable[str], seed: int, number: int) -> list[str]:
    """Random in an even round, and reversed in the next. So of any two, each is first in turn."""
    return sorted(names, key=lambda name: digest(seed, number // 2, name), reverse=bool(number % 2))
