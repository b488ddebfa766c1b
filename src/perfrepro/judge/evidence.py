"""What the samples so far say about one claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from perfrepro.judge import imports, intervals, rules, slices, warmup
from perfrepro.judge.caveats import neighbours
from perfrepro.judge.caveats.apply import with_caveats
from perfrepro.judge.caveats.caveat import Grounds
from perfrepro.judge.gauges.account import with_gauged
from perfrepro.judge.outputs import comparison
from perfrepro.judge.outputs.comparison import Context, Pair, WantedRepeat
from perfrepro.judge.readings import Row, first_steady, usable_rows
from perfrepro.judge.rules import Decision
from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.gauges import GAUGES
from perfrepro.model.judgement import Judgement, finite, without_figures
from perfrepro.model.names import cell_name
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import measuring
from perfrepro.model.reasons.outputs import RelativeError
from perfrepro.model.sample import Round

_WITH_FIRST = intervals.LOOKS[1]  # rounds
_BEYOND_LUCK = intervals.LOOKS[2]  # rounds; a fair coin falls alike so often once in 128 runs


def with_outputs(
    judged: Judgement,
    claim: Claim,
    pairs: Sequence[Pair],
    environments: dict[str, Environment],
    context: Context,
) -> tuple[Judgement, WantedRepeat | None]:
    if not (pairs and claim.fast) or claim.fast.is_level:
        return judged, None
    found = comparison.equivalence(claim, pairs, environments, context)
    judged = replace(
        judged,
        outputs=found.outputs,
        output_error=found.error,
        tolerance=found.tolerance,
        outputs_reason=found.reason,
    )
    pair = next((pair for pair in pairs if pair[0].round == found.repeat), None)
    return judged, comparison.wanted_repeat(claim, pair, context) if pair else None


def _as_fix(judged: Judgement) -> Judgement:
    if judged.outputs == "differ":
        size = judged.outputs_reason or RelativeError(judged.output_error or 0)
        return replace(judged, verdict="not-reproduced", reason=measuring.FixChangesOutputs(size))
    if judged.outputs == "unchecked" and judged.verdict == "reproduced":
        reason = measuring.FasterButUnchecked(judged.outputs_reason)
        return replace(judged, verdict="inconclusive", reason=reason)
    return judged


def _remark(claim: Claim, used: Sequence[Row]) -> Reason | None:
    for index, cell in enumerate(claim.sides):
        if any(row.readings[index].is_bound for row in used):
            return measuring.TimeIsLowerBound(cell_name(cell), cell.allowed)
    for index, cell in enumerate(claim.sides if claim.metric == "steady" else ()):
        samples = [row.samples[index] for row in used]
        drifts = [warmup.drift(sample.calls[first_steady(sample) :]) for sample in samples]
        if abs(sum(drifts)) > len(drifts) / 2:
            return measuring.NeverSettled(cell_name(cell))
    return None


def _rests_on_draws(rows: Sequence[Row]) -> bool:
    """Many draws average out within a round. A few can choose the same branch in several."""
    if any(read.is_bound for row in rows for read in row.readings):
        return False
    sides = zip(*(row.samples for row in rows[: intervals.LOOKS[0]]), strict=True)
    return any(all(sample.drew_few for sample in side) for side in sides)


def _decided(claim: Claim, rows: Sequence[Row]) -> tuple[Decision, Sequence[Row]]:
    """With the rows that count. The noise of the first whole ones would blunt later looks."""
    sizes, readings = [cell.size or 0 for cell in claim.sizes], [row.readings for row in rows]
    early = rules.decide(claim.kind, claim.threshold, readings[:_WITH_FIRST], sizes)
    goes_on = early.verdict == "inconclusive" and len(rows) > _WITH_FIRST
    if not (goes_on and rows[1].sliced and not rows[0].sliced):
        least = intervals.last_look(min(len(rows), _BEYOND_LUCK)) if _rests_on_draws(rows) else 0
        decision = rules.decide(claim.kind, claim.threshold, readings, sizes, after=least - 1)
        return replace(decision, may_be_luck=0 < least < _BEYOND_LUCK), rows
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
    repeat: WantedRepeat | None = None  # before its outputs can be judged


def judge(
    claim: Claim, rounds: Sequence[Round], environments: dict[str, Environment], context: Context
) -> Evidence:
    every = usable_rows(rounds, claim.sides, claim.metric, loaded=True)
    judged, decision, found = _on_rows(claim, every)
    used = found[: decision.rounds]
    grounds = Grounds(claim, judged, used, rounds, environments)
    if needs_calm := neighbours.needs_calm(grounds, decision):
        every = [row for row in every if not any(sample.disturbance for sample in row.samples)]
        judged, decision, found = _on_rows(claim, every)
        used = found[: decision.rounds]
    whole = [row for row in every if not row.sliced]
    pairs: list[Pair] = [row.samples for row in used]
    first = comparison.whole_pair(claim, rounds)
    if pairs and first and all(pair[0].round != first[0].round for pair in pairs):
        pairs.insert(0, first)
    judged, repeat = with_outputs(judged, claim, pairs, environments, context)
    if decision.rounds < intervals.LOOKS[0]:
        return Evidence(judged, found, whole, decision, True, needs_calm)
    judged = replace(judged, reason=_remark(claim, used))
    if claim.metric in GAUGES:
        judged = with_gauged(claim, judged, used, rounds)
    if claim.kind == "fix":
        judged = _as_fix(judged)
    judged = replace(judged, with_imports=imports.other_verdict(claim, judged, every))
    judged, overturned = with_caveats(Grounds(claim, judged, used, rounds, environments))
    bounded = any(read.is_bound for row in used for read in row.readings)
    undecided = decision.verdict == judged.verdict == "inconclusive" and not bounded
    is_wrong_fix = claim.kind == "fix" and judged.outputs == "differ"
    is_open = undecided or (decision.is_provisional and not is_wrong_fix)
    if is_open and decision.may_be_luck and judged.verdict != "inconclusive":
        judged = replace(
            judged, verdict="inconclusive", reason=measuring.TooFewSeeds(judged.rounds)
        )
    if is_open and not overturned and decision.rounds == intervals.LOOKS[-1]:
        reason = measuring.TooNearTheMargin(judged.rounds)
        judged, is_open = replace(judged, reason=reason), False
    return Evidence(judged, found, whole, decision, is_open and not overturned, needs_calm, repeat)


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
