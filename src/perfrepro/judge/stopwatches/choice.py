"""Which two times a claim sets against each other, or which row of sizes it follows.

Only first processes have a say, and no verdict uses their times.
"""

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from perfrepro.judge.stopwatches import likeness, reported, survey
from perfrepro.judge.stopwatches.findings import Findings, Unsettled, listed
from perfrepro.judge.stopwatches.survey import Seen
from perfrepro.model.case import Candidate
from perfrepro.model.reasons import stopwatches as reasons
from perfrepro.model.stopwatch import LAST, Figure, Said

NOTICEABLE = 1.25  # between single processes, to be worth a verdict that nobody asked for


@dataclass(frozen=True)
class Pair:
    slow: Seen
    fast: Seen
    figures: tuple[Figure, Figure] | None = None  # the reporter's, with the slow side's first
    is_claimed: bool = False  # they leave no doubt that the report is about this pair

    @property
    def gap(self) -> float:
        return (self.slow.seconds + self.slow.noise) / (self.fast.seconds + self.fast.noise)

    @property
    def releases(self) -> list[str]:
        """The packages in which the sides differ. Python counts only where nothing else does."""
        ours, theirs = self.slow.side.releases, self.fast.side.releases
        names = [name for name in {**ours, **theirs} if ours.get(name) != theirs.get(name)]
        return [name for name in names if name != "python"] or names

    @property
    def is_one_code(self) -> bool:
        ours, theirs = (
            replace(one.side.cell, variant="", environment="") for one in (self.slow, self.fast)
        )
        return ours == theirs and self.slow.side is not self.fast.side

    @property
    def has_added(self) -> bool:
        return self.slow.side.is_added or self.fast.side.is_added

    @property
    def differences(self) -> int:
        """In how many respects the sides differ."""
        ours, theirs = (one.named and one.named.stopwatch for one in (self.slow, self.fast))
        count = int(self.slow.side.cell.device != self.fast.side.cell.device)
        if ours and theirs and self.slow.side is self.fast.side:
            names = {*ours.values, *theirs.values}
            count += ours.site != theirs.site and _edits(ours.code, theirs.code)
            return count + sum(ours.values.get(n) != theirs.values.get(n) for n in names)
        return count + len(self.releases) + (not self.is_one_code)

    def named_in(self, title: str) -> int:
        ours, theirs = self.slow.words, self.fast.words
        return survey.is_in_title(ours - theirs, title) + survey.is_in_title(theirs - ours, title)

    def is_turned_in(self, title: str) -> bool:
        """Its fast side stands first there. That may be all right, but is a reason for doubt."""
        ours, theirs = self.slow.words, self.fast.words
        slow, fast = (
            next(
                (
                    n
                    for n, word in enumerate(re.split(r"[\W_]+", title))
                    if survey.is_in_title(own, word)
                ),
                None,
            )
            for own in (ours - theirs, theirs - ours)
        )
        return slow is not None and fast is not None and fast < slow


def _edits(one: str, other: str) -> int:
    """1 if two pieces of code differ in one place, as `np.sum(a, 0)` and `np.sum(a, 1)` do."""
    ours, theirs = (re.findall(r"\w+|\S", code[:400]) for code in (one, other))
    steps = difflib.SequenceMatcher(None, ours, theirs).get_opcodes()
    return 1 if sum(step[0] != "equal" for step in steps) <= 1 else 2


def _is_one_size(one: Seen, other: Seen) -> bool:
    return not (one.size and other.size) or (
        (one.size.value, one.size.every) == (other.size.value, other.size.every)
    )


def _within(seen: Sequence[Seen]) -> Iterator[Pair]:
    kept = likeness.contenders([one.named for one in seen if one.named])
    for a, b in itertools.combinations([one for one in seen if one.named in kept], 2):
        assert a.named and b.named
        overlap = likeness.holds(a.named, b.named) or likeness.holds(b.named, a.named)
        if _is_one_size(a, b) and not (overlap or a.script.is_same_code(a.named, b.named)):
            yield Pair(a, b)


