"""A triage's answers, a sentence each: is it real, why, since when, is it fixed, what helps."""

import re

from perfrepro.model.finding import NO_FRAMEWORK, Finding
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.judgement import Judgement
from perfrepro.model.triage import Triage
from perfrepro.report import phrases, sentences, view, workarounds
from perfrepro.report.wording import sentence

_CAUSES = {
    "compile-time": "the time that compiling takes",
    "recompile": "compiling the same code again and again",
    "graph-breaks": "compiled code that falls back to Python",
    "data-loading": "waiting for data",
    "per-call-setup": "set-up that is repeated in every step",
    "dispatch-overhead": "a great many small operations",
    "host-conversion": "converting between Python values and tensors",
    "debug-mode": "a debugging mode",
    "threads": "the number of threads",
}
_LEAST_EXPLAINED = 0.2  # of the slowdown
_LONGEST_LINE = 80
_MOST_NAMED = 3


def _why_unknown(found: Triage, step: str) -> str | None:
    """None if the step has ended with an answer."""
    if step in found.unknown:
        why = sentences.clause(
            sentences.without_ids(sentence(found.unknown[step]), found.environments)
        )
        return f"unknown, as {why}"
    return None if step in found.done else "not known yet"


def _obstacle(question: str) -> str:
    """Without what it tells the user to edit, which is nothing to the thread."""
    if lost := re.findall(r"No lock could be made: (.*?)(?= Write envs/|$)", question):
        why = phrases.listing(dict.fromkeys(map(sentences.clause, lost)))
        return f", because the reporter's versions cannot be installed: {why}."
    asked = question[: question.rfind("?") + 1] or question
    return f", because the report leaves something open. {asked}"


def _real(found: Triage) -> list[view.Text]:
    if found.question:
        return [view.text(view.strong("Not tested"), _obstacle(sentence(found.question)))]
    if not (found.claim and found.judged):
        return [view.text(f"Whether this is real is {_why_unknown(found, 'real')}.")]
    return sentences.answer(
        found.claim, found.judged, found.device, found.environments, found.loaded, found.package
    )


def explaining(found: Triage) -> list[Finding]:
    """A finding is a cause only if it accounts for more than the fast side's whole time."""
    ratio = (found.judged and found.judged.ratio) or 1
    every = found.diagnosis.findings if found.diagnosis else ()
    return [
        one
        for one in every
        if one.cause in _CAUSES and one.share * ratio - 1 >= _LEAST_EXPLAINED * (ratio - 1)
    ]


def _at(found: Triage, place: str | None) -> view.Text:
    line = found.lines.get(place or "")
    if not line:
        return ()
    return view.text(" at ", view.code(line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE)))


def _cause(found: Triage) -> view.Text:
    if why := _why_unknown(found, "cause"):
        return view.text(f"The cause is {why}.")
    assert found.diagnosis
    if causes := explaining(found):
        top = causes[0]
        lead = "The cause" if top.confirmed else "The likely cause"
        at = _at(found, f"{top.file}:{top.line}")
        return view.text(f"{lead} is {_CAUSES[top.cause]}", at, f" ({top.share:.0%} of the time).")
    at = _at(found, found.diagnosis.busiest)
    if NO_FRAMEWORK in found.diagnosis.not_observed:
        return view.text(
            "The cause is unknown, as only torch, JAX and TensorFlow are examined for causes",
            view.text("; most of the time is spent", at) if at else (),
            ".",
        )
    if found.diagnosis.findings or not at:
        return view.text("No cause was found that explains it.")
    return view.text("No cause was found in the script itself, whose time is mostly spent", at, ".")


def _beside(found: Triage, step: str) -> str:
    """Another library that the script uses may have made the difference."""
    changed = [
        f"{name} {new}"
        for name, (_, new) in found.differences.get(step, {}).items()
        if new and name in found.loaded and name in FRAMEWORKS
    ]
    return f" (tested together with the change to {phrases.listing(changed)})" if changed else ""


