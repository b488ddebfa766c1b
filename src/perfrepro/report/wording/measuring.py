"""How a claim's measuring went, and why it ended."""

from perfrepro.model.judgement import is_boundless
from perfrepro.model.progress import ONGOING
from perfrepro.model.reasons import measuring
from perfrepro.model.reasons.measuring import Checked, Forecast, Hindrance
from perfrepro.report.wording import clause, clause_words, in_a_row, sentence, words
from perfrepro.report.wording.names import bare, subject, within
from perfrepro.report.wording.numbers import counted
from perfrepro.report.wording.outputs import unchecked

_HINDRANCES = {
    Hindrance.READS_CLOCK: "reads a clock, at {name}",
    Hindrance.PRINTS_TIMINGS: "prints timings",
    Hindrance.WAITS: "waits for {idle:.0%} of its time",
    Hindrance.WAITS_WITH_CHILDREN: (
        "waits, perhaps for its own processes, for {idle:.0%} of its time"
    ),
    Hindrance.LEAVES_PROCESS: "leaves a process running",
    Hindrance.WRITES_FILES: "writes files",
    Hindrance.FAILED_IN_SLICES: "did not end well in slices",
    Hindrance.WAITS_IN_BACKGROUND: (
        "seems to wait in the background, which would look faster in slices"
    ),
    Hindrance.STOOD_STILL: "stood still in slices, perhaps at a lock that another held",
    Hindrance.SHARES_RESOURCE: "shares {name} with another",
    Hindrance.SHARES_FILE: 'shares the file "{name}" with another',
}
_CHECKED = {
    Checked.SLICES: "the slices against whole runs",
    Checked.STOPWATCHES: "the stopwatches",
    Checked.RESULTS: "which results repeat",
}


def hindrance(objection: measuring.Objection) -> str:
    """To follow "it"."""
    return _HINDRANCES[objection.hindrance].format(**vars(objection))


def _failure(text: str) -> str:
    first, *rest = text.strip().splitlines()
    # uv's first line says only that there is no solution.
    return " ".join(" ".join(rest if "No solution" in first else [first]).split())[:300] or first


def _rough_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.0f} h"


def _with_forecast(why: str, forecast: Forecast | None) -> str:
    if forecast is None:
        return why
    if not forecast.is_slope and is_boundless(forecast.low, forecast.high):
        return f"{why}. The times vary too much to rule out any ratio."
    what = "slope" if forecast.is_slope else "ratio"
    text = f"{why}. A {what} below {forecast.low:.3g} or above {forecast.high:.3g} is ruled out."
    if forecast.seconds is None:
        return text
    lasts = _rough_duration(forecast.seconds)
    if forecast.rounds is None:
        return f"{text} Deciding would take over {lasts} more, if it can be done."
    return (
        f"{text} If the estimate is right, deciding would take about {lasts} more "
        f"({forecast.rounds:,} rounds in all)."
    )


@words.register
def _claim_ended(ended: measuring.ClaimEnded) -> str:
    remarks = in_a_row(map(sentence, ended.remarks))
    return f"{ended.claim}: {ended.verdict}" + (f" ({remarks})" if remarks else "")


@words.register
def _unavailable(reason: measuring.EnvironmentUnavailable) -> str:
    return f"{reason.environment} cannot be had here: {_failure(reason.failure)}"


@words.register
def _framework_missing(reason: measuring.FrameworkMissing) -> str:
    return f"this Python has no {reason.package}"


@words.register
def _replacement(reason: measuring.ReplacementDoesNotRun) -> str:
    why = sentence(reason.error) or "the stopwatch was not reached"
    return f"that code does not run in place of the timed code: {why}"


@words.register
def _stopwatch_did_not_run(reason: measuring.StopwatchDidNotRun) -> str:
    return f"the stopwatch “{reason.stopwatch}” did not run in every process"


@words.register
def _sample_failed(reason: measuring.SampleFailed) -> str:
    return f"{bare(reason.side)}: {sentence(reason.error)}"


