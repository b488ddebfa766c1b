"""Who runs when, among the processes of a round that are in memory together.

A machine's speed wanders within seconds. Calls that alternate meet the same speed, where whole
processes that follow each other do not.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from perfrepro.host.load import LoadWatch
from perfrepro.record.child import Child, advance


@dataclass
class Slot:
    child: Child
    calls: int
    crowded: bool  # no claim uses its start or first call, so those may run beside others'
    busy: float = 0.0  # the largest share of the cores that others took during its timed parts


def run_group(slots: Sequence[Slot], cores: Sequence[int]) -> None:
    """Each process runs to its first pause. Then the one that is furthest behind runs, alone."""

    def alive() -> list[Slot]:
        return [slot for slot in slots if slot.child.session and not slot.child.ended]

    @contextmanager
    def watched(timed: Sequence[Slot]) -> Iterator[None]:
        watch = LoadWatch(cores, {slot.child.session for slot in alive()})
        yield
        busy = watch.share({slot.child.session for slot in alive()})
        for slot in timed:
            slot.busy = max(slot.busy, busy)

    for slot in slots:
        if not slot.crowded:
            with watched([slot]):
                advance([slot.child])
    advance([slot.child for slot in slots if slot.crowded], at_once=len(cores))
    if alive():
        with watched(alive()):
            while left := alive():
                advance([min(left, key=lambda slot: slot.child.calls / slot.calls).child])
