"""Which printed values of one side came out otherwise when a round was repeated under its seed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from perfrepro.judge.outputs import digits
from perfrepro.judge.outputs.values import WORDS, Value, Values

_TICK = 0.01  # less than passes between two processes, in seconds


def _has_ticked(a: Value, b: Value) -> bool:
    """A clock's reading is so large that the tolerance would hide its change."""
    return (
        a.kind == b.kind == "number" and not a.listed and abs(float(a.text) - float(b.text)) > _TICK
    )


def _is_shuffled(ours: Sequence[Value], theirs: Sequence[Value], limit: float) -> bool:
    ours, theirs = digits.in_order(ours), digits.in_order(theirs)
    return digits.are_equal(ours, theirs, limit) and not any(map(_has_ticked, ours, theirs))


@dataclass(frozen=True)
class Seen:
    """A value, with what its side's other runs show of it."""

    value: Value
    varies: bool = False
    others: tuple[float, ...] = ()  # the numbers that they print in its place, if it varies


@dataclass
class Variation:
    runs: Sequence[Values]  # all of the side's, under any seed
    places: set[tuple[str, int]] = field(default_factory=set)  # a label, and an index under it
    throughout: set[str] = field(default_factory=set)  # labels all of whose values vary
    unordered: set[str] = field(default_factory=set)  # as from several workers
    ragged: set[str] = field(default_factory=set)  # printed more or less often, as by a clock
    steady_words: set[str] = field(default_factory=set)  # where the words are ragged

    def learn(self, first: Values, again: Values, limit: float) -> None:
        for label, ours in first.items():
            theirs = again.get(label, [])
            if len(ours) != len(theirs):
                self.ragged.add(label)
                if label == WORDS:
                    self.steady_words |= {one.text for one in ours} & {one.text for one in theirs}
                elif not digits.are_equal(ours[-1:], theirs[-1:], limit):
                    self.throughout.add(label)
                continue
            errors = digits.errors(ours, theirs, limit)
            moved = [
                index
                for index, error in enumerate(errors)
                if error > limit or _has_ticked(ours[index], theirs[index])
            ]
            if moved and _is_shuffled(ours, theirs, limit):
                self.unordered.add(label)
            elif len(moved) == len(ours):
                self.throughout.add(label)
            else:
                self.places.update((label, index) for index in moved)

    def _varies(self, value: Value, index: int) -> bool:
        if value.label == WORDS and WORDS in self.ragged:
            return value.text not in self.steady_words
        return value.label in self.throughout or (value.label, index) in self.places

    def _others(self, label: str, index: int) -> tuple[float, ...]:
        column = (one for run in self.runs for one in run.get(label, [])[index : index + 1])
        return tuple(float(one.text) for one in column if one.kind == "number")

    def marked(self, values: Sequence[Value]) -> list[Seen]:
        """`values` are all that one run prints under a label."""
        return [
            Seen(value, True, self._others(value.label, index))
            if self._varies(value, index)
            else Seen(value)
            for index, value in enumerate(values)
        ]
