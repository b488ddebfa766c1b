"""Whether two scripts print the same results."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from perfrepro.judge.outputs import arrays
from perfrepro.judge.outputs.equivalence import TOLERANCES, Equivalence, unchecked, worst
from perfrepro.judge.outputs.labels import DEVIATION
from perfrepro.judge.outputs.values import Value, values_of
from perfrepro.judge.outputs.written import unlike_file
from perfrepro.judge.readings import total
from perfrepro.judge.streams import shown
from perfrepro.model.sample import Sample

_ENOUGH_DIGITS = 3  # to tell rounding from another value
_NO_CLOCK_REPEATS = 5  # significant digits; a "time" that keeps so many is a result
_CHANGING = "a result changes from run to run; seed what is random"


def _rounding(a: Value, b: Value) -> float:
    """The largest difference that printing alone explains."""
    if a.is_whole or b.is_whole or not math.isfinite(float(a.text) - float(b.text)):
        return 0.0
    places = [int(Decimal(one.text).as_tuple().exponent) for one in (a, b)]
    coarser, unit = (a, b)[places[1] > places[0]], 10.0 ** min(max(places), 300)
    if places[0] != places[1] and coarser.digits >= _ENOUGH_DIGITS:
        return unit / 2 * 1.001
    return unit * 1.001 if coarser.digits > _ENOUGH_DIGITS else 0.0


def _errors(
    ours: Sequence[Value], theirs: Sequence[Value], limit: float, stated: bool
) -> list[float]:
    """Each on its own scale, and beyond what rounding to the printed digits explains."""
    found = [float(a.text != b.text) for a, b in zip(ours, theirs, strict=True)]
    numbers = [i for i, a in enumerate(ours) if a.kind == theirs[i].kind == "number"]
    groups = [[i] for i in numbers if not ours[i].listed] + [[i for i in numbers if ours[i].listed]]
    for group in groups:
        x, y = ([float(side[i].text) for i in group] for side in (ours, theirs))
        for i, error in zip(group, arrays.errors(x, y, limit, arrays.FLOAT32_EPSILON), strict=True):
            a, b = ours[i], theirs[i]
            if a.is_whole and b.is_whole and not stated:
                found[i] = max(error, 2 * limit) * (int(a.text) != int(b.text))
            elif not error or abs(float(a.text) - float(b.text)) <= _rounding(a, b):
                found[i] = 0.0
            else:
                found[i] = min(error, 2.0)
    return found


def _looks_timed(values: Sequence[Value], samples: Sequence[Sample], repeats: bool) -> bool:
    """Whether a number without a telling label may be seconds or milliseconds of its run."""
    if any(one.kind != "number" or one.named or one.listed for one in values):
        return False
    pairs = [(float(one.text), sample) for one, sample in zip(values, samples, strict=True)]
    if repeats:  # a rounded time does; then it must be about the whole
        whole = all(0.8 < value / max(total(s), 1e-9) < 1.2 for value, s in pairs)
        return whole and not values[0].is_whole and values[0].digits < _NO_CLOCK_REPEATS
    in_seconds = not values[0].is_whole and all(0 <= value <= s.wall for value, s in pairs)
    return in_seconds or all(0.05 * total(s) <= value / 1e3 <= s.wall for value, s in pairs)


def _is_no_clock(value: Value, sample: Sample) -> bool:
    """Of a "time" that every run prints alike, such as a simulation's mean waiting time."""
    if value.kind != "number":
        return False
    seconds = float(value.text) * value.scale
    too_long = seconds > sample.wall and (value.digits > _ENOUGH_DIGITS or value.scale >= 60)
    return too_long or value.digits >= _NO_CLOCK_REPEATS


@dataclass(frozen=True)
class _Side:
    """What stays the same over its runs, by label."""

    values: dict[str, list[Value]]
    changing: bool  # a result does not
    unordered: frozenset[str]  # labels whose values come in any order, as from several workers


