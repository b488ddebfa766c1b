"""Where the Python objects were allocated that a loop keeps adding."""

from __future__ import annotations

import collections
import tracemalloc
from typing import Any

from ..origins import OURS, OWN, origin, place

_FRAMES, _MOST_PLACES = 25, 5


def _alive() -> collections.Counter[tuple[str, str]]:
    """Bytes by the user's nearest line, and the line that allocated."""
    found: collections.Counter[tuple[str, str]] = collections.Counter()
    for one in tracemalloc.take_snapshot().statistics("traceback"):
        frames = list(one.traceback)[::-1]
        whose = [origin(frame.filename) for frame in frames]
        if OURS not in whose[: whose.index(OWN) if OWN in whose else None]:
            own = frames[whose.index(OWN) if OWN in whose else 0]
            found[place(own.filename, own.lineno), place(frames[0].filename, frames[0].lineno)] += (
                one.size
            )
    return found


class Allocations:
    """Of one loop. It looks at each doubling of the turns, and compares the last two looks."""

    def __init__(self) -> None:
        self._looks: list[tuple[int, collections.Counter[tuple[str, str]]]] = []

    def at(self, turn: int) -> None:
        if turn == 2 and not tracemalloc.is_tracing():
            tracemalloc.start(_FRAMES)
        if turn >= 4 and turn & (turn - 1) == 0 and tracemalloc.is_tracing():
            self._looks = [*self._looks[-1:], (turn, _alive())]

    def for_each_turn(self) -> list[dict[str, Any]]:
        if len(self._looks) < 2:
            return []
        (first, before), (last, after) = self._looks
        return [
            {"name": own, "within": inner * (inner != own), "amount": size / (last - first)}
            for (own, inner), size in (after - before).most_common(_MOST_PLACES)
        ]