def _twins(ours: Sequence[Seen], theirs: Sequence[Seen]) -> list[Pair]:
    """The stopwatches of two processes that are one: by their name, their place or their turn."""
    every = [(a, b, a.named, b.named) for a in ours for b in theirs if a.named and b.named]
    named = [Pair(a, b) for a, b, x, y in every if x.name == y.name]
    placed = [Pair(a, b) for a, b, x, y in every if x.span.id == y.span.id]
    in_turn = list(map(Pair, ours, theirs)) if len(ours) == len(theirs) else []
    return max(named, placed, in_turn, key=len)


def _wholes(sides: Sequence[Candidate], findings: Findings) -> Pair | None:
    slow, fast = (survey.whole(side, findings) for side in sides)
    return Pair(slow, fast) if slow and fast and not (slow.is_bound and fast.is_bound) else None


def _between(ours: Sequence[Seen], theirs: Sequence[Seen], wholes: Pair | None) -> list[Pair]:
    is_cut = wholes is not None and (wholes.slow.is_bound or wholes.fast.is_bound)
    if ours and theirs and not (is_cut and len(ours) != len(theirs)):
        every = (Pair(a, b) for a in ours for b in theirs if _is_one_size(a, b))
        return _twins(ours, theirs) or list(every)
    # A timer fills a set time with loops, so its script's time says nothing.
    fills_time = any(one.named and one.named.stopwatch.by != "clock" for one in (*ours, *theirs))
    return [wholes] if wholes and (is_cut or not fills_time) else []


def directed(slow: Candidate, fast: Candidate, findings: Findings, title: str) -> Pair:
    """Between two sides of which the first is said to be slow."""
    wholes = _wholes((slow, fast), findings)
    is_cut = wholes is not None and (wholes.slow.is_bound or wholes.fast.is_bound)
    firsts = [findings.first(side.cell) for side in (slow, fast)]
    seen = []
    for side, first in zip((slow, fast), firsts, strict=True):
        own = survey.stopwatches(side, findings)
        if side.cell.stopwatch not in (None, LAST):
            try:
                named = findings.of(side.cell)
                own = [Seen(side, findings.script(side.cell), named.seconds, named)]
            except Unsettled:
                if first and first.status == "ok":
                    raise
                own = []
        seen.append(own)
    if all(seen) and not (is_cut and len(seen[0]) != len(seen[1])):
        if not (pairs := _twins(*seen)):
            names = (listed(findings.named(side.cell)) for side in (slow, fast))
            raise Unsettled(reasons.WhichStopwatches(*names))
        shared = set.intersection(*(pair.slow.words for pair in pairs))

        def rank(pair: Pair) -> tuple[object, ...]:
            is_named = survey.is_in_title(pair.slow.words - shared, title)
            return pair.gap > NOTICEABLE, is_named, pair.gap

        return max(pairs, key=rank)
    if wholes is None or (is_cut and slow.cell.name == fast.cell.name):
        raise Unsettled(reasons.FirstProcessFailed())
    return wholes


def _turned(pair: Pair, seen: Sequence[Seen], said: Said, are_releases: bool) -> Pair:
    """With the slow side first: by the reporter's figures, or else by our times."""
    back = Pair(pair.fast, pair.slow)
    if pair.slow.named and pair.fast.named and not pair.releases:
        here = [s.named for s in seen if s.named and s.side.releases == pair.slow.side.releases]
        ours, theirs = (
            reported.figures_for(named, here, said.figures)
            for named in (pair.slow.named, pair.fast.named)
        )
        # Where the text names several releases, two runs may be two of those.
        if len(ours) == 1 or not are_releases:
            for way, figures in ((pair, (ours, theirs)), (back, (theirs, ours))):
                if found := reported.least_gap(*figures):
                    is_steady = reported.are_alike(ours) and reported.are_alike(theirs)
                    return replace(way, figures=found, is_claimed=is_steady)
    return _by_times(pair)


