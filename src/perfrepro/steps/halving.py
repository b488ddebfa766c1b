"""Finds the point of a history at which a script became slow, through the function it is given."""

import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence

from perfrepro.model.bisection import Bisection
from perfrepro.model.judgement import Judgement
from perfrepro.model.reasons.steps import PointHasNoRatio

# Judges "the first point is slower than the second": plainly, or by at least some factor. Calls
# that differ in the last argument, the trial's number, share no samples.
Compare = Callable[[str, str, float | None, int], Judgement]
Range = tuple[str, str]
_WORTH_ASKING = 1.25  # an estimate outside the answer's range, from which it gets a verdict
_MOST_RETURNS = 3  # to steps that a verdict has contradicted


def _is_usable(judged: Judgement) -> bool:
    is_doubted = judged.verdict == "inconclusive" and judged.reason in judged.caveats
    return (
        judged.verdict not in ("failed", "not-run") and judged.ratio is not None and not is_doubted
    )


class _Search:
    def __init__(self, found: Bisection, points: Sequence[str], compare: Compare) -> None:
        self.found, self.points, self._compare = found, points, compare
        self._halfway = math.sqrt(found.claim.ratio or 1)
        self._is_slow = {points[0]: False, points[-1]: True}
        self._trials: Counter[str] = Counter()
        self._verdicts: dict[Range, Judgement] = {(points[0], points[-1]): found.claim}
        self._taken = 0

    def _against_good(self, point: str, factor: float | None) -> Judgement | None:
        judged = self._compare(point, self.points[0], factor, self._trials[point])
        if _is_usable(judged):
            self.found.against_good[point] = judged
            return judged
        self.found.skipped[point] = judged.reason or PointHasNoRatio()
        self.found.against_good.pop(point, None)
        return None

    def _place(self, point: str) -> None:
        """A point is slow if it has more than half of the slowdown, on a log scale."""
        self._is_slow.pop(point, None)
        if judged := self._against_good(point, self._halfway):
            is_slow = (judged.ratio or 1) > self._halfway
            if judged.verdict == "inconclusive":
                other = self._compare(self.points[-1], point, self._halfway, self._trials[point])
                is_slow = {"reproduced": False, "not-reproduced": True}.get(other.verdict, is_slow)
            self._is_slow[point] = is_slow
        self._trials[point] += 1

    def _narrowed(self, ranges: list[Range]) -> Range:
        while True:
            last = next(n for n, point in enumerate(self.points) if self._is_slow.get(point))
            first = max(n for n, point in enumerate(self.points[:last]) if point in self._is_slow)
            ranges.append((self.points[first], self.points[last]))
            # Points that cannot be measured come in runs, so the next is far from all of those.
            tried = [n for n in range(first + 1, last) if self.points[n] in self.found.skipped]
            start, end = max(itertools.pairwise([first, *tried, last]), key=lambda g: g[1] - g[0])
            if end - start < 2:
                return ranges[-1]
            self._place(self.points[(start + end + 1) // 2])

    def verdict(self, pair: Range, again: bool = False) -> Judgement:
        """On samples that no step has used."""
        if again or pair not in self._verdicts:
            self._taken += 1
            self._verdicts[pair] = self._compare(pair[1], pair[0], None, -self._taken)
        return self._verdicts[pair]

    def halve(self) -> list[Range]:
        """Ever narrower ranges. If the last lacks the slowdown, its ends are measured again."""
        ranges: list[Range] = []
        pair = self._narrowed(ranges)
        for _ in range(_MOST_RETURNS):
            judged = self.verdict(pair)
            if judged.verdict == "reproduced" and (judged.ratio or 1) >= self._halfway:
                break
            for point in (one for one in pair if one in self.points[1:-1]):
                self._place(point)
            before, pair = pair, self._narrowed(ranges)
            if pair == before:  # the steps stand, so it is the verdict that is in doubt
                self.verdict(pair, again=True)
                break
        place = self.points.index
        return [
            (a, b) for a, b in ranges if place(a) <= place(pair[0]) and place(pair[1]) <= place(b)
        ]

    def every(self) -> list[Range]:
        """From the first point that is slower than the good one, back to each earlier one."""
        for point in self.points[1:-1]:
            self._against_good(point, None)
        against = self.found.against_good
        usable = [self.points[0], *(one for one in self.points if one in against)]
        for index, point in enumerate(usable[1:], start=1):
            if against[point].verdict == "reproduced":
                return [(good, point) for good in usable[:index]]
        return []

    def answer(self, ranges: list[Range]) -> tuple[str, str, Judgement] | None:
        """The narrowest range that holds a slowdown. One of several steps is searched anew."""
        points, found = self.points, self.found
        for good, bad in reversed(ranges):
            judged = self.verdict((good, bad))
            if judged.verdict != "reproduced":
                continue
            within = points[points.index(good) : points.index(bad) + 1]
            usable = [point for point in within if point not in found.skipped]
            if len(usable) <= 2 or len(within) == len(points):
                return good, bad, judged
            inner = _Search(Bisection(judged, against_good={bad: judged}), usable, self._compare)
            narrower = inner.answer(inner.halve())
            found.skipped |= inner.found.skipped
            found.against_good |= inner.found.against_good if good == points[0] else {}
            return narrower or (good, bad, judged)
        return None

    def further(self, older: str, newer: str) -> Judgement | None:
        """A slowdown outside the answer's range, where the steps hint at one and it holds."""
        if self.found.level(newer) / self.found.level(older) < _WORTH_ASKING:
            return None
        judged = self.verdict((older, newer))
        return judged if judged.verdict == "reproduced" else None


def bisect(
    points: Sequence[str], compare: Compare, every: bool = False, ends: Judgement | None = None
) -> Bisection:
    """`points` run from the good one to the bad one. `ends` is the verdict on these, if known."""
    ends = ends or compare(points[-1], points[0], None, 0)
    if not _is_usable(ends):
        return Bisection(ends)
    found = Bisection(ends, against_good={points[-1]: ends})
    if ends.verdict != "reproduced" and not every:
        return found
    search = _Search(found, points, compare)
    answer = search.answer(search.every() if every else search.halve())
    if answer is None:
        return found
    good, bad, judged = answer
    found.claim, found.last_good, found.first_bad = judged, good, bad
    found.between = list(points[points.index(good) + 1 : points.index(bad)])
    if ends.verdict == "reproduced" and ends.ratio and judged.ratio:
        found.share = math.log(judged.ratio) / math.log(ends.ratio)
        found.before, found.after = search.further(points[0], good), search.further(bad, points[-1])
        # This step is clearly less than the whole, or is not alone, or could not be singled out.
        smaller = (judged.high or math.inf) * ends.threshold < (ends.low or 0)
        unsettled = any(one not in found.skipped for one in found.between)
        found.spread = smaller or unsettled or bool(found.before or found.after)
    return found
