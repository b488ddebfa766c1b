"""What is wrong with a stopwatch or a printed figure, and what a claim on them must ask."""

from collections.abc import Sequence

from perfrepro.model.names import THE_SCRIPT, Named
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import stopwatches as reasons
from perfrepro.model.reasons.stopwatches import Flaw, Unlike
from perfrepro.model.stopwatch import Watch
from perfrepro.report.wording import clause_words, words
from perfrepro.report.wording.names import bare, subject, within

_MOST_LISTED = 8
_FLAWS = {
    Flaw.COMPILES: "times compiling",
    Flaw.STOPS_EARLY: "stops before the device has finished",
    Flaw.STARTS_EARLY: "waits for work that was started before it",
}
_OUTCOMES = {True: ", and the claim holds", False: ", and the claim does not hold", None: ""}


def _times(value: float) -> str:
    return f"{value:,.0f}×" if value >= 100 else f"{value:.3g}×"


def _listed(names: Sequence[str]) -> str:
    text = ", ".join(f"“{name}”" for name in names[:_MOST_LISTED])
    return f"{text}, …" if len(names) > _MOST_LISTED else text


def purpose(watch: Watch) -> str:
    """What a process of a script with stopwatches is for."""
    if watch.skip:
        return "the later stopwatch, without the code of the earlier"
    if watch.results:
        return "one stopwatch, with its result kept"
    if watch.pending:
        return "looks for work that is pending at each reading"
    if watch.purpose == "first":
        return "finds the stopwatches"
    return "with the device waited for, and compiling apart" if watch.wait else "as it stands"


@clause_words.register
def _faults(reason: reasons.StopwatchAtFault) -> str:
    return " and ".join(
        f"{bare(one.side) if one.side.kind is Named.STOPWATCH else within(one.side)} "
        f"{_FLAWS[one.flaw]}"
        for one in reason.faults
    )


@words.register
def _at_fault(reason: reasons.StopwatchAtFault) -> str:
    fair = _times(reason.fair_ratio)
    if reason.fair_low and reason.fair_high:
        fair += f" ({_times(reason.fair_low)} to {_times(reason.fair_high)})"
    return (
        f"The stopwatch is at fault: {_faults(reason)}. As the script measures it, the ratio is "
        f"{_times(reason.ratio)}. With the device waited for and compiling apart, it is "
        f"{fair}{_OUTCOMES[reason.holds]}. Time a later call, and wait for its result."
    )


@words.register
def _waiting_changes(reason: reasons.WaitingChangesTheRatio) -> str:
    return (
        f"The ratio is {_times(reason.ratio)} as the script measures it, and "
        f"{_times(reason.fair_ratio)} with the device waited for. Wait for the device before "
        "each reading of the clock."
    )


@words.register
def _unchecked(reason: reasons.StopwatchesUnchecked) -> str:
    return (
        "The stopwatches could not be checked with the device waited for and compiling apart. "
        "Warm the code up, and wait for its result."
    )


@words.register
def _running_second(reason: reasons.RunningSecondHelps) -> str:
    return (
        f"Running second helps “{reason.later}”, through warm caches or memory: without the code "
        f"of “{reason.earlier}” before it, it takes {reason.factor:.1f} times as long. Warm both "
        "up, or time each in a process of its own."
    )


@words.register
def _order_unchecked(reason: reasons.OrderUnchecked) -> str:
    return (
        f"The order could not be checked: “{reason.later}” could not be timed without the code of "
        f"“{reason.earlier}” before it, and may gain from running second. Time each in a process "
        "of its own."
    )


@words.register
def _wears_out(reason: reasons.InputWearsOut) -> str:
    if reason.factor is None:
        effect = f"uses up the iterator in “{reason.name}”, so later loops have nothing to do"
    else:
        pace = "faster" if reason.factor > 1 else "slower"
        times = _times(max(reason.factor, 1 / reason.factor))
        effect = f"changes “{reason.name}”, which makes later loops {times} {pace} than the first"
    return f"{subject(reason.side)} {effect}. Give every loop a fresh input, on both sides."


