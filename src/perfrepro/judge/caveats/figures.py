"""Printed figures that are not what the claim takes them for."""

from collections.abc import Iterator
from dataclasses import replace

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.figures import Figure, figures_of
from perfrepro.model.case import Claim
from perfrepro.model.names import side_name
from perfrepro.model.reasons.stopwatches import LabelFitsSeveral, Unlike, UnlikeFigures


def doubtful_figures(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric == "printed":
        yield from _other_figures(grounds)
        yield from _unlike_units(grounds)


def _figures(grounds: Grounds) -> list[list[Figure]]:
    """Those of each side in the first round."""
    pairs = zip(grounds.rows[0].samples, grounds.claim.sides, strict=True)
    return [figures_of(sample, cell.figure or "") for sample, cell in pairs]


def _other_figures(grounds: Grounds) -> Iterator[Caveat]:
    """A label such as `time` may fit `step time` and `compile time`."""
    ours, theirs = _figures(grounds)
    for one in ours[1:]:
        other = next((other for other in theirs if other.name == one.name), None)
        values = [1 / f.value if grounds.claim.slow.rate else f.value for f in (one, other) if f]
        if other and grounds.changes_at(values):
            names = ours[0].name, one.name
            yield Caveat(LabelFitsSeveral(grounds.claim.slow.figure or "", names), overturns=True)
            return


def _unlike(claim: Claim, ours: Figure, theirs: Figure) -> UnlikeFigures | None:
    a, b = ours.unit, theirs.unit
    if a and b:
        differ = a.things and b.things and a.things != b.things
        return UnlikeFigures(Unlike.THINGS, texts=(a.things, b.things)) if differ else None
    if a or b:
        return UnlikeFigures(Unlike.NO_UNIT, side_name(claim, 1 if a else 0))
    if ours.after != theirs.after:
        return UnlikeFigures(Unlike.TEXT, texts=(ours.after, theirs.after))
    return None


def _unlike_units(grounds: Grounds) -> Iterator[Caveat]:
    """In any round, since a script may choose its unit by the size of the number."""
    claim = grounds.claim
    ours, *others = (
        {
            _without_value(figures_of(sample, cell.figure or "")[0]): None
            for sample in grounds.samples(side)
        }
        for side, cell in enumerate(claim.sides)
    )
    pairs = ((a, b) for theirs in others for a in ours for b in theirs)
    if unlike := next(filter(None, (_unlike(claim, *pair) for pair in pairs)), None):
        yield Caveat(unlike, overturns=True)


def _without_value(figure: Figure) -> Figure:
    return replace(figure, value=0.0)