def _by_times(pair: Pair) -> Pair:
    is_ahead = pair.slow.is_bound or (pair.gap >= 1 and not pair.fast.is_bound)
    return pair if is_ahead else Pair(pair.fast, pair.slow)


def _among(pair: Pair, pairs: Sequence[Pair], title: str) -> Pair:
    """Figures give a pair its direction, but do not say which of several pairs is meant."""
    rivals = (
        p
        for p in pairs
        if p.figures
        and {p.slow.cell.stopwatch, p.fast.cell.stopwatch}
        != {pair.slow.cell.stopwatch, pair.fast.cell.stopwatch}
    )
    is_meant = pair.named_in(title) == 2 or not any(rivals)
    if pair.is_claimed and is_meant and not pair.is_turned_in(title):
        return pair
    return _by_times(replace(pair, is_claimed=False))


def _pairs(sides: Sequence[Candidate], findings: Findings, said: Said) -> list[Pair]:
    seen = [survey.stopwatches(side, findings) for side in sides]
    pairs = [pair for own in seen for pair in _within(own)]
    for a, b in itertools.combinations(range(len(sides)), 2):
        if sides[a].cell.size == sides[b].cell.size and not (
            sides[a].is_added and sides[b].is_added
        ):
            pairs += _between(seen[a], seen[b], _wholes((sides[a], sides[b]), findings))
    are_releases = any(pair.releases and not pair.has_added for pair in pairs)
    every = list(itertools.chain(*seen))
    return [_turned(pair, every, said, are_releases) for pair in pairs]


def _names_a_release(title: str, pair: Pair) -> bool:
    own = [
        one.side.releases.get(name, "") for one in (pair.slow, pair.fast) for name in pair.releases
    ]
    numbers = re.findall(r"\d+\.\d+", title)
    return any(f"{version}.".startswith(f"{number}.") for version in own for number in numbers)


def measured(sides: Sequence[Candidate], findings: Findings, said: Said) -> Pair | None:
    """The pair that the report most surely means, among sides in no order."""
    pairs = _pairs(sides, findings, said)

    def rank(pair: Pair) -> tuple[object, ...]:
        gap = reported.ratio_of(*pair.figures) if pair.figures else pair.gap
        is_reporters = pair.slow.side.releases == sides[0].releases
        named = pair.named_in(said.title)
        shown = bool(pair.figures), (gap or 1) > NOTICEABLE
        return not pair.releases, is_reporters, named, shown, -pair.differences, gap

    of_code = max((p for p in pairs if not (p.is_one_code or p.has_added)), key=rank, default=None)
    of_code = of_code and _among(of_code, pairs, said.title)
    of_releases = max(
        (pair for pair in pairs if pair.is_one_code),
        key=lambda pair: (len(pair.releases) <= 1, pair.gap),
        default=None,
    )
    shows = of_releases is not None and of_releases.gap > NOTICEABLE
    if of_releases is None or (of_releases.has_added and not shows):
        return of_code
    if of_code is None:
        return of_releases
    # A release that we added is a guess, and the reporter's own figures are not.
    if of_code.named_in(said.title) == 2 or (of_code.figures and of_releases.has_added):
        return of_code
    return (
        of_releases
        if _names_a_release(said.title, of_releases) or (shows and not of_code.figures)
        else of_code
    )


def growing(sides: Sequence[Candidate], findings: Findings) -> list[Seen]:
    """The longest row of sizes, smallest first. Of rows that are as long, the slowest."""
    rows: dict[object, dict[int, Seen]] = {}
    for side in (side for side in sides if not side.is_added):
        for one in survey.times(side, findings):
            is_first_call = one.named and one.named.is_first_call
            if one.size and one.size.value and not (one.is_bound or is_first_call):
                code = side.cell.workload if side.cell.size else side.cell.name
                rows.setdefault((code, one.size.row), {})[one.size.value] = one
    ordered = ([row[size] for size in sorted(row)] for row in rows.values() if len(row) > 1)
    return max(ordered, key=lambda row: (len(row), row[-1].seconds), default=[])
