"""Whether two scripts print the same results, round by round.

A value is set aside only if it came out otherwise in a repeat, whose clocks race where that is
safe, or if its side was passed it. Any other difference rules out a match.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from perfrepro.judge.outputs import digits
from perfrepro.judge.outputs.equivalence import (
    MOST_REPEATS,
    TOLERANCES,
    Equivalence,
    not_comparable,
    unchecked,
    worst,
)
from perfrepro.judge.outputs.given import Given, phrases_in, plain
from perfrepro.judge.outputs.values import WORDS, Value, Values, values_of
from perfrepro.judge.outputs.variation import Seen, Variation
from perfrepro.judge.outputs.written import unlike_file, varying_files
from perfrepro.judge.streams import shown
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import outputs
from perfrepro.model.reasons.outputs import Doubt, Obstacle
from perfrepro.model.sample import Sample

_MOST_ROUNDS = 30  # that are compared
_HEADER_DIGITS, _HEADER_WHOLE_DIGITS = 3, 5  # a longer number was computed, however early
_TINY = 1e-5  # a single number below this may be what float32 leaves of a zero
_FAR_APART = 10  # times the range over which either side's value varies
_RACED = 3  # a value that changes by this factor in a repeat has followed its clocks
_VERSION = re.compile(r"\d+(?:\.\d+){2}")


@dataclass(frozen=True)
class Side:
    samples: Sequence[Sample]  # one for each round
    repeats: Sequence[Sample] = ()  # each has the `round` that it repeats
    given: Given = field(default_factory=Given)
    raced: bool = False  # the clocks of its repeats did


def _printed(sample: Sample) -> Values:
    return values_of(shown(sample))


class _Known:
    """What has been seen of one side."""

    def __init__(self, side: Side, limit: float) -> None:
        self.given, self._raced = side.given, side.raced
        first = {sample.round: sample for sample in side.samples}
        twice = [(first[s.round], s) for s in side.repeats if s.status == "ok" and s.round in first]
        self.repeated = {sample.round for sample, _ in twice}
        runs = [*side.samples[:_MOST_ROUNDS], *(again for _, again in twice)]
        self.variation = Variation(list(map(_printed, runs)))
        self.varying_files: set[str] = set()
        for sample, again in twice:
            self.variation.learn(_printed(sample), _printed(again), limit)
            self.varying_files |= varying_files(sample, again)
        self.reads_clock = any(sample.clock or sample.paced for sample in runs)
        self._wall = max(sample.wall for sample in runs)

    def may_be_timing(self, value: Value) -> bool:
        """A number that its process could have measured, perhaps by a clock that cannot race."""
        if value.unit is None:
            return False
        return value.unit.kind == "rate" or float(value.text) * value.unit.scale <= self._wall

    def may_be_cost(self, value: Value) -> bool:
        """Of time or memory, in which equal work may differ. No repeat need change it."""
        if value.kind != "number":
            return False
        unseen = self.reads_clock and not self._raced and 0 <= float(value.text) <= self._wall
        return unseen or value.is_bytes or self.may_be_timing(value)

    def is_timing(self, seen: Seen) -> bool:
        """Of a number that varies."""
        low, high = min(seen.others, default=0), max(seen.others, default=0)
        fits = high > _RACED * low if self._raced else high <= self._wall
        return bool(seen.value.unit) or (self.reads_clock and low >= 0 and fits)

    def states(self, value: Value) -> bool:
        return plain(value.text) in self.given.constants or plain(value.text) in self.given.passed

    def owns(self, value: Value) -> bool:
        return not value.listed and plain(value.text) in self.given.own

    def is_own_wording(self, value: Value, has_title: bool) -> bool:
        is_caption = value.is_caption or (value.in_first_line and has_title)
        return is_caption and value.text.lower() in self.given.wording

    def proves_nothing(self, value: Value) -> bool:
        """That the other side prints it too."""
        if value.kind not in ("number", "exact") or value.counts or value.warns:
            return True
        is_cost = value.is_bytes or self.may_be_timing(value)
        return _is_header(value) or self.states(value) or is_cost


def _is_header(value: Value) -> bool:
    most = _HEADER_WHOLE_DIGITS if value.is_whole else _HEADER_DIGITS
    return value.early and value.digits <= most and (value.is_whole or not value.listed)


def _values(some: Sequence[Seen]) -> list[Value]:
    return [seen.value for seen in some]


def _in_order(some: Sequence[Seen]) -> list[Seen]:
    return list(map(Seen, digits.in_order([seen.value for seen in some if not seen.varies])))


def _reduced(some: Sequence[Seen]) -> list[Seen]:
    """What does not depend on how often it is printed: which words, or the last value."""
    if some and some[0].value.label == WORDS:
        return list({seen.value.text: seen for seen in some if not seen.varies}.values())
    return list(some[-1:])


def _are_far_apart(a: Seen, b: Seen) -> bool:
    ours, theirs = (seen.others or (float(seen.value.text),) for seen in (a, b))
    gap = max(min(ours) - max(theirs), min(theirs) - max(ours))
    return gap > _FAR_APART * max(max(ours) - min(ours), max(theirs) - min(theirs))


def _is_reordered(ours: list[Value], theirs: list[Value], limit: float) -> bool:
    """Of lines under one label, which several workers may have printed."""
    both = ours + theirs
    if any(one.listed or one.label == WORDS or one.label != both[0].label for one in both):
        return False
    return digits.are_equal(digits.in_order(ours), digits.in_order(theirs), limit)


def _has_same_lines(ours: Sample, theirs: Sample) -> bool:
    """In another order. The rows of an array do not count, since their order is its value."""
    a, b = ([line.text for one in shown(side) for line in one.lines] for side in (ours, theirs))
    moved = [one for one, other in zip(a, b, strict=False) if one != other]
    is_array = any(one.lstrip().startswith("[") and one.endswith(("]", "],")) for one in moved)
    return bool(moved) and not is_array and sorted(a) == sorted(b)


def _layout(some: Sequence[Seen]) -> list[list[tuple[str, bool, bool]]]:
    groups = groupby(_values(some), key=lambda value: value.label)
    return [[(one.kind, one.is_whole, one.listed) for one in group] for _, group in groups]


def _is_cut(ours: Sample, theirs: Sample) -> bool:
    """Whether a difference can hide in what a flood of output left out."""
    for index, (a, b) in enumerate(((ours.stdout, theirs.stdout), (ours.stderr, theirs.stderr))):
        if a and b and (a.left_out or b.left_out) and a.checksum != b.checksum:
            lines = shown(ours if a.left_out else theirs)[index].lines
            if index == 0 or not all(line.redrawn or line.warns for line in lines):
                return True
    return False


class _Round:
    def __init__(self, ours: _Known, theirs: _Known, limit: float, stated: bool) -> None:
        self._ours, self._theirs, self._limit, self._stated = ours, theirs, limit, stated
        self.equal: list[Equivalence] = []  # results that agree
        self.has_meter = ours.given.has_meter or theirs.given.has_meter
        self.agrees_early = False  # on a value that is printed before the work
        self.unequal: list[Equivalence] = []
        self.headers: list[Equivalence] = []  # that differ; they decide only if nothing else does
        self.doubts: list[Equivalence] = []  # that no repeat could clear up
        self.varies = False  # a number does that is no timing

    def _aligned(self, ours: Values, theirs: Values) -> Iterator[tuple[list[Seen], list[Seen]]]:
        """By label, and what is left, such as `loop: 45` and `sum: 45`, in the order printed."""
        first, second = self._ours.variation, self._theirs.variation
        left: tuple[list[Seen], list[Seen]] = [], []
        # A side may work too briefly to show that its first line came before the work.
        has_title = any(word.early for some in (ours, theirs) for word in some.get(WORDS, [])[:1])
        for label in ours | theirs:
            a, b = first.marked(ours.get(label, [])), second.marked(theirs.get(label, []))
            a = [seen for seen in a if not self._ours.is_own_wording(seen.value, has_title)]
            b = [seen for seen in b if not self._theirs.is_own_wording(seen.value, has_title)]
            if label in first.ragged or label in second.ragged:
                a, b = _reduced(a), _reduced(b)
            if label in first.unordered or label in second.unordered:
                a, b = _in_order(a), _in_order(b)
            if label == WORDS or (a and b):
                yield a, b
            else:
                left[0].extend(seen for seen in a if not seen.value.warns)
                left[1].extend(seen for seen in b if not seen.value.warns)
        yield left

    def _otherwise(self, a: Value | None, b: Value | None, doubt: Doubt | None = None) -> Reason:
        """Only words of the scripts are quoted: any other may be a piece of a secret."""
        known = self._ours.given.vocabulary | self._theirs.given.vocabulary
        if any(one and one.kind == "word" and one.text.lower() not in known for one in (a, b)):
            return outputs.NotComparable(Obstacle.OTHER_WORDS)
        ours, theirs = (one.text + one.suffix if one else "" for one in (a, b))
        label = a.label.strip() if a and b and a.label == b.label else ""
        label = label if known >= {*label.split()} else ""
        return outputs.PrintedOtherwise(ours, theirs, label, doubt)

    def _compare_warnings(self, ours: Sample, theirs: Sample) -> None:
        """One in the scripts' own words is a line like any other: it may tell of skipped work."""
        own = self._ours.given.phrases | self._theirs.given.phrases
        known = self._ours.given.vocabulary | self._theirs.given.vocabulary
        a, b = (
            [line.text for one in shown(side) for line in one.lines if line.level == "W"]
            for side in (ours, theirs)
        )
        for here, there in ((a, b), (b, a)):
            lacking = own.difference(*map(phrases_in, there))
            if text := next((text for text in here if phrases_in(text) & lacking), None):
                quoted = outputs.PrintedOtherwise(*((text, "") if here is a else ("", text)))
                is_fixed = known >= set(re.findall(r"[^\W_]+", text.lower()))
                other_words = outputs.NotComparable(Obstacle.OTHER_WORDS)
                self.doubts.append(unchecked(quoted if is_fixed else other_words))

    def _was_passed(self, a: Value, b: Value) -> bool:
        """Each side prints what it was passed, or one prints the default that its script holds."""
        ours, theirs = self._ours, self._theirs
        if a.listed or b.listed:  # among many elements, some equal an argument by chance
            return False
        if (ours.owns(a) and theirs.states(b)) or (theirs.owns(b) and ours.states(a)):
            return True
        if {a.text, b.text} == {"true", "false"}:  # under the name of a flag
            return a.label.rpartition(" ")[2] in ours.given.own | theirs.given.own
        are_versions = bool(_VERSION.match(a.text) and _VERSION.match(b.text))
        return are_versions and ours.given.environment != theirs.given.environment

    def _doubt(self, a: Value, b: Value) -> Doubt | None:
        ours, theirs = self._ours, self._theirs
        if ours.states(a) and theirs.states(b) and not a.listed:
            return Doubt.CONSTANTS
        is_metered = self.has_meter and a.kind == b.kind == "number"
        return Doubt.COST if is_metered or (ours.may_be_cost(a) and theirs.may_be_cost(b)) else None

    def _differ(self, a: Value, b: Value, error: float, is_guess: bool) -> None:
        are_numbers = a.kind == b.kind == "number"
        doubt = self._doubt(a, b) or (Doubt.LAYOUT if is_guess else None)
        if "word" in (a.kind, b.kind):
            self.unequal.append(unchecked(self._otherwise(a, b)))
        elif doubt or a.suffix != b.suffix:
            self.unequal.append(unchecked(self._otherwise(a, b, doubt)))
        elif are_numbers and not a.listed and all(abs(float(v.text)) < _TINY for v in (a, b)):
            self.unequal.append(not_comparable(Obstacle.ROUNDED_ZERO))
        elif "elided" not in (a.kind, b.kind):
            found = Equivalence("differ", error, self._limit, self._otherwise(a, b))
            (self.headers if _is_header(a) or _is_header(b) else self.unequal).append(found)

    def _vary(self, a: Seen, b: Seen) -> None:
        """A result that wavers in its last digits is still another than one far from it."""
        sides = ((self._ours, a), (self._theirs, b))
        if not a.value.kind == b.value.kind == "number":
            return
        if any(known.is_timing(seen) for known, seen in sides if seen.varies):
            return
        self.varies = True
        if _are_far_apart(a, b):
            is_cost = self._doubt(a.value, b.value) is Doubt.COST
            doubt = Doubt.COST if is_cost else Doubt.UNSEEDED
            self.unequal.append(unchecked(self._otherwise(a.value, b.value, doubt)))

    def _pairs(self, ours: list[Seen], theirs: list[Seen], is_guess: bool = False) -> None:
        """`is_guess` if nothing but their order says which values belong together."""
        steady = []
        for a, b in zip(ours, theirs, strict=True):
            if a.varies or b.varies:
                self._vary(a, b)
            elif a.value.text == b.value.text or not self._was_passed(a.value, b.value):
                steady.append((a.value, b.value))
        x, y = [a for a, _ in steady], [b for _, b in steady]
        errors = digits.errors(x, y, self._limit, self._stated)
        if max(errors, default=0) > self._limit and _is_reordered(x, y, self._limit):
            self.unequal.append(not_comparable(Obstacle.OTHER_ORDER))
            return
        for one, other, error in zip(x, y, errors, strict=True):
            if error > self._limit:
                self._differ(one, other, error, is_guess)
            elif one.kind == "number" and one.text.lstrip("-") == "nan":
                self.doubts.append(not_comparable(Obstacle.NAN))
            elif not (self._ours.proves_nothing(one) or self._theirs.proves_nothing(other)):
                if one.early or other.early:
                    self.agrees_early = True
                else:
                    self.equal.append(Equivalence("match", error, self._limit))

    def _unequal_in_number(self, ours: list[Value], theirs: list[Value]) -> None:
        if not (ours and theirs) or ours[0].label == WORDS:
            longer, shorter = (ours, theirs) if len(ours) > len(theirs) else (theirs, ours)
            texts = {value.text for value in shorter}
            extra = next((value for value in longer if value.text not in texts), longer[-1])
            sides = (extra, None) if longer is ours else (None, extra)
            self.unequal.append(unchecked(self._otherwise(*sides)))
            return
        sizes = outputs.SizesDiffer(len(ours), len(theirs), printed=True)
        are_arrays = all(value.listed for value in (*ours, *theirs))
        self.unequal.append(Equivalence("differ" if are_arrays else "unchecked", reason=sizes))
        # One series, logged more or less often, would share a value.
        ends = [(a[end], b) for a, b in ((ours, theirs), (theirs, ours)) for end in (0, -1)]
        shares = any(digits.are_equal([a], [b], self._limit) for a, some in ends for b in some)
        if ours[-1].label == theirs[-1].label and not (shares or are_arrays or ours[-1].is_whole):
            self._pairs([Seen(ours[-1])], [Seen(theirs[-1])])

    def _add(self, ours: list[Seen], theirs: list[Seen]) -> None:
        is_elided = any(seen.value.kind == "elided" for seen in (*ours, *theirs))
        if is_elided:
            self.doubts.append(not_comparable(Obstacle.ELIDED))
        labels = [[seen.value.label for seen in some] for some in (ours, theirs)]
        here, there = ([seen.varies for seen in some] for some in (ours, theirs))
        if here != there and sum(here) == sum(there):  # timings stand in other places
            ours, theirs = ([seen for seen in some if not seen.varies] for some in (ours, theirs))
        if len(ours) != len(theirs):
            ours, theirs = (
                [seen for seen in some if not (seen.varies or known.owns(seen.value))]
                for known, some in ((self._ours, ours), (self._theirs, theirs))
            )
        if len(ours) == len(theirs):
            is_by_order = labels[0] != labels[1] or len(ours) != len(here)
            self._pairs(ours, theirs, is_by_order and _layout(ours) != _layout(theirs))
        elif not is_elided:
            self._unequal_in_number(_values(ours), _values(theirs))

    def compare(self, ours: Sample, theirs: Sample) -> None:
        if is_cut := _is_cut(ours, theirs):
            self.doubts.append(not_comparable(Obstacle.MORE_THAN_KEPT))
        for a, b in self._aligned(_printed(ours), _printed(theirs)):
            if not is_cut:
                self._add(a, b)
            elif a and b:  # the kept ends may hold other stretches of one series
                self._pairs([a[0], a[-1]], [b[0], b[-1]])
        if (self.unequal or self.headers) and _has_same_lines(ours, theirs):
            self.unequal, self.headers = [not_comparable(Obstacle.OTHER_ORDER)], []
        self._compare_warnings(ours, theirs)
        varying = self._ours.varying_files | self._theirs.varying_files
        if name := unlike_file(ours, theirs, varying):
            self.unequal.append(unchecked(outputs.WrittenOtherwise(name)))


