"""Fixes a block's claims on stopwatches, from its first processes and from what the text says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from perfrepro.judge.stopwatches import choice, reported
from perfrepro.judge.stopwatches.naming import Named, by_name, names_of
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Cell, Claim, reading_each
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import stopwatches as reasons
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC, Said, unfilled

_MOST_CLAIMS = 12


class Unsettled(Exception):
    """Holds what the user must decide."""

    def __init__(self, question: Reason) -> None:
        self.question = question


def _names(named: Sequence[Named]) -> tuple[str, ...]:
    return tuple(one.name for one in named if one.statistic != "first")


def _whole(cell: Cell) -> Cell:
    return replace(cell, watch=None, stopwatch=None, span=None)


class Findings:
    """The first process of each script, by the name of its cell."""

    def __init__(self, firsts: Mapping[str, Sample], scripts: Mapping[str, str]) -> None:
        self._firsts, self._scripts = firsts, scripts
        self._named = {name: names_of(sample) for name, sample in firsts.items()}

    def sample(self, cell: Cell) -> Sample:
        return self._firsts[finding(cell).name]

    def _first(self, cell: Cell) -> Sample | None:
        return self._firsts.get(finding(cell).name)

    def named(self, cell: Cell) -> list[Named]:
        return self._named.get(finding(cell).name, [])

    def seconds(self) -> dict[str, dict[str, float]]:
        every = self._named.items()
        return {cell: {one.name: one.seconds for one in named} for cell, named in every}

    def of(self, cell: Cell) -> Named:
        named = self.named(cell)
        usual = [one for one in named if one.statistic != "first"]
        if cell.stopwatch is None and len(usual) == 1:
            return usual[0]
        # In another environment the name may differ, as a label can hold a version.
        spans = (one for one in named if cell.span and one.span.id == cell.span.id)
        same = (one for one in spans if cell.span and one.statistic == cell.span.statistic)
        if found := next(same, None) or by_name(cell.stopwatch or "", named):
            return found
        raise Unsettled(reasons.NoSuchStopwatch(cell.workload, cell.stopwatch or "", _names(named)))

    def _reader(self, cell: Cell, said: Said) -> choice.Reader:
        return choice.Reader(self.named(cell), said, self._scripts.get(cell.workload, ""))

    def _within(self, claim: Claim, said: Said) -> Iterator[Claim]:
        """One script's stopwatches against each other."""
        named = self.named(claim.slow)
        has_text = said != Said()
        pairs = self._reader(claim.slow, said).pairs() if has_text else choice.without_text(named)
        names = _names(named)
        if not pairs and len(names) < 2:
            raise Unsettled(reasons.NothingToCompareWith(names))
        if not pairs:
            raise Unsettled((reasons.WhichIsSlower if has_text else reasons.SpansOverlap)(names))
        for number, pair in enumerate(pairs[:_MOST_CLAIMS], start=1):
            slow, fast = reading_each((claim.slow, claim.slow), (pair.slow.name, pair.fast.name))
            yield replace(
                claim,
                id=claim.id if number == 1 else f"{claim.id}-{number}",
                says=_filled(claim.says, pair.slow, pair.fast),
                slow=slow,
                fast=fast,
                reported=pair.reported or claim.reported,
            )

    def _between(self, claim: Claim, fast: Cell, said: Said) -> Iterator[Claim]:
        """The same stopwatch of two scripts, or of one in two environments."""
        ours, theirs = self._reader(claim.slow, said), self._reader(fast, said)
        if not (ours.named and theirs.named):
            if any(s and s.status == "failed" for s in map(self._first, (claim.slow, fast))):
                raise Unsettled(reasons.FirstProcessFailed())
            says = _filled(claim.says, None, None)
            yield replace(
                claim, says=says, metric="total", slow=_whole(claim.slow), fast=_whole(fast)
            )
            return
        slow = ours.main()[0]
        same = [one for one in theirs.named if one.span == slow.span]
        alike = [one for one in theirs.named if one.name == slow.name]
        other = (same or alike or theirs.main())[0]
        figures = ours.figures.get(ours.named.index(slow), [])
        shown = claim.reported
        if claim.slow.workload == fast.workload and len(figures) == 2:
            shown = shown or reported.shown(*sorted(figures, key=lambda one: -one.value))
        yield replace(
            claim,
            says=_filled(claim.says, slow, other),
            slow=replace(claim.slow, stopwatch=slow.name),
            fast=replace(fast, stopwatch=other.name),
            reported=shown,
        )

    def _proposed(self, claim: Claim, gap: Claim) -> Claim:
        """A change of the gap's slow side."""
        assert claim.fast
        changed = replace(claim.fast, stopwatch=gap.slow.stopwatch)
        if gap.metric != METRIC:
            changed = _whole(changed)
            if changed.instead:
                raise Unsettled(reasons.NothingToReplace())
        elif not (changed.instead or by_name(changed.stopwatch or "", self.named(changed))):
            ours, theirs = self.named(gap.slow), self.named(changed)
            if len(ours) == len(theirs):  # its code is its name, and has changed
                changed = replace(changed, stopwatch=theirs[ours.index(self.of(gap.slow))].name)
        return replace(claim, metric=gap.metric, slow=gap.slow, fast=changed, baseline=gap.fast)

    def fixed(self, claim: Claim, earlier: Sequence[Claim]) -> list[Claim]:
        said = claim.said
        if said is None or claim.fast is None:
            return [claim]
        closed = replace(claim, said=None, of_compiling=choice.is_about_compiling(said))
        if claim.gap:
            gap = next(one for one in earlier if one.name == claim.gap)
            if gap.not_run:
                raise Unsettled(reasons.GapUnsettled())
            return [self._proposed(closed, gap)]
        if claim.slow == claim.fast:
            return list(self._within(closed, said))
        return list(self._between(closed, claim.fast, said))


def _filled(says: str, slow: Named | None, fast: Named | None) -> str:
    """An open claim's sentence has {slow} and {fast} for the names."""
    if not (slow and fast):
        return unfilled(says, "the whole script")
    names = {"{slow}": slow.name, "{fast}": fast.name}
    return re.sub(r"\{slow\}|\{fast\}", lambda mark: f"“{names[mark[0]]}”", says)
