"""A triage's comment, and the same as a page with its plot."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from packaging.version import Version

from perfrepro.model import frameworks
from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Why
from perfrepro.model.triage import Triage
from perfrepro.owned import OwnedFolder
from perfrepro.report import (
    answers,
    bisection,
    canvas,
    comment,
    full,
    html,
    markdown,
    phrases,
    sentences,
    tables,
    view,
    workarounds,
)
from perfrepro.report.wording import sentence

Row = tuple[object, Judgement]


def _main_rows(found: Triage) -> Iterator[Row]:
    """Each comparison that the opening rests on, once."""
    package, since, mended = found.package, found.since, found.mended
    if found.judged:
        yield (
            f"{package} {found.release} against {found.good}" if found.good else "as reported",
            found.judged,
        )
    if since and since.first_bad and since.claim != found.judged:
        yield f"{package} {since.first_bad} against {since.last_good}", since.claim
    if mended and found.fixed_in:
        yield f"{package} {mended.first_bad} against {found.fixed_in}", mended.claim
    if judged := found.later.get(found.newest or ""):
        yield (
            f"{package} {found.newest} against {found.good}"
            if found.good
            else f"the same with {package} {found.newest}",
            judged,
        )
    for one in workarounds.holding(found.workarounds or ()):
        if one.claim:
            yield view.text("without and with ", workarounds.label(one.change)), one.claim


def _table(found: Triage) -> view.Table | None:
    rows, said = [], set[Why]()
    for label, judged in _main_rows(found):
        if found.claim and judged.ratio:
            times = (
                phrases.reading(found.claim, v) for v in (judged.slow_seconds, judged.fast_seconds)
            )
            caveats = sentences.without_ids(
                " ".join(sentence(c) for c in judged.caveats if c not in said), found.environments
            )
            said |= {*judged.caveats}
            rows.append(
                (
                    label,
                    " against ".join(times),
                    phrases.with_interval(judged),
                    phrases.reported(judged.reported),
                    caveats,
                )
            )
    return view.table(("Compared", "Times", tables.RATIO, "Reported", "Caveat"), rows)


def _against_good(found: Triage) -> dict[str, Judgement | None]:
    """In order. Where the sides are two pieces of code, it is the one against the other."""
    since = found.since
    every: dict[str, Judgement | None] = {found.release or "0": found.judged, **found.later}
    every |= {**since.against_good, **dict.fromkeys(since.skipped)} if since else {}
    return {release: every[release] for release in sorted(every, key=Version)}


def _releases(found: Triage) -> view.Page:
    skipped = {r: why for s in (found.since, found.mended) if s for r, why in s.skipped.items()}
    rows = [
        (
            release,
            phrases.with_interval(judged) if judged else "",
            skipped.get(release) or (judged and " ".join(phrases.remarks(judged))),
        )
        for release, judged in _against_good(found).items()
    ]
    way_back = found.mended.against_good if found.mended else {}
    fastest = found.newest if found.newest not in way_back and len(way_back) > 1 else None
    back = [(r, phrases.with_interval(way_back[r])) for r in sorted(way_back, key=Version)]
    locks = (
        f"Where it {words}, the locks also differ in: {bisection.changes(found.differences[step])}."
        for step, words in (("since", "began"), ("fixed", "went away"))
        if found.differences.get(step)
    )
    against = f"Against {found.good}" if found.good else "Slow side against fast side"
    return view.page(
        view.table((found.package or "", against, "Remark"), rows) if len(rows) > 1 else None,
        view.table((found.package or "", f"Slow side against that of {fastest}"), back)
        if fastest
        else None,
        view.bullets(locks),
    )


def _setting(found: Triage) -> view.Page:
    machines = [phrases.machine(found.machine)] if found.machine else []
    judged, claim = found.judged, found.claim
    facts: list[object] = [found.url and view.text("The report: ", full.address(found.url))]
    if judged and claim:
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
        comment.method(machines, found.device, [sentence(judged.slices)] if judged else [])
        if machines
        else None,
        view.bullets([*facts, *found.notes]),
        view.paragraph(
            f"To repeat this with perfrepro {version('perfrepro')}, in the folder of its case:"
        ),
        view.Code(found.command),
    )


def page(found: Triage, picture: view.Picture | None = None) -> view.Page:
    small = sentences.other_hardware(filter(None, [found.judged]))
    seen = tables.findings({"the slow side": found.diagnosis}) if found.diagnosis else None
    return view.page(
        view.Paragraph(view.joined(answers.opening(found))),
        _table(found),
        view.paragraph(small) if small else None,
        picture,
        view.fold("Releases that were measured", _releases(found)),
        view.fold("What was seen in the slow side", seen),
        view.fold("Workarounds that were tried", workarounds.table(found.workarounds or ())),
        view.fold("Machine, versions and assumptions", _setting(found)),
    )


def write_triage(folder: Path, found: Triage) -> None:
    ours, picture, against = OwnedFolder(folder), None, _against_good(found)
    ours.write("comment.md", markdown.render(page(found)))
    if found.good and len(against) > 1 and all(Version(found.good) < Version(r) for r in against):
        title, spans = f"Time against the release of {found.package}", {}
        if found.since and found.since.last_good and found.since.first_bad:
            spans["where it became slow"] = (found.since.last_good, found.since.first_bad)
        names = {release: release for release in (found.good, *against)}
        ours.write(bisection.PLOT, canvas.as_png(bisection.plot(title, names, against, spans)))
        picture = view.Picture(title, bisection.PLOT)
    whole = view.page(view.Heading(1, found.title), page(found, picture))
    ours.write_all({"report.html": html.render(whole, folder), "repeat.sh": _script(found)})


def _script(found: Triage) -> str:
    return f'#!/bin/sh\ncd "$(dirname "$0")" && exec {found.command} "$@"\n'
