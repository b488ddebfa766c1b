"""Figures and verdicts in words, as plain text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from perfrepro.model.case import Claim, window
from perfrepro.model.environment import Environment
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine
from perfrepro.model.measured import Measured
from perfrepro.model.stopwatch import METRIC
from perfrepro.report import gauges
from perfrepro.report.results import CaseResult, CellResult, ClaimResult
from perfrepro.report.wording import sentence
from perfrepro.report.wording.numbers import duration as duration
from perfrepro.report.wording.numbers import listing as listing
from perfrepro.report.wording.numbers import number as number

_WORTH_A_WORD = 0.01  # seconds
_VAGUE_SHARE = 1  # an interval that is wider than the whole gap


def reading(claim: Claim, value: float | None) -> str:
    """A script's own figure may have any unit."""
    if claim.metric != "printed" or value is None:
        return duration(value)
    return f"{1 / value if claim.slow.rate else value:.4g}"


def values(claim: Claim, judged: Judgement) -> list[str]:
    """Of each side that has one."""
    if claim.slow.gauge:
        return gauges.values(judged)
    found = (reading(claim, one) for one in (judged.slow_seconds, judged.fast_seconds))
    return list(filter(None, found))


def against(claim: Claim, judged: Judgement) -> str:
    """The two sides' values, and what they are."""
    sides = " against ".join(values(claim, judged))
    if claim.slow.gauge:
        return f"{sides} ({gauges.what(claim.metric, judged.gauged)})"
    what = {
        "printed": f'the scripts\' own figure "{claim.slow.figure}"; a time is in seconds',
        METRIC: "by the stopwatches, with the device waited for"
        if claim.slow.watch and claim.slow.watch.wait
        else "by the script's own stopwatches",
    }
    return f"{sides} ({what.get(claim.metric, 'imports aside')})"


def fairly(judged: Judgement) -> str:
    """The ratio with the device waited for and compiling apart, where that was measured."""
    fair = replace(judged, ratio=judged.fair_ratio, low=judged.fair_low, high=judged.fair_high)
    return with_interval(fair) if judged.fair_ratio else ""


def estimate(judged: Judgement) -> str:
    if judged.slope is not None:
        return f"slope {number(judged.slope)}"
    if judged.ratio is None:
        return ""
    if judged.high is None and judged.low is not None:
        return f"at least {number(judged.low)}×"
    if judged.low is None:
        return f"at most {number(judged.high)}×" if judged.high else ""
    return f"{number(judged.ratio)}×"


def with_interval(judged: Judgement) -> str:
    if judged.low is None or judged.high is None:
        return estimate(judged)
    return f"{estimate(judged)} ({number(judged.low)} to {number(judged.high)})"


def share(judged: Judgement) -> str:
    if judged.share is None or judged.share_low is None or judged.share_high is None:
        return ""
    if judged.share_high - judged.share_low > _VAGUE_SHARE:
        return f"at least {judged.share_low:.0%}" if judged.share_low > 0 else ""
    return f"{judged.share:.0%} ({judged.share_low:.0%} to {judged.share_high:.0%})"


def remarks(judged: Judgement) -> list[str]:
    """What must stand beside a verdict. The caveat that decided it is its reason, too."""
    caveats = [f"Caveat: {sentence(one)}" for one in judged.caveats if one != judged.reason]
    return [sentence(judged.reason), *caveats] if judged.reason else caveats


def reported(text: str | None) -> str:
    return f"{text}×" if text and re.fullmatch(r"[\d.]+", text) else text or ""


def outputs(judged: Judgement) -> str:
    if judged.outputs is None or judged.output_error is None:
        return ": ".join(filter(None, (judged.outputs, sentence(judged.outputs_reason))))
    figures = f"{judged.outputs} (error {judged.output_error:.2g}, limit {judged.tolerance:.2g})"
    return "; ".join(filter(None, (figures, sentence(judged.outputs_reason))))


def _described(built: Environment, used: set[str], with_cuda: bool) -> str:
    versions = (f"{n} {v}" for n in FRAMEWORKS if n in used and (v := built.version_of(n)))
    cuda = [f"CUDA {built.cuda}"] if with_cuda and built.cuda else []
    return ", ".join([f"Python {built.minor}", *versions, *cuda])


