"""Who runs when, among the processes of a round that are in memory together.

A machine's speed wanders within seconds. Slices that alternate meet the same speed, where whole
processes that follow each other do not.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle

from perfrepro.engine.child import Child, advance, let_run
from perfrepro.engine.host.load import LoadWatch

_SLICE_SECONDS, _SHORTEST_SLICE = 0.02, 0.005
_SLICES = 8  # that the longest script gets at least, if it can
_GLANCE_SECONDS = 0.002  # a script that leaves its imports runs so long beside another, at most
_OVERDUE, _OVERDUE_SECONDS = 2, 1.0  # times its usual time, and more
_STARTING_SECONDS = 0.005  # of work, before which imports are a script's leading ones


@dataclass(eq=False)
class Slot:
    child: Child
    length: float  # a workload's calls, or the seconds that a script usually takes
    crowded: bool  # no claim uses its start, so that may run beside others'
    usual: float = math.inf  # the seconds that a script's process takes, imports included
    busy: float = 0.0  # the largest share of the cores that others took during its timed parts


def _alive(slots: Sequence[Slot]) -> list[Slot]:
    return [slot for slot in slots if slot.child.session and not slot.child.ended]


@contextmanager
def _watched(timed: Sequence[Slot], slots: Sequence[Slot], cores: Sequence[int]) -> Iterator[None]:
    watch = LoadWatch(cores, {slot.child.session for slot in _alive(slots)})
    yield
    busy = watch.share({slot.child.session for slot in _alive(slots)})
    for slot in timed:
        slot.busy = max(slot.busy, busy)


def run_calls(slots: Sequence[Slot], cores: Sequence[int]) -> None:
    """Each process runs to its first pause. Then the one that is furthest behind runs, alone."""
    for slot in slots:
        if not slot.crowded:
            with _watched([slot], slots, cores):
                advance([slot.child])
    advance([slot.child for slot in slots if slot.crowded], at_once=len(cores))
    if _alive(slots):
        with _watched(_alive(slots), slots, cores):
            while left := _alive(slots):
                advance([min(left, key=lambda slot: slot.child.calls / slot.length).child])


def _due(left: Sequence[Slot], cores: int) -> list[Slot]:
    """Imports are on no clock, so they go first, and work meets work."""
    states = {slot: slot.child.state() for slot in left}
    starting = [
        slot
        for slot, (worked, importing) in states.items()
        if slot.crowded and importing and worked < _STARTING_SECONDS
    ]
    if starting or all(worked == math.inf for worked, _ in states.values()):
        return (starting or list(left))[:cores]
    return [min(left, key=lambda s: -1 if states[s][1] else states[s][0] / s.length)]


def run_scripts(slots: Sequence[Slot], cores: Sequence[int]) -> None:
    """The one that is furthest behind runs for a slice, so that all end at about the same time."""
    running: list[Slot] = []
    in_turn = cycle(slots)
    length = min(max(max(s.length for s in slots) / _SLICES, _SHORTEST_SLICE), _SLICE_SECONDS)
    with _watched(slots, slots, cores):
        while left := [slot for slot in slots if not slot.child.ended]:
            due = _due(left, len(cores))
            # It may be waiting for what a frozen one holds, so all get their slice in turn.
            if any(slot.child.ran > _OVERDUE * slot.usual + _OVERDUE_SECONDS for slot in left):
                due = [next(slot for slot in in_turn if slot in left)]
            for slot in running:
                if slot in left and slot not in due:
                    slot.child.freeze()
            for slot in due:
                if slot not in running:
                    slot.child.resume()
            running = due
            let_run([s.child for s in due], length if len(due) == 1 else _GLANCE_SECONDS)
