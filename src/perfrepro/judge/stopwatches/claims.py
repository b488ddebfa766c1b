"""Settles a block's open claims, from its first processes."""

from collections.abc import Sequence
from dataclasses import replace

from perfrepro.judge.stopwatches import choice, likeness, reported, survey
from perfrepro.judge.stopwatches.choice import Pair
from perfrepro.judge.stopwatches.findings import Findings, Unsettled, listed
from perfrepro.judge.stopwatches.naming import by_name
from perfrepro.judge.stopwatches.survey import Seen
from perfrepro.model import says
from perfrepro.model.case import FASTER_THAN_LINEAR, Cell, Choice, Claim, following, reading_each
from perfrepro.model.reasons import stopwatches as reasons
from perfrepro.model.stopwatch import METRIC, Said

_MOST_CLAIMS = 12


def _quoted(name: str) -> str:
    return f"“{name}”"


def _label(one: Seen, other: Seen | None = None) -> str:
    """The side's own name, with its stopwatch's where that says more."""
    name, stopwatch = one.side.name, one.named and one.named.name
    is_shared = other and other.named and other.named.name == stopwatch
    if one.side.cell.stopwatch and not stopwatch:
        return f"the script with {_quoted(name or one.side.cell.stopwatch)}"
    if name and (not stopwatch or is_shared or one.side.cell.stopwatch):
        return _quoted(name)
    if stopwatch:
        return _quoted(stopwatch) + (f" in {_quoted(name)}" if name else "")
    return "the script"


def _releases(one: Seen, pair: Pair) -> str:
    own = one.side.releases
    named = (f"{name} {own[name]}" for name in pair.releases if name in own)
    text = " and ".join(named) or "the reporter's packages"
    pythons = {side.side.releases.get("python") for side in (pair.slow, pair.fast)}
    return (
        f"{text} (Python {own['python']})"
        if len(pythons) > 1 and "python" not in pair.releases
        else text
    )


def _choice(claim: Claim, pair: Pair) -> Choice:
    slow, fast = pair.slow, pair.fast
    is_told = claim.has_direction and claim.slow != claim.fast
    found = Choice(
        claim.name,
        by="reader" if is_told else "figures" if pair.is_claimed else "times",
        variants=(slow.side.cell.variant, fast.side.cell.variant),
        names=(_label(slow, fast), _label(fast, slow)),
        packages=tuple(pair.releases),
        has_added=pair.has_added,
    )
    if not pair.releases:
        return found
    names = tuple(_releases(one, pair) for one in (slow, fast))
    if pair.is_one_code:
        return replace(found, names=names, subject=_label(slow))
    return replace(found, names=tuple(map("{} with {}".format, found.names, names)))


def _of_pair(claim: Claim, pair: Pair) -> Claim:
    found, cells = _choice(claim, pair), [pair.slow.cell, pair.fast.cell]
    if not (pair.slow.named and pair.fast.named):
        sentence = says.unfilled(claim.says, "the whole script")
    else:
        names = pair.slow.named.name, pair.fast.named.name
        sentence, cells = says.filled(claim.says, *map(_quoted, names)), reading_each(cells, names)
    return replace(
        claim,
        says=says.of_pair(claim.says, found) if claim.among else sentence,
        metric=METRIC if pair.slow.named else "total",
        slow=cells[0],
        fast=cells[1],
        reported=reported.shown(*pair.figures) if pair.figures else claim.reported,
        choice=found,
        checks_results=claim.checks_results and bool(pair.slow.named),
    )


def _of_growth(claim: Claim, row: Sequence[Seen]) -> Claim:
    sizes = tuple(replace(one.cell, size=one.size.value if one.size else None) for one in row)
    first, size = row[0].named and row[0].named.stopwatch, str(sizes[0].size)
    loops = [name for name, value in (first.values if first else {}).items() if value == size]
    subject = _label(row[0]) if row[0].side.cell.size else "the timed code"
    if (
        first
        and len(first.code) <= 60
        and all(s.named and s.named.stopwatch.code == first.code for s in row)
    ):
        subject = _quoted(first.code)
    is_told = claim.kind == "growth" and claim.has_direction
    found = Choice(
        claim.name, "reader" if is_told else "times", (), (*loops[:1], "its size")[:1], subject
    )
    return replace(
        claim,
        kind="growth",
        says=says.of_growth(claim.says, found),
        metric=METRIC if first else "total",
        slow=sizes[0],
        fast=None,
        sizes=sizes,
        threshold=claim.threshold if claim.kind == "growth" else FASTER_THAN_LINEAR,
        choice=found,
        checks_results=False,
    )


