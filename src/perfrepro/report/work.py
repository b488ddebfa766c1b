"""What a verdict compared: which figure, and whether the sides did the same work."""

from perfrepro.model.case import Claim, window
from perfrepro.model.judgement import Judgement
from perfrepro.model.reasons.outputs import NotComparable, Obstacle
from perfrepro.model.stopwatch import METRIC
from perfrepro.report import gauges, view
from perfrepro.report.wording import clause, sentence
from perfrepro.report.wording.numbers import listing
from perfrepro.report.wording.outputs import is_plain_difference, unchecked

_NEVER_COMPARED = NotComparable(Obstacle.ONLY_TIMES)  # which the sentence says by itself


def _stopwatches(claim: Claim) -> str:
    names = list(dict.fromkeys(cell.stopwatch for cell in claim.sides if cell.stopwatch))
    if claim.checks_results and claim.slow.watch and claim.slow.watch.wait:
        return "timing each statement"
    if claim.sizes or all(name in claim.says for name in names):
        return "by the script's own stopwatches"
    quoted = listing(f"“{name}”" for name in names)
    return f"by the stopwatch {quoted}" if len(names) == 1 else f"by the stopwatches {quoted}"


def figure(claim: Claim, judged: Judgement | None = None) -> str:
    """Such as "timing the first call"."""
    if claim.slow.gauge:
        return gauges.what(claim.metric, judged.gauged if judged else None)
    if claim.metric == METRIC:
        return _stopwatches(claim)
    if claim.metric == "printed":
        labels = dict.fromkeys(f"“{cell.figure}”" for cell in claim.sides)
        kind = "rate" if claim.slow.rate else "figure"
        return f"by the printed {kind} {' against '.join(labels)}"
    if (calls := window(claim.metric)) is None:
        return "timing a steady call" if claim.metric == "steady" else "timing the whole run"
    if len(calls) > 1:
        return f"timing calls {calls.start + 1} to {calls.stop}"
    return f"timing call {calls.stop}" if calls.start else "timing the first call"


def because(judged: Judgement) -> str:
    if judged.outputs_reason and judged.outputs_reason != _NEVER_COMPARED:
        return f" ({clause(judged.outputs_reason)})"
    if judged.outputs == "differ" and judged.output_error:
        return f" (the largest relative error is {judged.output_error:.2g})"
    return ""


def results(judged: Judgement) -> view.Text:
    """To end the sentence of a verdict. Nothing, unless two sides have run."""
    if judged.outputs == "match":
        ends_in_reason = (
            judged.verdict in ("inconclusive", "not-run") and not judged.stopwatch_at_fault
        )
        same = "; the results are the same" if ends_in_reason else ", with the same results"
        return view.text(same, because(judged))
    if judged.outputs == "differ":
        return view.text(", but ", view.strong("the results differ"), because(judged))
    if judged.ratio is None or (judged.gauged and judged.gauged.is_one_side):
        return ()
    joint = ", but " if is_plain_difference(judged.outputs_reason) else "; "
    return view.text(joint, unchecked(judged.outputs_reason), because(judged))


def remarks(judged: Judgement) -> list[str]:
    """On the results and the imports, as sentences of their own."""
    said = []
    if judged.outputs == "match":
        said.append(f"The two give the same results{because(judged)}.")
    elif judged.outputs == "differ":
        said.append(f"The two give different results{because(judged)}.")
    elif judged.ratio is not None:
        said.append(f"{unchecked(judged.outputs_reason).capitalize()}{because(judged)}.")
    return [*said, sentence(judged.with_imports)] if judged.with_imports else said
