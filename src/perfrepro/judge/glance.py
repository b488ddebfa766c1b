"""A claim's figure from one first process, for choices that no verdict rests on."""

from perfrepro.judge.outcome import assessed
from perfrepro.judge.readings import reading
from perfrepro.judge.stopwatches.naming import names_of
from perfrepro.model.case import Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.sample import Sample


def glance(sample: Sample, claim: Claim, conditions: Conditions) -> float | None:
    """Of its slow side. Where that names no stopwatch, it is the last one."""
    cell = claim.slow
    if sample.status != "ok":
        return None
    if cell.watch:
        every = reversed(names_of(sample))
        if cell.stopwatch:
            return next((one.seconds for one in every if one.name == cell.stopwatch), None)
        return next((one.seconds for one in every if not one.is_first_call), None)
    read = reading(assessed(sample, cell, conditions), claim.metric)
    return read.seconds if read else None