def _one_side(claim: Claim, findings: Findings) -> Claim:
    """It asks its question, and keeps the cell that takes longest for a look at its time."""
    sides = [side for side in survey.candidates(claim) if not side.is_added]
    seen = [one for side in sides for one in survey.times(side, findings)]
    if not seen:
        raise Unsettled(reasons.FirstProcessFailed())
    firsts = (findings.first(side.cell) for side in sides)
    endings = {first.status for first in firsts if first}
    longest = max(seen, key=lambda one: one.seconds)
    return replace(
        claim,
        says=says.unfilled(claim.says),
        slow=replace(longest.cell, span=longest.named.span if longest.named else None),
        fast=None,
        not_run=reasons.OneSide("failed" in endings, "timeout" in endings),
        choice=Choice(claim.name),
    )


def _each_against_fastest(claim: Claim, findings: Findings) -> list[Claim]:
    named = findings.named(claim.slow)
    if not (pairs := likeness.against_fastest(named)):
        asked = reasons.NothingToCompareWith if len(listed(named)) < 2 else reasons.SpansOverlap
        raise Unsettled(asked(listed(named)))
    claims = []
    for number, pair in enumerate(pairs[:_MOST_CLAIMS], start=1):
        names = [one.name for one in pair]
        slow, fast = reading_each((claim.slow, claim.slow), names)
        sentence = says.filled(claim.says, *map(_quoted, names))
        own = claim.id if number == 1 else f"{claim.id}-{number}"
        claims.append(replace(claim, id=own, says=sentence, slow=slow, fast=fast))
    return claims


def _chosen(claim: Claim, findings: Findings, said: Said) -> Claim:
    sides = survey.candidates(claim)
    if claim.kind == "growth":
        if row := choice.growing(sides, findings):
            return _of_growth(claim, row)
        firsts = [findings.first(side.cell) for side in sides]
        if any(first is None or first.status != "ok" for first in firsts):
            raise Unsettled(reasons.FirstProcessFailed())
        raise Unsettled(reasons.NoSizes(listed(findings.named(claim.slow))))
    if claim.has_direction and claim.slow != claim.fast:
        return _of_pair(claim, choice.directed(sides[0], sides[1], findings, said.title))
    if pair := choice.measured(claim.among or sides[:1], findings, said):
        return _of_pair(claim, pair)
    row = choice.growing(sides, findings)
    return _of_growth(claim, row) if row else _one_side(claim, findings)


def _asking(claim: Claim, asked: Unsettled) -> Claim:
    return replace(claim, says=says.unfilled(claim.says), not_run=asked.question)


def with_sides(claims: Sequence[Claim], findings: Findings, main_only: bool) -> list[Claim]:
    """Each open claim gets its sides or a question, and its changes follow it."""
    found: list[Claim] = []
    for claim in claims:
        try:
            if claim.said is None:
                found.append(claim)
            elif claim.gap:
                gap = next(one for one in found if claim.gap in (one.name, one.planned))
                if gap.not_run or gap.sizes:
                    raise Unsettled(reasons.GapUnsettled())
                moved = following(claim, gap) if claim.follows else replace(claim, gap=gap.name)
                found.append(replace(moved, choice=Choice(claim.name, "reader")))
            elif claim.said == Said() and claim.slow == claim.fast:
                every = _each_against_fastest(replace(claim, said=None), findings)
                found += every[: 1 if main_only else None]
            else:
                chosen = _chosen(claim, findings, claim.said)
                found.append(replace(chosen, said=None, among=(), has_direction=True))
        except Unsettled as asked:
            found.append(_asking(claim, asked))
    return found


def _whole(cell: Cell) -> Cell:
    return replace(cell, watch=None, stopwatch=None, span=None)


def _proposed(claim: Claim, gap: Claim, findings: Findings) -> Claim:
    """A change of the gap's slow side."""
    assert claim.fast
    changed = replace(claim.fast, stopwatch=gap.slow.stopwatch)
    if gap.metric != METRIC:
        changed = _whole(changed)
        if changed.instead:
            raise Unsettled(reasons.NothingToReplace())
    elif not (changed.instead or by_name(changed.stopwatch or "", findings.named(changed))):
        ours, theirs = findings.named(gap.slow), findings.named(changed)
        if len(ours) == len(theirs):  # its code is its name, and has changed
            changed = replace(changed, stopwatch=theirs[ours.index(findings.of(gap.slow))].name)
    return replace(
        claim, said=None, metric=gap.metric, slow=gap.slow, fast=changed, baseline=gap.fast
    )


def with_stopwatches(claims: Sequence[Claim], findings: Findings) -> list[Claim]:
    """Of claims that have their sides. One that names a stopwatch in vain asks for it."""
    found: list[Claim] = []
    for claim in claims:
        try:
            if claim.said and not claim.not_run:
                gap = next(one for one in found if one.name == claim.gap)
                if gap.not_run:
                    raise Unsettled(reasons.GapUnsettled())
                claim = _proposed(claim, gap, findings)
            for cell in (cell for cell in claim.cells if cell.watch and not claim.not_run):
                findings.of(cell)
            found.append(claim)
        except Unsettled as asked:
            found.append(_asking(claim, asked))
    return found