@words.register
def _smoke(_: measuring.SmokeScale) -> str:
    return "smoke scale gives no verdict on speed"


@words.register
def _gpu_busy(reason: measuring.GpuWasBusy) -> str:
    if reason.share is None:
        return "another process used the GPU or held it; if it is idle, add --busy-limit 1"
    return f"another process used the GPU, for {reason.share:.0%} of its time"


@words.register
def _cores_busy(reason: measuring.CoresWereBusy) -> str:
    return f"other processes took {reason.share:.0%} of the cores"


@words.register
def _no_figure(reason: measuring.FigureNotPrinted) -> str:
    return f'it printed no single, clear number above zero after "{reason.label}"'


@words.register
def _other_figure(reason: measuring.FigureOfOtherKind) -> str:
    kind, change = ("rate", "add") if reason.is_rate else ("time", "drop")
    text = f'its "{reason.label}" is a {kind}; {change} higher-is-better'
    return text if reason.has_unit else f"{text}, or print a unit"


@words.register
def _not_compiled(_: measuring.NothingWasCompiled) -> str:
    return "it is marked as compiled, but nothing was compiled"


@words.register
def _on_the_cpu(_: measuring.RanOnTheCpu) -> str:
    return "it asked for the GPU, but ran on the CPU"


@words.register
def _budget(reason: measuring.BudgetTooShort) -> str:
    of = "the run" if reason.budget is None else f"{reason.budget / 60:.3g} min"
    why = f"the time budget of {of} is too short to decide it"
    return _with_forecast(why, reason.forecast)


@words.register
def _ended_early(reason: measuring.EndedEarly) -> str:
    why = f"stopped after {reason.rounds} rounds, as a few more would hardly confirm it"
    return _with_forecast(why, reason.forecast)


@words.register
def _few_seeds(reason: measuring.TooFewSeeds) -> str:
    return f"{_few_seeds_clause(reason)}. Give it a larger budget, or set a seed in the code."


@words.register
def _disturbed(reason: measuring.StayedDisturbed) -> str:
    why = f"disturbed in {reason.rounds} rounds running: {sentence(reason.by)}"
    return _with_forecast(why, reason.forecast)


@words.register
def _too_near(reason: measuring.TooNearTheMargin) -> str:
    return f"too near its margin to tell in {reason.rounds:,} rounds"


@words.register
def _time_is_unsure(reason: measuring.TimeIsUnsure) -> str:
    if reason.each:
        return f"only {reason.processes} processes, as each takes {_rough_duration(reason.each)}"
    if reason.wants_more:
        return f"only {reason.processes} processes, as the time ran out"
    return f"{reason.processes} processes gave no surer time"


@words.register
def _cut_off(_: measuring.RunCutOff) -> str:
    return "the run was cut off before this was decided"


@words.register
def _lower_bound(reason: measuring.TimeIsLowerBound) -> str:
    return f"{bare(reason.side)} timed out after {reason.timeout:g} s, so its time is a lower bound"


@words.register
def _never_settled(reason: measuring.NeverSettled) -> str:
    return f"note that {bare(reason.side)} never settled; its calls were still drifting"


@words.register
def _fix_changes(reason: measuring.FixChangesOutputs) -> str:
    return f"the outputs differ: {sentence(reason.how)}"


@words.register
def _faster_but_unchecked(reason: measuring.FasterButUnchecked) -> str:
    return f"faster, but the outputs are unchecked: {sentence(reason.why)}"


@words.register
def _in_slices(reason: measuring.RanInSlices) -> str:
    sliced, whole = (counted(n, "round") for n in (reason.sliced_rounds, reason.whole_rounds))
    return (
        f"The sides alternated in slices in {sliced}, checked against "
        f"{whole} in which they ran whole."
    )


@words.register
def _biased(_: measuring.SlicesWereBiased) -> str:
    return "A side ran whole, since one of its ratios in slices differed from that of whole runs."


@words.register
def _whole(reason: measuring.RanWhole) -> str:
    why = hindrance(reason.objection)
    return f"{subject(reason.side)} ran whole, without pauses for the other side, since it {why}."


