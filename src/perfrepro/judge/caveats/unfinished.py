"""Work that a side's time does not hold, though the side ended well. One rule for all kinds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.caveats.exceptions import ends_in_error, swallowed
from perfrepro.judge.readings import stopwatch_in
from perfrepro.model.facts import Caught
from perfrepro.model.names import process_name
from perfrepro.model.reasons.caveats import UnfinishedWork, WentAnotherWay
from perfrepro.model.unfinished import Unfinished, Work

_FAILURES = {"task": Work.FAILED_TASK, "process": Work.FAILED_CHILD, "traceback": Work.TRACEBACK}
# These may be met in their last moment, and each side may leave any amount of them.
_UNDER_WAY = (Work.THREAD, Work.TASK, Work.LAZY_RESULT)
_LEAST_SECONDS = 2e-3  # below this, ending a thread or reading a result is only that
_LEAST_OF_A_SCRIPT, _LEAST_OF_A_CALL = 0.05, 0.5  # shares of their time
_WATCHED_SECONDS = 1.0  # after a workload's last call, as in `probe/sampler.py`
_AHEAD = 1.5  # calls: a thread that prepares the next one's input is no fault


@dataclass(frozen=True)
class _Piece:
    work: Unfinished
    caught: Caught | None = None

    @property
    def likeness(self) -> tuple[Work, str, str]:
        """What the same piece has on another side, whose lines are other ones."""
        return self.work.kind, self.work.what, self.caught.operation if self.caught else ""

    @property
    def is_replaced(self) -> bool:
        return self.caught is not None and self.caught.reaction == "works"


def _failures(grounds: Grounds, side: int) -> Iterator[_Piece]:
    for sample in grounds.samples(side):
        for caught in swallowed(sample):
            what = caught.operation if caught.by == "process" else caught.kinds[0]
            work = Unfinished(_FAILURES.get(caught.by, Work.EXCEPTION), what, caught.where)
            yield _Piece(work, replace(caught, call=0))


def _is_much(work: Unfinished, grounds: Grounds, side: int) -> bool:
    if grounds.claim.sides[side].script:
        least = max(_LEAST_SECONDS, grounds.seconds[side] * _LEAST_OF_A_SCRIPT)
        return work.seconds is None or work.seconds > least
    call = median(median(sample.calls or [0]) for sample in grounds.samples(side))
    seconds = _WATCHED_SECONDS if work.seconds is None else work.seconds
    if work.kind is not Work.LAZY_RESULT:
        seconds -= _AHEAD * call
    least = max(_LEAST_SECONDS, grounds.seconds[side] * _LEAST_OF_A_CALL)
    return (work.seconds is None and work.kind is Work.LAZY_RESULT) or seconds > least


def _noted(grounds: Grounds, side: int) -> Iterator[_Piece]:
    """What is under way counts if most processes left it, and the least that they left is much."""
    samples = grounds.samples(side)
    seen: dict[Unfinished, list[Unfinished]] = {}
    for work in (work for sample in samples for work in sample.unfinished_work):
        seen.setdefault(replace(work, seconds=None), []).append(work)
    for work, times in seen.items():
        ended = [one.seconds for one in times if one.seconds is not None]
        least = replace(work, seconds=min(ended, default=None))
        if work.kind not in _UNDER_WAY:
            yield _Piece(work)
        elif len(times) > len(samples) / 2 and _is_much(least, grounds, side):
            yield _Piece(least)


def _is_under_a_stopwatch(grounds: Grounds, side: int) -> bool:
    found = stopwatch_in(grounds.samples(side)[0], grounds.claim.sides[side].span)
    return bool(found and found.caught)


def _may_be_timed(work: Unfinished, grounds: Grounds, side: int) -> bool:
    """What is pending at a stopwatch's own ends is for `judge/stopwatches` to say."""
    claim, cell = grounds.claim, grounds.claim.sides[side]
    if cell.span:
        is_timed = any(_is_under_a_stopwatch(grounds, one) for one in range(len(claim.sides)))
        return is_timed and work.kind not in (Work.THREAD, Work.CHILD)
    if work.kind is Work.CHILD and cell.script:
        return claim.metric == "total"
    return cell.wait or work.kind not in _UNDER_WAY


def _pieces(grounds: Grounds) -> list[list[_Piece]]:
    """Of each side."""
    found, ending = [], []
    for side, cell in enumerate(grounds.claim.sides):
        noted = (one for one in _noted(grounds, side) if _may_be_timed(one.work, grounds, side))
        found.append([*dict.fromkeys(_failures(grounds, side)), *noted])
        if cell.script and all(map(ends_in_error, grounds.samples(side))):
            ending.append(side)
    if len(ending) == 1 and grounds.judged.outputs != "match" and not found[ending[0]]:
        found[ending[0]].append(_Piece(Unfinished(Work.ERROR_MESSAGE)))
    return found


def _overturns(piece: _Piece, is_shared: bool, grounds: Grounds, side: int) -> bool:
    """Whether the verdict would be another if that work had been done on the clock."""
    work, caught, sides = piece.work, piece.caught, grounds.claim.sides
    # Equal results show that an exception which the code expects cost it no work.
    is_expected = caught and (caught.by == "narrow" or "ImportError" in caught.kinds)
    if piece.is_replaced or (is_expected and grounds.judged.outputs == "match"):
        return False
    if sides[side].span:
        timed = (one for one in range(len(sides)) if _is_under_a_stopwatch(grounds, one))
        is_elsewhere = work.kind in (Work.FAILED_TASK, Work.FAILED_CHILD)
        return any(map(grounds.changes_with, timed)) or (is_elsewhere and grounds.finds_no_gap)
    if is_shared and work.kind not in _UNDER_WAY:
        return grounds.finds_no_gap
    # Of a workload's threads, only the end was seen.
    if work.seconds is not None and (sides[side].script or work.kind is Work.LAZY_RESULT):
        return grounds.changes_with(side, grounds.seconds[side] + work.seconds)
    return grounds.changes_with(side)


def unfinished_work(grounds: Grounds) -> Iterator[Caveat]:
    """For each side the piece that weighs most, and a handler that went another way."""
    pieces = _pieces(grounds)
    counts = [Counter(piece.likeness for piece in own) for own in pieces]
    said: set[tuple[object, bool]] = set()
    for side, own in enumerate(pieces):
        name = process_name(grounds.claim, side)
        is_alone = len({cell.name for cell in grounds.claim.sides}) == 1
        weighed = []
        for piece in own:
            is_shared = all(
                other[piece.likeness] >= counts[side][piece.likeness] for other in counts
            )
            weighed.append((_overturns(piece, is_shared, grounds, side), is_shared, piece))
        weighed.sort(key=lambda one: (not one[0], one[1]))
        for is_replaced in (False, True):
            alike = [one for one in weighed if one[2].is_replaced == is_replaced]
            if not alike:
                continue
            overturns, is_shared, piece = alike[0]
            if is_shared and {(piece.likeness, True), (piece.likeness, overturns)} & said:
                continue
            said.add((piece.likeness, overturns))
            work, shared = piece.work, is_shared and not is_alone
            if is_replaced:
                yield Caveat(WentAnotherWay(name, work.what, work.where, shared), overturns)
            else:
                yield Caveat(UnfinishedWork(name, work, shared, len(alike) - 1), overturns)
