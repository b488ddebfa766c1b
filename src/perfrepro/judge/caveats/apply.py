"""Adds the caveats to a judgement. One that could overturn the verdict takes its place."""

from dataclasses import replace

from perfrepro.judge.caveats import (
    checkouts,
    devices,
    figures,
    leftovers,
    mismatches,
    neighbours,
    pacing,
    shortcuts,
    unfinished,
)
from perfrepro.judge.caveats.caveat import Grounds
from perfrepro.model.judgement import Judgement

_LOOKS_FOR = (
    mismatches.data_out_of_reach,
    unfinished.unfinished_work,
    pacing.self_paced,
    leftovers.leftovers,
    shortcuts.stored_result,
    figures.doubtful_figures,
    mismatches.withheld_variables,
    mismatches.shadowed_packages,
    checkouts.same_code,
    devices.without_its_gpu,
    devices.off_the_gpu,
    devices.start_of_the_gpu,
    devices.several_gpus,
    neighbours.busy_machine,
)
# These weigh a doubt in seconds of the timed code.
_OF_TIMES = (pacing.self_paced, leftovers.leftovers, shortcuts.stored_result)


def with_caveats(grounds: Grounds) -> tuple[Judgement, bool]:
    """Also whether one overturns. More rounds would then be of no use."""
    looks = (one for one in _LOOKS_FOR if not (grounds.claim.slow.gauge and one in _OF_TIMES))
    found = [caveat for look in looks for caveat in look(grounds)]
    found.sort(key=lambda caveat: not caveat.overturns)
    judged = replace(grounds.judged, caveats=tuple(dict.fromkeys(one.reason for one in found)))
    # A fix that computes something else is refuted whatever its time.
    refuted = judged.kind == "fix" and judged.outputs == "differ"
    if found and found[0].overturns and not refuted:
        return replace(judged, verdict="inconclusive", reason=found[0].reason), True
    return judged, False
