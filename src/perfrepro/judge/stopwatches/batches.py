"""One stopwatch times a turn of a loop, and the other the whole batch."""

from collections.abc import Iterator
from dataclasses import replace

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.readings import divisor_of
from perfrepro.judge.stopwatches.processes import as_first_seen
from perfrepro.model.names import side_name
from perfrepro.model.reasons.stopwatches import Unlike, UnlikeFigures
from perfrepro.model.stopwatch import Batch, Span, Stopwatch


def _parts(own: Stopwatch, span: Span, batch: Batch, spans: int) -> int | None:
    """Into how many parts the figure divides the batch. None if that cannot be told.

    `spans` counts those of its site, over all the values of its loops.
    """
    divisor = divisor_of(own, span) / (own.count if span.statistic == "total" else 1)
    if batch.is_turn:
        turns = min(batch.size or spans, spans)
        if turns < 2:
            return None
        return turns if divisor >= 1 else 1 if round(1 / divisor) >= turns else None
    if batch.is_count:
        if own.by not in ("clock", "CUDA events"):
            return None  # a timer's figure is for one of its loops
        return 1 if divisor == 1 else batch.size if divisor == batch.size else None
    divisor /= min(own.turns or 1, divisor)
    if divisor != batch.size:
        return 1 if divisor < batch.size or divisor == 1 else None
    # A count of repeats may happen to be the collection's length.
    return None if any(one.is_count and one.size == divisor for one in own.batches) else batch.size


def _divisions(grounds: Grounds, side: int) -> dict[Batch, int]:
    cell = grounds.claim.sides[side]
    own = as_first_seen(cell, grounds.rounds)
    if not (own and cell.span):
        return {}
    spans = sum(one.count for one in grounds.samples(side)[0].stopwatches if one.site == own.site)
    parts = {batch: _parts(own, cell.span, batch, spans) for batch in own.batches}
    return {replace(batch, is_turn=False): count for batch, count in parts.items() if count}


def one_turn_against_all(grounds: Grounds) -> Iterator[Caveat]:
    if len(grounds.claim.sides) != 2:
        return
    sides = [_divisions(grounds, side) for side in (0, 1)]
    for side in (0, 1):
        ours, theirs = sides[side], sides[1 - side]
        unlike = [n for batch, n in ours.items() if n > 1 and theirs.get(batch) == 1]
        # The other may be for one turn too, of a loop that goes by another name.
        if turns := next((n for n in unlike if n not in theirs.values()), None):
            reason = UnlikeFigures(Unlike.ONE_TURN, side_name(grounds.claim, side), turns)
            yield Caveat(reason, grounds.changes_with(side, grounds.seconds[side] * turns))