def _standing(one: measuring.Standing) -> str:
    return f"{one.claim} ({one.low:.3g} to {one.high:.3g})" if one.low and one.high else one.claim


@words.register
def _round(begins: measuring.RoundBegins) -> str:
    undecided = ", ".join(map(_standing, begins.undecided))
    text = f"round {begins.number} of {begins.look}, {counted(begins.cells, 'cell')}; "
    text += f"undecided: {undecided}" if undecided else "for the matrix"
    if begins.seconds_left >= 1:
        text += f"; {_rough_duration(begins.seconds_left)} left to round {begins.look}"
    return text + ONGOING


@words.register
def _check(begins: measuring.CheckBegins) -> str:
    return f"checking {_CHECKED[begins.what]}, {counted(begins.cells, 'cell')}{ONGOING}"


@words.register
def _first(begin: measuring.FirstProcessesBegin) -> str:
    return f"a first process of {', '.join(begin.cells)}{ONGOING}"


@words.register
def _sample_ended(ended: measuring.SampleEnded) -> str:
    if ended.error:
        more = ", in slices, so it will run whole" if ended.sliced else ""
        return f"  {ended.cell}: {sentence(ended.error)}{more}"
    if ended.disturbance:
        return f"  {ended.cell}: disturbed: {sentence(ended.disturbance)}"
    return f"  {ended.cell}: {ended.seconds:.0f} s"


@words.register
def _not_copied(reason: measuring.FilesNotCopied) -> str:
    return f"not copied, as environments or links that lead nowhere: {', '.join(reason.names)}"


@clause_words.register
def _unavailable_clause(reason: measuring.EnvironmentUnavailable) -> str:
    return f"the environment cannot be had here: {_failure(reason.failure).rstrip('.')}"


@clause_words.register
def _failed_clause(reason: measuring.SampleFailed) -> str:
    error = f" ({clause(reason.error)})" if reason.error else ""
    return f"{within(reason.side)} failed{error}"


@clause_words.register
def _gpu_busy_clause(_: measuring.GpuWasBusy) -> str:
    return "another process used the GPU"


@clause_words.register
def _other_figure_clause(reason: measuring.FigureOfOtherKind) -> str:
    return f'its "{reason.label}" is a {"rate" if reason.is_rate else "time"}'


@clause_words.register
def _budget_clause(_: measuring.BudgetTooShort) -> str:
    return "to decide it would take more than its time budget"


@clause_words.register
def _ended_early_clause(_: measuring.EndedEarly) -> str:
    return "a few more rounds would hardly decide it"


@clause_words.register
def _few_seeds_clause(reason: measuring.TooFewSeeds) -> str:
    return f"a few random draws may choose its work, so {reason.rounds} rounds can agree by luck"


@clause_words.register
def _disturbed_clause(reason: measuring.StayedDisturbed) -> str:
    return f"the machine was too busy ({clause(reason.by)})"


@clause_words.register
def _too_near_clause(reason: measuring.TooNearTheMargin) -> str:
    return f"it is {words(reason)}"


@clause_words.register
def _lower_bound_clause(reason: measuring.TimeIsLowerBound) -> str:
    return f"{within(reason.side)} timed out after {reason.timeout:g} s"


@clause_words.register
def _never_settled_clause(reason: measuring.NeverSettled) -> str:
    return f"the calls of {within(reason.side)} never settled"


@clause_words.register
def _fix_changes_clause(reason: measuring.FixChangesOutputs) -> str:
    return f"the results differ ({clause(reason.how)})"


@clause_words.register
def _unchecked_clause(reason: measuring.FasterButUnchecked) -> str:
    why = f" ({clause(reason.why)})" if reason.why else ""
    return f"it is faster, but {unchecked(reason.why)}{why}"


@words.register
def _no_loop(reason: measuring.NoLoopToWatch) -> str:
    return f"it ran no `for` or `while` loop of its own with {reason.fewest} turns or more"
