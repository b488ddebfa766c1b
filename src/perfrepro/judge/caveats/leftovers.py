"""Rounds that are not alike, because one process leaves something behind for later ones."""

import os
from collections.abc import Iterator, Sequence
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.readings import reading, serves
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.conditions import Conditions
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import METRIC

_APART = 1.25  # between the first process and later ones, where a file explains it
_FAR_APART, _LEAST_SECONDS = 3.0, 0.1  # where none was seen
_REMEDY = "Make every run start alike: ignore or remove what an earlier one left."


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
        text = f"its first process took {seconds / usual:.1f} times as long as later ones"
        text += f', and left "{file}" for them' if file else ""
        yield Caveat(
            f"{grounds.name(side)} is not alike in all rounds: {text}. {_REMEDY}",
            grounds.changes_with(side, seconds),
        )


def _reads_the_other(grounds: Grounds, side: int) -> Iterator[Caveat]:
    """One side may only load what the other computes."""
    ours, theirs = grounds.samples(side), grounds.samples(1 - side)
    since = min(sample.begun for taken in grounds.rounds for sample in taken.values())
    made = set.intersection(*map(_written, theirs)).difference(*map(_written, ours))
    if files := made & set().union(*(_inherited(sample, since) for sample in ours)):
        yield Caveat(
            f'{grounds.name(side)} reads "{os.path.basename(min(files))}", which the other side '
            "writes, so it may be spared that work. Give each side files of its own.",
            grounds.changes_with(side),
        )


def _edited(grounds: Grounds, side: int) -> Iterator[Caveat]:
    first, *later = (sample.code or {} for sample in grounds.samples(side))
    for name, stamp in first.items():
        if name.endswith(".py") and any(code.get(name, stamp) != stamp for code in later):
            text = f'changed while it was measured, in "{os.path.basename(name)}". Run it again.'
            yield Caveat(f"{grounds.name(side)} {text}", overturns=True)
            return


def leftovers(grounds: Grounds) -> Iterator[Caveat]:
    for side in range(len(grounds.claim.sides)):
        yield from _edited(grounds, side)
        yield from _first_is_unlike(grounds, side)
        if not grounds.claim.sizes:
            yield from _reads_the_other(grounds, side)
