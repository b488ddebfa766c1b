"""A triage's comment, and the same as a page with its plot."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

from perfrepro.model import frameworks
from perfrepro.model.reason import Reason, Verbatim
from perfrepro.model.reasons.steps import CaseIsDraft
from perfrepro.model.secrets import concealed, secrets_of
from perfrepro.model.triage import Triage
from perfrepro.owned import OwnedFolder
from perfrepro.report import (
    answers,
    bisection,
    canvas,
    comment,
    courses,
    explanation,
    flame,
    full,
    html,
    markdown,
    phrases,
    sentences,
    timings,
    view,
)
from perfrepro.report.opening import Opening, Said
from perfrepro.report.pairs import with_one_ratio_each
from perfrepro.report.wording import clause, sentence
from perfrepro.stored import with_text

T = TypeVar("T")
_LONGEST_SCRIPT = 20_000  # characters; a comment on GitHub holds 65,536


def postable(value: T, triage: Triage) -> T:
    claim = triage.explanation.real.claim
    cells = claim.cells if claim else ()
    known = [secret for cell in cells for secret in secrets_of(cell.variables, cell.arguments)]
    return with_text(value, lambda text: concealed(text, known))


def _obstacle(draft: CaseIsDraft) -> view.Text:
    if draft.lock_failures:
        why = phrases.listing(dict.fromkeys(clause(Verbatim(one)) for one in draft.lock_failures))
        return view.text(f", because its packages cannot be installed: {why}.")
    return _left_open(draft)


def _left_open(question: Reason) -> view.Text:
    """What follows the last question mark tells the user what to edit, not the thread."""
    text = sentence(question)
    parts = re.split(r"`([^`]+)`", text[: text.rfind("?") + 1] or text)
    asked = (view.code(part) if n % 2 else part for n, part in enumerate(parts))
    return view.text(", because the report leaves something open. ", *asked)


def _without_verdict(triage: Triage) -> list[Said]:
    found, real = triage.explanation, triage.explanation.real
    assert real.claim
    times = sentences.times_alone(
        real.claim, real.timings, triage.device, real.environments, real.loaded, real.subjects
    )
    if real.question is None:
        return [times, view.text(f"The verdict is {answers.why_unknown(real)}.")]
    return [times, *filter(None, [answers.spent(found)]), view.text(sentence(real.question))]


def _said(triage: Triage) -> Sequence[Said]:
    found, real = triage.explanation, triage.explanation.real
    if triage.draft:
        return [view.text(view.strong("Not tested"), _obstacle(triage.draft))]
    if (
        real.claim
        and any(one.seconds for one in real.timings)
        and (real.question or not real.judged)
    ):
        return _without_verdict(triage)
    if real.question:
        return [view.text(view.strong("Not tested"), _left_open(real.question))]
    if not (real.claim and real.judged):
        return [view.text(f"Whether this is real is {answers.why_unknown(real)}.")]
    first = sentences.answer(
        real.claim,
        real.judged,
        triage.device,
        real.environments,
        real.loaded,
        real.subjects,
        real.timings,
    )
    if not real.is_real:
        return first
    own, why = answers.against(found), answers.cause(found)
    return [*first, answers.origin(found), own, why, *answers.releases(found), answers.helps(found)]


def _as_shown(triage: Triage) -> Triage:
    return replace(triage, explanation=with_one_ratio_each(triage.explanation))


def opening(triage: Triage) -> Opening:
    return Opening.of(_said(_as_shown(triage)))


def _setting(triage: Triage) -> view.Page:
    found = triage.explanation.real
    machines = [phrases.machine(found.machine)] if found.machine else []
    judged, claim = found.judged, found.claim
    facts: list[object] = [triage.url and view.text("The report: ", full.address(triage.url))]
    if judged and claim and not found.is_one_side:
        facts.append(f"{judged.says}: {judged.verdict}. {' '.join(phrases.remarks(judged))}")
    if judged and claim and judged.ratio:
        facts.append(f"{phrases.against(claim, judged)}, over {judged.rounds} rounds.")
        facts.append(
            (fair := phrases.fairly(judged))
            and f"With the device waited for and compiling apart: {fair}."
        )
    for one in found.environments.values():
        named = (
            f"{name} {one.packages[name]}"
            for name in found.loaded
            if name in one.packages
            and name in (found.package, *frameworks.PACKAGES, *frameworks.NUMERIC)
        )
        facts.append(one.python and f"{one.name}: {', '.join([f'Python {one.python}', *named])}.")
    return view.page(
        comment.method(machines, triage.device, [sentence(judged.slices)] if judged else [])
        if machines
        else None,
        view.bullets([*facts, *triage.notes, f"This is from perfrepro {version('perfrepro')}."]),
    )


def finding(triage: Triage) -> str:
    return view.plain(opening(triage).sentences[0])


def _repeating(triage: Triage) -> view.Fold | None:
    if triage.script and len(triage.script) <= _LONGEST_SCRIPT:
        return view.fold(
            "A script that repeats this with uv run", view.Code(triage.script.rstrip(), "python")
        )
    return None


def page(triage: Triage, pictures: view.Page = ()) -> view.Page:
    said, triage = opening(triage), _as_shown(triage)
    small = sentences.other_hardware(filter(None, [triage.explanation.real.judged]))
    whole = view.page(
        said.top(),
        timings.remarks(triage.remarks, triage.reader),
        None if triage.explanation.real.question else explanation.table(triage.explanation),
        timings.table(triage.explanation.real.timings),
        view.paragraph(small) if small else None,
        pictures,
        explanation.folds(triage.explanation),
        said.fold(),
        _repeating(triage),
        view.fold("Machine, versions and assumptions", _setting(triage)),
    )
    return postable(whole, triage)


def write_triage(folder: Path, triage: Triage) -> None:
    ours, pictures = OwnedFolder(folder), []
    ours.write("comment.md", markdown.render(page(triage)))
    if account := postable(triage.explanation.hot.account, triage):
        ours.write_all(flame.files(account))
        pictures.append(view.Picture(flame.title(account), flame.PLOT))
    else:
        ours.remove([flame.PLOT, flame.PROFILES])
    if plot := explanation.plot(triage.explanation):
        ours.write(bisection.PLOT, plot)
        title = explanation.plot_title(triage.explanation)
        pictures.append(view.Picture(title, bisection.PLOT))
    if course := courses.plot([postable(triage.explanation.real.judged, triage)]):
        ours.write(courses.PLOT, canvas.as_png(course))
        pictures.append(view.Picture(courses.TITLE, courses.PLOT))
    heading = view.Heading(1, postable(triage.title, triage))
    whole = view.page(heading, page(triage, tuple(pictures)))
    ours.write_all({"report.html": html.render(whole, folder), "repeat.sh": _script(triage)})


def _script(triage: Triage) -> str:
    return f'#!/bin/sh\ncd "$(dirname "$0")" && exec {triage.command} "$@"\n'