def _in_order(values: Sequence[Value]) -> list[Value]:
    return sorted(values, key=lambda v: (v.kind, float(v.text) if v.kind == "number" else v.text))


def _steady(runs: Sequence[Sequence[Value]], limit: float) -> list[bool]:
    errors = [_errors(runs[0], run, limit, False) for run in runs[1:] if run != runs[0]]
    return [all(found[i] <= limit for found in errors) for i in range(len(runs[0]))]


def _side(samples: Sequence[Sample], limit: float) -> _Side:
    read = [values_of(shown(sample)) for sample in samples]
    kept: dict[str, list[Value]] = {}
    changing, unordered = False, set()
    for label in dict.fromkeys(label for found in read for label in found):
        runs = [found.get(label, []) for found in read]
        if len({len(run) for run in runs}) > 1:
            changing |= any(value.role == "result" for run in runs for value in run)
            continue
        if not all(steady := _steady(runs, limit)):
            ordered = list(map(_in_order, runs))
            if all(_steady(ordered, limit)):
                runs, steady = ordered, [True] * len(steady)
                unordered.add(label)
        for column, stays in zip(zip(*runs, strict=True), steady, strict=True):
            value = next((one for one in column if one.role != "result"), column[0])
            if value.role == "timing":
                repeats = len(column) > 2 and len({one.text for one in column}) == 1
                if not (repeats and _is_no_clock(value, samples[0])):
                    continue
                value = replace(value, role="detail")
            if not stays:
                changing |= value.role == "result" and not _looks_timed(
                    column, samples, repeats=False
                )
            elif not _looks_timed(column, samples, repeats=True):
                kept.setdefault(label, []).append(value)
    return _Side(kept, changing, frozenset(unordered))


def _aligned(ours: _Side, theirs: _Side) -> Iterator[tuple[list[Value], list[Value]]]:
    """By label, and what is left, such as `loop: 45` and `sum: 45`, in the order of printing."""
    for label in (label for label in ours.values if label in theirs.values):
        order = _in_order if label in ours.unordered | theirs.unordered else list
        yield order(ours.values[label]), order(theirs.values[label])
    a, b = (
        [v for label, found in one.values.items() if label not in other.values for v in found]
        for one, other in ((ours, theirs), (theirs, ours))
    )
    for roles in (("result", "detail"), ("result",)):
        left = [
            [v for v in side if v.role in roles and (v.named or v.listed or v.kind != "text")]
            for side in (a, b)
        ]
        if roles == ("result",) or (len(left[0]) == len(left[1]) and _alike(*left)):
            yield left[0], left[1]
            return


def _alike(ours: Sequence[Value], theirs: Sequence[Value]) -> bool:
    """Whether each pair holds a result: one side may print it early, or call it a size."""
    return all("result" in (a.role, b.role) for a, b in zip(ours, theirs, strict=True))