def _since(found: Triage) -> view.Text:
    if why := _why_unknown(found, "since"):
        return view.text(f"When it began is {why}.")
    since = found.since
    if not (since and since.first_bad):
        return view.text(
            "When it began is unknown, as the report names no earlier, faster release."
        )
    step = f"{sentences.times(since.claim)} slower than {since.last_good}{_beside(found, 'since')}"
    if since.spread:
        return view.text(
            f"It grew over several releases, and {found.package} {since.first_bad} is {step}."
        )
    if since.between:
        among = phrases.listing(
            since.between[:_MOST_NAMED] + ["more"] * bool(since.between[_MOST_NAMED:])
        )
        return view.text(
            f"It began after {found.package} {since.last_good} and by {since.first_bad}, which is "
            f"{sentences.times(since.claim)} slower; {among} could not be tested."
        )
    return view.text(f"It began in {found.package} {since.first_bad}, which is {step}.")


def _compared(found: Triage, judged: Judgement) -> str:
    ratio = sentences.factor(judged.ratio or 1)
    if found.good and (judged.high or 1) < 1:
        return (
            f"it is {sentences.factor(1 / (judged.ratio or 1))} times faster than with {found.good}"
        )
    return (
        f"it takes {ratio} times as long as with {found.good}"
        if found.good
        else f"the ratio is {ratio}"
    )


def _undecided(found: Triage, judged: Judgement) -> str:
    if judged.ratio:
        return f"{_compared(found, judged)}, which decides nothing"
    if "cannot be had" in sentence(judged.reason or ""):
        return "it cannot be installed here"
    why = sentences.clause(sentence(judged.reason))
    return f"the code fails there ({why.partition(': ')[2]})" if judged.verdict == "failed" else why


def _on_newest(found: Triage) -> str:
    newest = f"the newest release, {found.package} {found.newest}"
    judged = found.later.get(found.newest or "")
    if judged is None and (why := _why_unknown(found, "newest")):
        return f"whether it is in the newest release is {why}"
    if judged is None:
        return f"there is no fix yet, as {found.package} {found.newest} is the newest release"
    if found.still_slow is None:
        return f"whether it is in {newest}, is unknown, as {_undecided(found, judged)}"
    is_rest_left = found.claim and (judged.low or 0) > found.claim.threshold
    state = "mostly gone" if is_rest_left else "gone"
    if found.still_slow:
        state = "back" if found.fixed_in else "still there"
    return f"it is {state} in {newest}, where {_compared(found, judged)}"


def _fixed(found: Triage) -> view.Text:
    newest, mended = _on_newest(found), found.mended
    if not (found.fixed_in and mended):
        why = _why_unknown(found, "fixed")
        if (
            found.still_slow is False
            and mended
            and mended.claim.verdict in ("not-reproduced", "reversed")
        ):
            newest += ", though the slow side has not become faster"
        elif found.still_slow is False:
            newest += (
                f"; which release mended it is {why or 'unknown, as no single one stands out'}"
            )
        return view.text(newest[0].upper(), newest[1:], ".")
    gain = (
        f"{sentences.times(mended.claim)} faster than {mended.first_bad}{_beside(found, 'fixed')}"
    )
    when = "by" if mended.between else "in"
    gone = f"It is gone {when} {found.package} {found.fixed_in}, which is {gain}"
    if found.fixed_in == found.newest:
        return view.text(f"{gone} and the newest release.")
    if found.still_slow is False:
        return view.text(f"{gone}, and {newest.replace('it is gone', 'still gone')}.")
    return view.text(f"{gone}, but {newest}.")


def _helps(found: Triage) -> view.Text:
    tried, why = found.workarounds or (), _why_unknown(found, "workarounds")
    if why and not workarounds.holding(tried):
        return view.text(f"What helps is {why}.")
    return workarounds.sentence(tried)


def opening(found: Triage) -> list[view.Text]:
    real = _real(found)
    if not found.is_real:
        return real
    rest = [_cause(found), _since(found), _fixed(found), _helps(found)]
    if len(real) > 1:  # a stopwatch at fault took two, so two others share one
        rest[1:3] = [view.text(view.plain(rest[1]).removesuffix("."), "; ", _lowered(rest[2]))]
    return real + rest


def _lowered(text: view.Text) -> str:
    words = view.plain(text)
    return words[0].lower() + words[1:]
