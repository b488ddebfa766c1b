"""A round's seed, and whether the code drew so few numbers under it that one may set its time."""

from __future__ import annotations

import os
import random
import sys
from types import ModuleType
from typing import Any, Callable, Tuple

_State = Tuple[int, ...]  # a Mersenne Twister's table, and its place in that
_TABLE_BITS = 624 * 32
# Its one draw for each layer seeds a generator, whose many draws average out.
KERAS_SEEDS = "keras.src.random.seed_generator", "make_default_seed"


def seed_numpy(module: ModuleType, seed: int) -> None:
    """Its global generator, and those that are made without a seed, as by `default_rng()`."""
    module.seed(seed)
    if maker := getattr(module, "bit_generator", None):
        entropy = random.Random(seed)
        maker.randbits = entropy.getrandbits
        os.register_at_fork(after_in_child=entropy.seed)  # workers must not all draw alike


def _states() -> dict[str, _State]:
    states = {"random": random.getstate()[1]}
    try:
        _, table, place, *_ = sys.modules["numpy.random"].get_state()
        return {**states, "numpy": (*table.tolist(), int(place))}
    except Exception:  # it is not loaded, or the code has replaced or mocked it
        return states


def _is_near(start: _State, state: _State) -> bool:
    """Within the same table or the next."""
    ahead = random.Random()
    ahead.setstate((random.Random.VERSION, start, None))
    ahead.getrandbits(_TABLE_BITS)
    return state[:-1] in (start[:-1], ahead.getstate()[1][:-1])


class Draws:
    """What libraries draw while they are imported chooses no work, so it does not count."""

    def __init__(self) -> None:
        self._starts = _states()
        self._drawn: set[str] = set()

    def _changed(self) -> dict[str, _State]:
        return {name: one for name, one in _states().items() if one != self._starts.get(name, one)}

    def around_import(self, is_over: bool) -> None:
        if is_over:
            self._starts.update((n, one) for n, one in _states().items() if n not in self._drawn)
        else:
            self._drawn = set(self._changed())

    def leave_out(self, draw: Callable[[], Any]) -> Any:
        """One from `random`. This may be on the clock, so it looks at no other generator."""
        is_untouched = random.getstate()[1] == self._starts["random"]
        drawn = draw()
        if is_untouched:
            self._starts["random"] = random.getstate()[1]
        return drawn

    def are_few(self) -> bool:
        return any(_is_near(self._starts[name], state) for name, state in self._changed().items())