@dataclass
class _Tally:
    limit: float
    stated: bool
    whole: bool  # nothing of the output was left out
    findings: list[Equivalence]
    details: list[Equivalence]  # differences that decide only if no result was compared
    settings: bool = False

    def _differs(self, a: Value, b: Value, error: float) -> None:
        roles = {a.role, b.role}
        numbers = [float(one.text) for one in (a, b) if a.kind == b.kind == "number"]
        if "setting" in roles or (
            numbers and DEVIATION.search(a.label) and max(map(abs, numbers)) <= self.limit
        ):
            self.settings = True
        elif (
            numbers
            and math.isclose(numbers[0] * a.scale, numbers[1] * b.scale, rel_tol=0.01)
            and a.scale != b.scale
        ):
            self.findings.append(unchecked("only one side prints a value in percent"))
        elif "text" in (a.kind, b.kind):
            self.findings.append(unchecked("the sides print different words"))
        elif numbers and arrays.are_noise(*numbers):
            self.findings.append(unchecked(arrays.NOISE))
        elif "elided" not in (a.kind, b.kind):
            reason = f"{a.text[:40]} is printed against {b.text[:40]}"
            found = Equivalence("differ", error, self.limit, reason)
            (self.findings if roles == {"result"} else self.details).append(found)

    def _ends_among(self, ours: list[Value], theirs: list[Value]) -> bool:
        found = (
            _errors([ours[end]], [one], self.limit, self.stated)
            for end in (0, -1)
            for one in theirs
        )
        return any(error <= self.limit for (error,) in found)

    def _unequal_in_number(self, ours: list[Value], theirs: list[Value]) -> None:
        results = [value for value in (*ours, *theirs) if value.role == "result"]
        reason = f"{len(ours)} numbers are printed against {len(theirs)}"
        if ours and theirs and self.whole and all(value.listed for value in (*ours, *theirs)):
            self.findings.append(Equivalence("differ", reason=reason))
        elif any(value.named or not value.is_whole for value in results) or (
            results and ours and theirs
        ):
            self.findings.append(unchecked(reason))
            # One series, logged more or less often, would share a value.
            same_label = ours and theirs and ours[-1].label == theirs[-1].label
            if same_label and not (
                self._ends_among(ours, theirs) or self._ends_among(theirs, ours)
            ):
                self.add(ours[-1:], theirs[-1:])

    def add(self, ours: list[Value], theirs: list[Value]) -> None:
        if any(value.kind == "elided" for value in (*ours, *theirs)):
            self.findings.append(unchecked("the middle of a long array is not printed"))
            if len(ours) != len(theirs):
                return
        if len(ours) != len(theirs):
            self._unequal_in_number(ours, theirs)
            return
        errors = _errors(ours, theirs, self.limit, self.stated)
        for a, b, error in zip(ours, theirs, errors, strict=True):
            if error > self.limit:
                self._differs(a, b, error)
            elif a.role == b.role == "result" and a.kind in ("number", "exact"):
                is_nan = a.text.lstrip("-") == "nan"
                match = Equivalence("match", error, self.limit)
                self.findings.append(unchecked("both sides print NaN") if is_nan else match)

    def verdict(self) -> Equivalence:
        compared = any(one.outputs == "match" for one in self.findings)
        if self.details:
            detail = worst(self.details)
            self.findings.append(unchecked(detail.reason or "") if compared else detail)
        if not self.findings:
            return unchecked("no result is printed, apart from settings, counters and timings")
        found = worst(self.findings)
        remark = (
            "other values differ, which were taken for settings"
            if self.settings and found.outputs == "match"
            else None
        )
        return replace(found, reason=found.reason or remark)


def _is_whole(samples: Sequence[Sample]) -> bool:
    """Whether no result can hide in what a flood of output left out."""
    for index, name in enumerate(("stdout", "stderr")):
        streams = [getattr(sample, name) for sample in samples]
        cut = [sample for sample in samples if getattr(getattr(sample, name), "left_out", 0)]
        if cut and len({stream.checksum for stream in streams}) > 1:
            found = values_of(shown(cut[0])[index : index + 1]).values()
            if index == 0 or any(value.role == "result" for values in found for value in values):
                return False
    return True


def compare(
    ours: Sequence[Sample], theirs: Sequence[Sample], tf32: bool, tolerance: float | None
) -> Equivalence:
    """Each side holds its sample of each round."""
    limit = tolerance or TOLERANCES["tf32" if tf32 else "float32"]
    sides = _side(ours, limit), _side(theirs, limit)
    tally = _Tally(limit, bool(tolerance), _is_whole([*ours, *theirs]), [], [])
    if any(side.changing for side in sides):
        tally.findings.append(unchecked(_CHANGING))
    for a, b in _aligned(*sides):
        if tally.whole:
            tally.add(a, b)
        elif a and b:  # the kept ends may hold other stretches of one series
            tally.add([a[0], a[-1]], [b[0], b[-1]])
    if not tally.whole:
        tally.findings.append(unchecked("more is printed than is kept"))
    if other := unlike_file(ours, theirs):
        tally.findings.append(unchecked(f'the sides do not write "{other}" alike'))
    return tally.verdict()
