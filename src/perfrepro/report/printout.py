"""What `compare` and `diagnose` print. It loads nothing heavy, so that a verdict shows at once."""

from collections.abc import Iterator

from perfrepro.model.case import Claim
from perfrepro.model.comparison import Comparison
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement
from perfrepro.model.names import SIDES
from perfrepro.model.reason import Reason
from perfrepro.model.stopwatch import METRIC
from perfrepro.report import functions, phrases, timings
from perfrepro.report.results import phases
from perfrepro.report.wording import sentence

_MOST_STOPWATCHES = 12


def _columns(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _verdict(claim: Claim, judged: Judgement) -> Iterator[str]:
    fault = judged.caveats[:1] if judged.stopwatch_at_fault else ()
    yield from (f"{sentence(one)}\n" for one in fault)
    yield f"Claim:   {claim.says}\nVerdict: {judged.verdict}"
    if judged.ratio is not None:
        yield f"Ratio:   {phrases.with_interval(judged)}, 99% interval over {judged.rounds} rounds"
        yield f"From:    {phrases.against(claim, judged)}"
    if judged.slices:
        yield f"Slices:  {sentence(judged.slices)}"
    if fair := phrases.fairly(judged):
        yield f"Fairly:  {fair}, with the device waited for and compiling apart"
    if judged.reason and judged.reason not in judged.caveats:
        yield f"Reason:  {sentence(judged.reason)}"
    yield from (f"Caveat:  {sentence(one)}" for one in judged.caveats[len(fault) :])
    if claim.checks_results and judged.ratio is not None:
        yield f"Results: {phrases.outputs(judged) or 'unchecked'}"


def _medians(found: Comparison) -> Iterator[str]:
    medians = {
        cell.variant: times
        for claim in found.claims
        for side, cell in zip(SIDES, claim.sides, strict=True)
        if (times := phases(claim, found.measured).get(side))
    }
    if not medians:
        return
    rows = [
        [name, *map(phrases.duration, medians[variant].values())]
        for variant, name in found.names.items()
        if variant in medians
    ]
    yield ""
    yield from _columns([["Medians", "import", "compile", "rest"], *rows])
    if len(found.claims) == 1:
        yield f"\nPrinted numbers: {phrases.outputs(found.judged(found.claims[0])) or 'unchecked'}"


def verdicts(found: Comparison) -> Iterator[str]:
    for number, claim in enumerate(found.claims):
        if number:
            yield ""
        yield from _verdict(claim, found.judged(claim))
    calls = found.measured.calls
    if found.claims[0].metric == METRIC:
        rows = [[name, timings.calls(one)] for own in calls.values() for name, one in own.items()]
        if rows:
            yield "\nAfter the first call, in one process:"
            yield from _columns(rows[:_MOST_STOPWATCHES])
        return
    yield from () if found.claims[0].slow.gauge else _medians(found)
    rows = [
        [
            found.names[cell.partition("@")[0]],
            name,
            phrases.duration(seconds),
            timings.calls(calls.get(cell, {}).get(name)),
        ]
        for cell, own in found.measured.stopwatches.items()
        for name, seconds in list(own.items())[:_MOST_STOPWATCHES]
    ]
    if rows:
        yield "\nThe scripts' own stopwatches, from one more process of each:"
        yield from _columns(rows)


def warnings(found: Comparison) -> Iterator[str]:
    for judged in map(found.judged, found.claims):
        if judged.outputs == "differ":
            is_timed = judged.metric == METRIC
            what = "results differ" if is_timed else "scripts print different numbers"
            yield ": ".join(filter(None, (f"warning: the {what}", sentence(judged.outputs_reason))))


def unsettled(question: Reason) -> str:
    return f"{sentence(question)} Give two scripts, or one with --slow-env and --fast-env."


def diagnosis(found: Diagnosis) -> Iterator[str]:
    for finding in found.findings:
        where = f" at {finding.file}:{finding.line}" if finding.file else ""
        certainty = "confirmed" if finding.confirmed else "suspected"
        yield f"{finding.share:4.0%}  {finding.cause}{where} ({certainty})"
        yield f"      {sentence(finding.evidence)}\n      {sentence(finding.remedy)}"
    if found.failure:
        yield f"Not observed: {sentence(found.failure)}"
    elif not found.findings:
        yield f"No finding: none of the known causes shows in {found.seconds:.2f} s."
        if found.busiest:
            yield f"The most time is spent at {found.busiest}."
    yield from (f"Not observed: {sentence(blind)}." for blind in found.not_observed)


def diagnoses(found: Comparison) -> Iterator[str]:
    for side, cell in zip(SIDES, found.claims[0].sides, strict=True):
        yield f"\n{found.names[side]}:"
        yield from diagnosis(found.measured.diagnoses[cell.name])
    rows = [
        [functions.operator_label(one, 60), *map(phrases.duration, (one.slow, one.fast))]
        for one in found.measured.operators
    ]
    if rows:
        yield "\nOperators whose own time differs most, under the profiler:"
        yield from _columns([["", *SIDES], *rows])


def folder(found: Comparison) -> str:
    return f"Report, plots and a comment to paste: {found.report_folder}"