def _verdict(rounds: Sequence[_Round]) -> Equivalence:
    equal = [one for taken in rounds for one in taken.equal]
    found = [one for taken in rounds for one in (*taken.unequal, *taken.doubts)]
    only_early = sum(taken.agrees_early and not taken.equal for taken in rounds)
    agrees = equal or only_early
    for header in (one for taken in rounds for one in taken.headers):
        found.append(Equivalence("unchecked", reason=header.reason) if agrees else header)
    varies = any(taken.varies for taken in rounds)
    if found:
        # A profiler sorts its table by cost, which shifts its words too.
        is_shifted = not_comparable(Obstacle.OTHER_WORDS) in found
        if is_shifted and rounds[0].has_meter:
            found.insert(0, not_comparable(Obstacle.BESIDE_COSTS))
        return worst(found)
    # By most rounds, since on a busy machine an early line may be read late.
    if only_early > sum(bool(taken.equal) for taken in rounds):
        return not_comparable(Obstacle.BEFORE_THE_WORK)
    if not equal:
        return not_comparable(Obstacle.VARIES if varies else Obstacle.NOTHING_PRINTED)
    return replace(worst(equal), reason=outputs.VaryingValuesSetAside() if varies else None)


def compare(ours: Side, theirs: Side, tf32: bool, tolerance: float | None) -> Equivalence:
    limit = tolerance or TOLERANCES["tf32" if tf32 else "float32"]
    sides = _Known(ours, limit), _Known(theirs, limit)
    pairs = list(zip(ours.samples, theirs.samples, strict=True))[:_MOST_ROUNDS]
    have_values = [any(_printed(s).keys() - {WORDS} for s in one.samples) for one in (ours, theirs)]
    rounds = {}
    for a, b in pairs:
        rounds[a.round] = _Round(*sides, limit, bool(tolerance))
        rounds[a.round].compare(a, b)
    if not all(have_values):  # no repeat could then show a match, or another result
        return _verdict(list(rounds.values()))
    repeated = sides[0].repeated & sides[1].repeated
    unlike = [name for name, taken in rounds.items() if taken.unequal or taken.headers]
    if unlike and not repeated.intersection(unlike):
        is_last = len(repeated) >= MOST_REPEATS
        found = not_comparable(Obstacle.VARIES if is_last else Obstacle.NOT_REPEATED)
        return found if is_last else replace(found, repeat=unlike[0])
    # A difference counts only where a repeat has shown that it lasts.
    found = _verdict([rounds[name] for name in rounds if name in repeated or name not in unlike])
    if found.outputs == "match" and not repeated and any(side.reads_clock for side in sides):
        return replace(not_comparable(Obstacle.NOT_REPEATED), repeat=pairs[0][0].round)
    return found
