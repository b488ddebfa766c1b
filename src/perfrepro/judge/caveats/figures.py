"""Figures, printed or of stopwatches, that cannot be set against each other."""

from collections.abc import Iterator
from dataclasses import replace

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.figures import Figure, figures_of
from perfrepro.judge.readings import stopwatch_in
from perfrepro.judge.stopwatches.batches import one_turn_against_all
from perfrepro.judge.stopwatches.timed_code import timed_code
from perfrepro.model.case import Claim
from perfrepro.model.names import side_name
from perfrepro.model.reasons.stopwatches import LabelFitsSeveral, Unlike, UnlikeFigures
from perfrepro.model.stopwatch import METRIC, Stopwatch

_APART = 1.5  # between a processor's clock and the wall time
_LEAST_SECONDS, _SECONDS_A_READING = 1e-3, 20e-6  # of that difference, which readings blur


def doubtful_figures(grounds: Grounds) -> Iterator[Caveat]:
    if grounds.claim.metric == "printed":
        yield from _other_figures(grounds)
        yield from _unlike_units(grounds)
    elif grounds.claim.metric == METRIC:
        yield from _processor_clocks(grounds)
        yield from one_turn_against_all(grounds)
        yield from timed_code(grounds)


def _wall_over_shown(found: Stopwatch | None) -> float:
    """1 unless they are clearly apart. Waiting for a core is the machine's doing, and left out."""
    if not (found and found.spent):
        return 1.0
    spent, least = found.spent, _LEAST_SECONDS + found.count * _SECONDS_A_READING
    wall, shown = spent.wall - spent.queued, max(spent.shown, 1e-9)
    if wall > max(shown * _APART, shown + least):
        return wall / shown
    return spent.wall / shown if shown > max(spent.wall * _APART, spent.wall + least) else 1.0


def _processor_clocks(grounds: Grounds) -> Iterator[Caveat]:
    """Of the rounds, the one counts in which the clock misses least."""
    factors = [
        min(
            (_wall_over_shown(stopwatch_in(sample, cell.span)) for sample in grounds.samples(side)),
            key=lambda factor: max(factor, 1 / factor),
        )
        for side, cell in enumerate(grounds.claim.sides)
    ]
    walls = [seconds * factor for seconds, factor in zip(grounds.seconds, factors, strict=True)]
    for side, factor in enumerate(factors):
        if factor != 1:
            reason = UnlikeFigures(Unlike.PROCESSOR_CLOCK, side_name(grounds.claim, side), factor)
            # The wall time is no more exact than the noise on it.
            doubtful = grounds.changes_with(
                side, walls[side] * (_APART if factor > 1 else 1 / _APART)
            )
            yield Caveat(reason, doubtful or grounds.changes_at(walls))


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
