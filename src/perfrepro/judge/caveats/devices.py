"""Sides that did not run on the device, or on as many, as a reader would assume."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import median

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.model.reasons.caveats import (
    GpuStartLeftOut,
    MeasuredWithoutGpu,
    NoSideOnGpu,
    SideOffGpu,
    SpreadOverGpus,
)


def without_its_gpu(grounds: Grounds) -> Iterator[Caveat]:
    """A CPU can show that a slowdown is there too, but not that a GPU lacks it."""
    has_gpu = any(sample.gpu for row in grounds.rows for sample in row.samples)
    refutes, on = (
        grounds.judged.verdict in ("not-reproduced", "reversed"),
        grounds.claim.reported_on,
    )
    if not has_gpu and (on == "cuda" or (on == "unknown" and refutes)):
        yield Caveat(MeasuredWithoutGpu(refutes, is_known=on == "cuda"), overturns=refutes)


def off_the_gpu(grounds: Grounds) -> Iterator[Caveat]:
    claim = grounds.claim
    used = [any(s.used_gpu for s in grounds.samples(side)) for side in range(len(claim.sides))]
    idle = [side for side, on in enumerate(used) if grounds.samples(side)[0].gpu and not on]
    if len(idle) == len(used):
        yield Caveat(NoSideOnGpu(), overturns=claim.device == "cuda")
        return
    # The same code that leaves the GPU in one environment alone has most likely lost its driver.
    alike = [replace(cell, variant="", environment="") for cell in claim.sides]
    fell_back = all(cell == alike[0] for cell in alike)
    for side in idle:
        yield Caveat(SideOffGpu(grounds.name(side), fell_back), overturns=fell_back)


def start_of_the_gpu(grounds: Grounds) -> Iterator[Caveat]:
    """A stopwatch around the whole script would count it, and only on one side."""
    sides = range(len(grounds.claim.sides))
    starts = [median(sample.device_start for sample in grounds.samples(side)) for side in sides]
    if grounds.claim.metric != "total" or len({grounds.samples(s)[0].used_gpu for s in sides}) < 2:
        return
    if grounds.changes_at([a + b for a, b in zip(grounds.seconds, starts, strict=True)]):
        yield Caveat(GpuStartLeftOut(max(starts)), overturns=False)


def several_gpus(grounds: Grounds) -> Iterator[Caveat]:
    stands = grounds.judged.verdict == "reproduced" and not grounds.finds_no_gap
    for side in range(len(grounds.claim.sides)):
        sample = grounds.samples(side)[0]
        if sample.spread and sample.gpu:
            yield Caveat(SpreadOverGpus(grounds.name(side), sample.spread), overturns=not stands)