@words.register
def _unlike(reason: reasons.UnlikeFigures) -> str:
    side, factor = subject(reason.side or THE_SCRIPT), reason.factor or 1
    if reason.how is Unlike.PROCESSOR_CLOCK:
        misses = "leaves out waiting and other processes" if factor > 1 else "adds up all threads"
        return (
            f"{side} reads the processor's clock, which {misses}: its wall time is "
            f"{_times(factor)} that figure. Use time.perf_counter."
        )
    if reason.how is Unlike.ONE_TURN:
        return (
            f"{side} is the time of one turn out of {factor:,.0f}, and the other is that of the "
            "whole batch. Time all the turns together, or divide both alike."
        )
    if reason.how is Unlike.PRINTED_RATIO:
        return (
            f"The numbers that the script prints are about {_times(factor)} apart, and its "
            "stopwatches are not. It may count loops or combine times in another way. Give both "
            "the same number of loops, and print their mean."
        )
    if reason.how is Unlike.NO_UNIT:
        return (
            f"{side} prints its figure without a unit, and the other side with one. "
            "Print both alike."
        )
    ours, theirs = (f'"{text}"' if text else "nothing" for text in reason.texts)
    if reason.how is Unlike.THINGS:
        return f"One figure is by the {ours}, and the other by the {theirs}. Print both alike."
    return (
        f"One figure is followed by {ours}, and another by {theirs}, which may be different "
        "units. Print both alike, or with a unit such as s or ms."
    )


@words.register
def _label_fits(reason: reasons.LabelFitsSeveral) -> str:
    names = " and ".join(f'"{name}"' for name in reason.names)
    return (
        f'The label "{reason.label}" fits the figures named {names}, which give different '
        "verdicts. Give the whole label."
    )


@words.register
def _no_such(reason: reasons.NoSuchStopwatch) -> str:
    has = f"it has {_listed(reason.stopwatches)}" if reason.stopwatches else "it times nothing"
    return f"{reason.script} has no stopwatch “{reason.wanted}”; {has}"


@clause_words.register
def _times_too_little(reason: reasons.NothingToCompareWith) -> str:
    times = f"only {_listed(reason.stopwatches)}" if reason.stopwatches else "nothing by itself"
    return f"the script times {times}"


@words.register
def _nothing_to_compare(reason: reasons.NothingToCompareWith) -> str:
    return f"{_as_sentence(reason)} What is it to be compared with?"


@clause_words.register
def _spans_overlap(reason: reasons.SpansOverlap) -> str:
    return f"the spans of {_listed(reason.stopwatches)} overlap"


@words.register
def _overlap(reason: reasons.SpansOverlap) -> str:
    return f"{_as_sentence(reason)} Is the clock read anew for each?"


@clause_words.register
def _several_each(reason: reasons.WhichStopwatches) -> str:
    return f"one side times {_listed(reason.slow)}, and the other {_listed(reason.fast)}"


@words.register
def _which(reason: reasons.WhichStopwatches) -> str:
    return f"{_as_sentence(reason)} Which stopwatch of each is meant?"


@clause_words.register
def _no_sizes_clause(reason: reasons.NoSizes) -> str:
    has = f", only {_listed(reason.stopwatches)}" if reason.stopwatches else ""
    return f"nothing was timed at several sizes{has}"


@words.register
def _no_sizes(reason: reasons.NoSizes) -> str:
    return f"{_as_sentence(reason)} How does the size reach the code?"


@clause_words.register
def _one_side_clause(_: reasons.OneSide) -> str:
    return "nothing was found to set against it"


@words.register
def _one_side(reason: reasons.OneSide) -> str:
    if reason.has_failed:
        return "What does the code need in order to run to its end?"
    if reason.is_unfinished:
        return "At which smaller size does it show, and what is it to be compared with?"
    return "Which other code, setting or release can it be compared with here?"


@clause_words.register
def _first_failed(reason: reasons.FirstProcessFailed) -> str:
    return "a script failed"


@clause_words.register
def _nothing_to_replace(reason: reasons.NothingToReplace) -> str:
    return "the script times nothing that this code could take the place of"


@clause_words.register
def _gap_unsettled(reason: reasons.GapUnsettled) -> str:
    return "its gap is not settled"


@words.register(reasons.FirstProcessFailed)
@words.register(reasons.NothingToReplace)
@words.register(reasons.GapUnsettled)
def _as_sentence(reason: Reason) -> str:
    text = clause_words(reason)
    return f"{text[0].upper()}{text[1:]}."
