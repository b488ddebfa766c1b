"""Whether the code drew only a few numbers under its round's seed, so that one may set its time."""

from __future__ import annotations

import random
import sys


def drew_few(seed: int) -> bool:
    """A Mersenne Twister renews its table at the first draw, and again after 624 words."""
    once = random.Random(seed)
    once.random()
    if random.getstate()[1][:-1] == once.getstate()[1][:-1]:
        return True
    numpy = sys.modules.get("numpy.random")
    if numpy is None:
        return False
    try:
        theirs = numpy.RandomState(seed)
        theirs.random_sample()
        return bool(numpy.get_state()[1].tobytes() == theirs.get_state()[1].tobytes())
    except Exception:  # the code may have replaced or mocked the generator
        return False
