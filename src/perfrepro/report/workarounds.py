"""Workarounds in words."""

from collections.abc import Sequence

from perfrepro.model.judgement import FASTER_BUT_UNCHECKED
from perfrepro.model.stopwatch import METRIC
from perfrepro.model.workaround import Workaround
from perfrepro.report import phrases, sentences, view, wording

_MOST_NAMED = 3
_LONGEST = 70  # characters of a line that a sentence holds


def _how(change: str) -> view.Text:
    if change.startswith("the "):  # a commenter's code
        return view.text(change)
    if change.startswith("import "):
        cached = "cache_dir" in change
        if len(change) > _LONGEST:
            what = "a compile cache, from the second run on" if cached else "a first line of code"
            return view.text(f"{what} (in the table)")
        return view.text(view.code(change), " as the first line")
    return view.text(view.code(change))


def label(change: str) -> view.Text:
    return view.text(change if change.startswith("the ") else view.code(change))


def holding(tried: Sequence[Workaround]) -> list[Workaround]:
    return [one for one in tried if one.holds][:_MOST_NAMED]


def sentence(tried: Sequence[Workaround]) -> view.Text:
    if held := holding(tried):
        parts = [
            view.text(_how(one.change), f" makes it {sentences.times(one.claim)} faster")
            for one in held
            if one.claim
        ]
        doubt = ", and with the caveat below" * any(o.claim and o.claim.caveats for o in held)
        return view.text(
            f"What helps, with the same results{doubt}: ", view.joined(parts, "; "), "."
        )
    faster = [
        (o.change, o.claim)
        for o in tried
        if o.claim and FASTER_BUT_UNCHECKED in wording.sentence(o.claim.reason or "")
    ]
    if faster:
        lacks = "the timed code returns" if faster[0][1].metric == METRIC else "the script prints"
        # Another release is what the reader would try next; a commenter's code may be wrong.
        releases = [
            view.text(", though ", _how(change), f" makes it {sentences.times(claim)} faster")
            for change, claim in faster
            if change.startswith("pip install")
        ]
        return view.text(
            f"No workaround could be verified, as {lacks} no result that can be compared",
            *releases[:1],
            ".",
        )
    if not tried:
        return view.text("No known workaround fits this script.")
    return view.text(f"No workaround was verified among the {len(tried)} that were tried.")


def table(tried: Sequence[Workaround]) -> view.Table | None:
    def row(one: Workaround) -> tuple[object, ...]:
        if one.claim is None:
            return label(one.change), "dropped", "", one.dropped
        result = "holds" if one.holds else sentences.RESULTS[one.claim.verdict]
        remarks = " ".join(phrases.remarks(one.claim))
        if one.claim.outputs == "differ":
            result = "rejected"
            remarks = remarks if "outputs differ" in remarks else f"the outputs differ; {remarks}"
        return label(one.change), result, phrases.with_interval(one.claim), remarks

    rows = map(row, sorted(tried, key=lambda one: (not one.holds, one.claim is None)))
    return view.table(("Change", "Result", "Times faster (99% interval)", "Remark"), rows)
