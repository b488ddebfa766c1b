"""Workarounds in words."""

from collections.abc import Sequence
from typing import Any

from perfrepro.model.reasons.measuring import FasterButUnchecked, FixChangesOutputs
from perfrepro.model.stopwatch import METRIC
from perfrepro.model.workaround import ChangeKind, Workaround
from perfrepro.report import phrases, sentences, view, wording
from perfrepro.report.wording import in_a_row
from perfrepro.stored import stamped

_MOST_NAMED = 3
_LONGEST = 70  # characters of a line that a sentence holds


def label(tried: Workaround) -> view.Text:
    change = tried.change if tried.kind is ChangeKind.VARIANT else view.code(tried.change)
    return view.text(change, tried.only_for and f" (only for {tried.only_for})")


def _how(tried: Workaround) -> view.Text:
    if tried.kind not in (ChangeKind.FIRST_LINE, ChangeKind.COMPILE_CACHE):
        return label(tried)
    if len(tried.change) <= _LONGEST:
        return view.text(label(tried), " as the first line")
    if tried.kind is ChangeKind.COMPILE_CACHE:
        return view.text("a compile cache, from the second run on (in the table)")
    return view.text("a first line of code (in the table)")


def holding(tried: Sequence[Workaround]) -> list[Workaround]:
    return [one for one in tried if one.holds][:_MOST_NAMED]


def _is_unchecked(one: Workaround) -> bool:
    return one.claim is not None and isinstance(one.claim.reason, FasterButUnchecked)


def unchecked(tried: Sequence[Workaround]) -> Workaround | None:
    """Another release is what the reader would try next; a commenter's code may be wrong."""
    return next((o for o in tried if o.kind is ChangeKind.RELEASE and _is_unchecked(o)), None)


def sentence(tried: Sequence[Workaround]) -> view.Text:
    if held := holding(tried):
        parts = [
            view.text(_how(one), f" makes it {sentences.better(one.claim)}")
            for one in held
            if one.claim
        ]
        doubt = (
            ", and with the caveat below" if any(o.claim and o.claim.caveats for o in held) else ""
        )
        return view.text(
            f"What helps, with the same results{doubt}: ", view.joined(parts, "; "), "."
        )
    if release := unchecked(tried):
        assert release.claim
        gain = sentences.better(release.claim)
        return view.text(_how(release), f" makes it {gain}, but the results were not compared.")
    if judged := next((one.claim for one in tried if _is_unchecked(one)), None):
        code = "the timed code" if judged.metric == METRIC else "the code"
        return view.text(
            f"No workaround could be verified, as the results of {code} could not be compared."
        )
    if not tried:
        return view.text("No known workaround fits this code.")
    if len(tried) == 1:
        return view.text("The one workaround that was tried could not be verified.")
    return view.text(f"No workaround was verified among the {len(tried)} that were tried.")


def table(tried: Sequence[Workaround]) -> view.Table | None:
    def row(one: Workaround) -> tuple[object, ...]:
        if one.claim is None:
            return label(one), "dropped", "", wording.sentence(one.dropped)
        result = "holds" if one.holds else sentences.RESULTS[one.claim.verdict]
        remarks = in_a_row(phrases.remarks(one.claim))
        if one.claim.outputs == "differ":
            result = "rejected"
            if not isinstance(one.claim.reason, FixChangesOutputs):
                remarks = f"the outputs differ; {remarks}"
        return label(one), result, phrases.with_interval(one.claim), remarks

    rows = map(row, sorted(tried, key=lambda one: (not one.holds, one.claim is None)))
    return view.table(("Change", "Result", "Times faster (99% interval)", "Remark"), rows)


def as_printed(tried: Sequence[Workaround] | None) -> dict[str, Any]:
    """Those that hold, and apart from them the rest."""
    if tried is None:
        return {"workarounds": None, "rejected": None}
    held, rejected = [], []
    for one in tried:
        data = {"change": one.change, "claim": one.claim and stamped(wording.as_json(one.claim))}
        if one.holds:
            held.append(data | {"only_for": one.only_for})
        else:
            rejected.append(data | {"dropped": wording.sentence(one.dropped)})
    return {"workarounds": held, "rejected": rejected}
