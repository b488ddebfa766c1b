"""Rounds that are not alike, because one process leaves something behind for later ones."""

import os
from collections.abc import Iterator, Sequence
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.readings import reading, serves, stopwatch_in, total
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.conditions import Conditions
from perfrepro.model.reasons.caveats import (
    EditedWhileMeasured,
    FirstProcessUnlike,
    LeftByEarlierRun,
    ReadsOtherSidesFile,
)
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC

_APART = 1.25  # between the first process and later ones, where a file explains it
_FAR_APART, _LEAST_SECONDS = 3.0, 0.1  # where none was seen
_LEAST_SPARED = 0.02  # seconds, against a process of another command


def _written(sample: Sample) -> set[str]:
    return {file.path for file in sample.files if file.written}


def _inherited(sample: Sample, since: float) -> set[str]:
    """The files that it read as an earlier process had left them."""
    return {
        file.path for file in sample.files if file.read and since < file.modified < sample.begun
    }


def _left_by(first: Sample, later: Sequence[Sample]) -> str | None:
    """One that later processes read, or that they do not write. A log is neither."""
    found = set.intersection(*(_inherited(sample, first.begun) for sample in later))
    if all(len(_written(sample)) < len(_written(first)) for sample in later):
        found |= _written(first).difference(*map(_written, later))
    return os.path.basename(min(found)) if found else None


def _first_is_unlike(grounds: Grounds, side: int) -> Iterator[Caveat]:
    cell, metric = grounds.claim.sides[side], grounds.claim.metric
    samples = [taken[cell.name] for taken in grounds.rounds if cell.name in taken]
    name = finding(cell).name  # if there is such a process, it was the first to leave anything
    samples[:0] = [taken[name] for taken in grounds.rounds if name in taken][:1]
    usable = (s for s in samples if serves(s, metric))
    timed = [(s, read.seconds) for s in usable if (read := reading(s, metric, cell.span))]
    if len(timed) < 3 or timed[0][0] is not samples[0]:
        return
    (first, seconds), later = timed[0], [seconds for _, seconds in timed[1:]]
    usual = median(later)
    file = _left_by(first, samples[1:])
    if file:
        unlike = (
            not min(later) <= seconds <= max(later) and not 1 / _APART < seconds / usual < _APART
        )
    else:  # a cold disk and a busy machine pass, and are no part of the code
        unlike = seconds > max(max(later) * _FAR_APART, usual + _LEAST_SECONDS) and not (
            first.disk_reads > 2 * max(s.disk_reads for s in samples[1:]) + 100
            or first.busy > Conditions.busy_limit
            or metric in ("printed", METRIC)
        )
    if unlike:
        reason = FirstProcessUnlike(grounds.name(side), seconds / usual, file)
        yield Caveat(reason, grounds.changes_with(side, seconds))


def _found_its_cache(grounds: Grounds, side: int, first: Sample) -> Iterator[Caveat]:
    """Made outside perfrepro, at an unknown cost. If each side has one, they are input."""
    caches = [file.path for file in first.files if file.would_make and not file.written]
    others = (grounds.samples(one)[0] for one in range(len(grounds.claim.sides)) if one != side)
    theirs = (file for other in others for file in other.files)
    if caches and not any(file.would_make or file.path in caches for file in theirs):
        reason = LeftByEarlierRun(grounds.name(side), None, os.path.basename(caches[0]))
        yield Caveat(reason, grounds.changes_with(side))


def _left_earlier(grounds: Grounds, side: int) -> Iterator[Caveat]:
    """By another command. A file that all sides read is their input, unless it hides a gap."""
    cell, samples = grounds.claim.sides[side], grounds.samples(side)
    names = (cell.name, finding(cell).name)
    own = [taken[name] for taken in grounds.rounds for name in names if name in taken]
    first = min([*own, *samples], key=lambda sample: sample.begun)
    if not (cell.script or grounds.claim.metric == "total"):
        return
    if (left := first.inherited) is None:
        yield from _found_its_cache(grounds, side, first)
        return
    before, now = left.seconds, [total(sample) for sample in samples]
    if cell.span and cell.span.id in left.stopwatches:
        before = left.stopwatches[cell.span.id]
        now = [one.total for sample in samples if (one := stopwatch_in(sample, cell.span))]
    factor = before / max(median(now), 1e-9)
    if factor < _APART or before < max(now) + _LEAST_SPARED:
        return
    others = [grounds.samples(one)[0] for one in range(len(grounds.claim.sides)) if one != side]
    is_input = all(any(f.read and f.path == left.path for f in other.files) for other in others)
    if is_input and not (cell.span or grounds.finds_no_gap):
        return
    reason = LeftByEarlierRun(grounds.name(side), factor, os.path.basename(left.path))
    yield Caveat(reason, grounds.changes_with(side, grounds.seconds[side] * factor))


def _reads_the_other(grounds: Grounds, side: int) -> Iterator[Caveat]:
    """One side may only load what the other computes."""
    ours, theirs = grounds.samples(side), grounds.samples(1 - side)
    since = min(sample.begun for taken in grounds.rounds for sample in taken.values())
    made = set.intersection(*map(_written, theirs)).difference(*map(_written, ours))
    if files := made & set().union(*(_inherited(sample, since) for sample in ours)):
        reason = ReadsOtherSidesFile(grounds.name(side), os.path.basename(min(files)))
        yield Caveat(reason, grounds.changes_with(side))


def _edited(grounds: Grounds, side: int) -> Iterator[Caveat]:
    first, *later = (sample.code or {} for sample in grounds.samples(side))
    for name, stamp in first.items():
        if name.endswith(".py") and any(code.get(name, stamp) != stamp for code in later):
            reason = EditedWhileMeasured(grounds.name(side), os.path.basename(name))
            yield Caveat(reason, overturns=True)
            return


def leftovers(grounds: Grounds) -> Iterator[Caveat]:
    for side in range(len(grounds.claim.sides)):
        yield from _edited(grounds, side)
        yield from _first_is_unlike(grounds, side)
        yield from _left_earlier(grounds, side)
        if not grounds.claim.sizes:
            yield from _reads_the_other(grounds, side)
