"""What the samples so far say about one claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from perfrepro.judge import intervals, rules, slices, warmup
from perfrepro.judge.caveats import neighbours
from perfrepro.judge.caveats.apply import with_caveats
from perfrepro.judge.caveats.caveat import Grounds
from perfrepro.judge.outputs import printed, returned
from perfrepro.judge.outputs.equivalence import Equivalence, unchecked
from perfrepro.judge.readings import Row, first_steady, stopwatch_in, usable_rows
from perfrepro.judge.rules import Decision
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement, finite, without_figures
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import measuring
from perfrepro.model.sample import Round, Sample
from perfrepro.model.stopwatch import METRIC

_WITH_FIRST = intervals.LOOKS[1]  # rounds


def _with_result(sample: Sample, cell: Cell) -> Sample:
    """As if the sample had returned what the code under its stopwatch gave."""
    found = stopwatch_in(sample, cell.span)
    why = (found and found.unchecked) or "only the times are compared"
    return replace(sample, outputs=found.outputs if found else (), unchecked=why)


def _results(pair: Sequence[Sample], claim: Claim) -> list[Sample]:
    """Several statements give their variables by name. A change need not keep those in between."""
    ours, theirs = map(_with_result, pair, claim.sides)
    timed = stopwatch_in(ours, claim.slow.span)
    names = {leaf.names for leaf in theirs.outputs}
    kept = tuple(leaf for leaf in ours.outputs if leaf.names in names)
    is_partial = kept and claim.sides[1].instead and timed and ";" in timed.code
    return [replace(ours, outputs=kept) if is_partial else ours, theirs]


def _equivalence(claim: Claim, pairs: Sequence[Sequence[Sample]]) -> Equivalence:
    for cell in claim.sides:
        if cell.unchecked:
            return unchecked(cell.unchecked)
    is_fix = claim.kind == "fix"
    if claim.metric == METRIC:
        kept = [_results(pair, claim) for pair in pairs]
        return returned.compare(kept, claim.tolerance, is_fix)
    if not all(cell.script for cell in claim.sides):
        return returned.compare(pairs, claim.tolerance, is_fix)
    ours, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
    if any(sample.status != "ok" for sample in ours + theirs):
        return unchecked("a side did not finish")
    tf32 = returned.uses_tf32(ours if is_fix else ours + theirs)
    return printed.compare(ours, theirs, tf32, claim.tolerance)


def with_outputs(judged: Judgement, claim: Claim, pairs: Sequence[Sequence[Sample]]) -> Judgement:
    if not (pairs and claim.fast):
        return judged
    found = _equivalence(claim, pairs)
    return replace(
        judged,
        outputs=found.outputs,
        output_error=found.error,
        tolerance=found.tolerance,
        outputs_reason=found.reason,
    )


def _as_fix(judged: Judgement) -> Judgement:
    if judged.outputs == "differ":
        size = judged.outputs_reason or f"largest relative error {judged.output_error:.2g}"
        return replace(judged, verdict="not-reproduced", reason=measuring.FixChangesOutputs(size))
    if judged.outputs == "unchecked" and judged.verdict == "reproduced":
        reason = measuring.FasterButUnchecked(judged.outputs_reason)
        return replace(judged, verdict="inconclusive", reason=reason)
    return judged


def _remark(claim: Claim, used: Sequence[Row]) -> Reason | None:
    for index, cell in enumerate(claim.sides):
        if any(row.readings[index].is_bound for row in used):
            return measuring.TimeIsLowerBound(cell.label, cell.timeout)
    for index, cell in enumerate(claim.sides if claim.metric == "steady" else ()):
        samples = [row.samples[index] for row in used]
        drifts = [warmup.drift(sample.calls[first_steady(sample) :]) for sample in samples]
        if abs(sum(drifts)) > len(drifts) / 2:
            return measuring.NeverSettled(cell.label)
    return None


def _decided(claim: Claim, rows: Sequence[Row]) -> tuple[Decision, Sequence[Row]]:
    """With the rows that count. The noise of the first whole ones would blunt later looks."""
    sizes, readings = [cell.size or 0 for cell in claim.sizes], [row.readings for row in rows]
    early = rules.decide(claim.kind, claim.threshold, readings[:_WITH_FIRST], sizes)
    goes_on = early.verdict == "inconclusive" and len(rows) > _WITH_FIRST
    if not (goes_on and rows[1].sliced and not rows[0].sliced):
        return rules.decide(claim.kind, claim.threshold, readings, sizes), rows
    left_out = [at for at, row in enumerate(rows) if not row.sliced][: slices.FIRST_WHOLE]
    kept = [row for at, row in enumerate(rows) if at not in left_out]
    if len(kept) < _WITH_FIRST:
        return early, rows[:_WITH_FIRST]
    readings = [row.readings for row in kept]
    late = rules.decide(claim.kind, claim.threshold, readings, sizes, after=_WITH_FIRST)
    return late if late.rounds else early, kept


def _on_rows(claim: Claim, every: Sequence[Row]) -> tuple[Judgement, Decision, Sequence[Row]]:
    decision, found = _decided(claim, every)
    judged = replace(without_figures(claim, decision.verdict, None), rounds=decision.rounds)
    if not (interval := decision.interval):
        return judged, decision, found
    judged = replace(judged, low=finite(interval.low), high=finite(interval.high))
    if claim.sizes:
        return replace(judged, slope=interval.estimate), decision, found
    used = found[: decision.rounds]
    slow, fast = (geometric_mean(r.readings[i].seconds for r in used) for i in (0, 1))
    if claim.slow.script and any(row.sliced for row in used):
        # The ratio is that of the slices, and the level that of the scripts as they run alone.
        level = geometric_mean(slices.whole_seconds(every) or (slow, fast))
        slow, fast = level * interval.estimate**0.5, level / interval.estimate**0.5
    judged = replace(judged, ratio=interval.estimate, slow_seconds=slow, fast_seconds=fast)
    return judged, decision, found


@dataclass(frozen=True)
class Evidence:
    judged: Judgement
    rows: Sequence[Row]  # those that count, used or not
    whole: Sequence[Row]  # all that did not run in slices
    decision: Decision
    is_open: bool  # more rounds could change the verdict
    needs_calm: bool = False  # rounds beside a busy neighbour are of no use to it


def judge(claim: Claim, rounds: Sequence[Round], environments: dict[str, Environment]) -> Evidence:
    every = usable_rows(rounds, claim.sides, claim.metric, loaded=True)
    judged, decision, found = _on_rows(claim, every)
    used = found[: decision.rounds]
    grounds = Grounds(claim, judged, used, rounds, environments)
    if needs_calm := neighbours.needs_calm(grounds, decision):
        every = [row for row in every if not any(sample.disturbance for sample in row.samples)]
        judged, decision, found = _on_rows(claim, every)
        used = found[: decision.rounds]
    whole = [row for row in every if not row.sliced]
    judged = with_outputs(judged, claim, [row.samples for row in used])
    if decision.rounds < intervals.LOOKS[0]:
        return Evidence(judged, found, whole, decision, True, needs_calm)
    judged = replace(judged, reason=_remark(claim, used))
    if claim.kind == "fix":
        judged = _as_fix(judged)
    judged, overturned = with_caveats(Grounds(claim, judged, used, rounds, environments))
    bounded = any(read.is_bound for row in used for read in row.readings)
    undecided = decision.verdict == judged.verdict == "inconclusive" and not bounded
    is_wrong_fix = claim.kind == "fix" and judged.outputs == "differ"
    is_open = undecided or (decision.may_reverse and not is_wrong_fix)
    if is_open and not overturned and decision.rounds == intervals.LOOKS[-1]:
        reason = measuring.TooNearTheMargin(judged.rounds)
        judged, is_open = replace(judged, reason=reason), False
    return Evidence(judged, found, whole, decision, is_open and not overturned, needs_calm)


def with_share(judged: Judgement, triples: Sequence[Row]) -> Judgement:
    """`triples` hold the slow, the changed and the gap's fast cell."""
    used = triples[: intervals.last_look(len(triples))]
    if not used or any(read.is_bound for row in used for read in row.readings):
        return judged
    share = intervals.share(*([row.readings[i].seconds for row in used] for i in range(3)))
    if share is None:
        return judged
    return replace(
        judged, share=share.estimate, share_low=finite(share.low), share_high=finite(share.high)
    )