def environment(name: str, case: CaseResult) -> str:
    """By what it holds. Its name is added only where that does not tell it from another."""
    built, every = case.environments.get(name), case.environments.values()
    if built is None or not built.python:
        return name
    with_cuda = len({one.cuda for one in every if one.cuda}) > 1
    said = _described(built, case.loaded, with_cuda)
    if sum(_described(one, case.loaded, with_cuda) == said for one in every) > 1:
        said += f" ({name})"
    return f"{said} (a stand-in)" if built.stand_in else said


def where(result: ClaimResult, case: CaseResult) -> str:
    names = dict.fromkeys(filter(None, (result.judged.environment, result.judged.fast_environment)))
    return " / ".join(environment(name, case) for name in names)


def call_numbers(indices: Sequence[int]) -> str:
    return ", ".join(str(index + 1) for index in indices[:6]) + (", …" if indices[6:] else "")


def _processor(one: Machine) -> str:
    sizes = (
        f"{level} {kb} kB" if kb < 1024 else f"{level} {kb / 1024:.3g} MB"
        for level, kb in one.caches_kb.items()
    )
    details = "; ".join(filter(None, (one.cpu_model, " ".join(one.vectors), ", ".join(sizes))))
    return f"{one.cpu} ({details})" if details else one.cpu


def machine(one: Machine) -> str:
    gpu = f"{one.gpu} (driver {one.driver}), " if one.gpu else ""
    threads = "1 thread" if one.threads == 1 else f"{one.threads} threads"
    if one.threads > 1 and one.shared_cores is not None:
        threads += " that share cores" if one.shared_cores else f" on {one.threads} cores"
    return f"{gpu}{_processor(one)}, {threads}, {one.memory_gb} GB, {one.system}"


def machines(blocks: Iterable[Measured]) -> list[str]:
    return sorted({machine(block.machine) for block in blocks})


def _only_at_first(side: CellResult | None, calls: range) -> str | None:
    """What it does within these calls, and no longer in its last one."""
    if not (side and side.whole):
        return None
    sample = side.typical
    for what, every in (("compiles", sample.compiling), ("records a CUDA graph", sample.recording)):
        inside = [index for index in every if index in calls]
        if inside and every[-1] < len(sample.calls) - 1:
            return f"{what} in call{'s' * bool(inside[1:])} {call_numbers(inside)}"
    return None


def one_time_cost(result: ClaimResult, case: CaseResult) -> str | None:
    """Of either side, within a window of calls."""
    calls = window(result.claim.metric)
    if not calls or calls == range(1) or result.judged.ratio is None:
        return None
    costs = (_only_at_first(case.cells.get(cell.name), calls) for cell in result.claim.sides)
    sides = zip(("the slow side", "the other side"), costs, strict=False)
    return " and ".join(f"{whose} {cost}" for whose, cost in sides if cost) or None


def stopwatch(result: ClaimResult, case: CaseResult) -> str | None:
    """The fair ratio, or what compiles in or before a window of calls."""
    if fair := fairly(result.judged):
        return f"with the device waited for and compiling apart, {fair}"
    if cost := one_time_cost(result, case):
        return f"the stopwatch caught a one-time cost: {cost}"
    calls, slow = window(result.claim.metric), case.cells.get(result.claim.slow.name)
    if not (calls and slow and slow.whole and not result.claim.not_run):
        return None
    if before := [index for index in slow.typical.compiling if 0 < index < calls.start]:
        return f"{slow.cell.label} compiles again in call {call_numbers(before)}, off the stopwatch"
    return None


def imports(result: ClaimResult, case: CaseResult) -> str:
    """What a script's time leaves out, for each side."""
    cells = [case.cells[cell.name] for cell in result.claim.sides if cell.script and not cell.watch]
    seconds = [cell.typical.imports for cell in cells if cell.whole]
    if len(seconds) < 2 or result.claim.metric != "total" or max(seconds) < _WORTH_A_WORD:
        return ""
    return f"; the imports take {' and '.join(map(duration, seconds))}"


def without_gap(result: ClaimResult, case: CaseResult) -> str | None:
    """A change can be faster although there is no gap for it to explain."""
    gap = case.gap_of(result)
    if gap and result.judged.verdict == "reproduced" and gap.judged.verdict != "reproduced":
        return f"the change is faster, but the gap it should explain is {gap.judged.verdict}"
    return None
