"""The tables, the plot and the JSON of an explanation, for a triage and for a case's comment."""

from collections.abc import Iterator
from typing import Any

from packaging.version import Version

from perfrepro.model.explanation import Blamed, Explanation
from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Reason
from perfrepro.report import (
    bisection,
    canvas,
    commits,
    functions,
    phrases,
    tables,
    timings,
    view,
    workarounds,
)
from perfrepro.report.pairs import pair_of
from perfrepro.report.wording import as_json, clause, in_a_row, sentence
from perfrepro.stored import stamped


def plot_title(found: Explanation) -> str:
    return f"{bisection.measured(found.real.judged)} against the release of {found.real.package}"


def _rows(found: Explanation) -> Iterator[tuple[object, Judgement]]:
    """Each comparison that the opening rests on, once."""
    real, since, mended = found.real, found.since.since, found.fixed.mended
    package, good, fixed_in = real.package, real.good, found.fixed.fixed_in
    if real.judged:
        names = real.claim.choice.names if real.claim and real.claim.choice else ()
        sides = " against ".join(names) if len(names) > 1 else "as reported"
        yield f"{package} {real.release} against {good}" if good else sides, real.judged
    if since and since.first_bad:
        yield f"{package} {since.first_bad} against {since.last_good}", since.claim
    for other in (one.companion for one in (since, mended) if one):
        if other and other.package and other.judged:
            fast, slow = other.differences[other.package]
            yield f"{other.package} {slow} against {fast}", other.judged
    yield from commits.rows(found.commit.blame, is_fix=False)
    if mended and fixed_in:
        yield f"{package} {mended.first_bad} against {fixed_in}", mended.claim
    yield from commits.rows(found.fixing_commit.blame, is_fix=True)
    if (own := found.against).judged:
        yield f"{own.name} against {good}" if good else f"the same with {own.name}", own.judged
    if own.gain:
        yield f"the slow side as reported, against {own.name}", own.gain
    for release, judged in found.newest.later.items():
        label = f"{package} {release}"
        yield f"{label} against {good}" if good else f"the same with {label}", judged
    for one in workarounds.holding(found.workarounds.workarounds or ()):
        if one.claim:
            yield view.text("without and with ", workarounds.label(one)), one.claim


def table(found: Explanation) -> view.Table | None:
    rows, said, claim = [], set[Reason](), found.real.claim
    shown = set()
    for label, judged in _rows(found):
        if claim and judged.ratio and (key := (pair_of(judged), judged.ratio)) not in shown:
            shown.add(key)
            times = phrases.values(claim, judged)
            caveats = " ".join(sentence(one) for one in judged.caveats if one not in said)
            said |= {*judged.caveats}
            ratio, reported = phrases.with_interval(judged), phrases.reported(judged.reported)
            rows.append((label, " against ".join(times), ratio, reported, caveats))
    return view.table(
        ("Compared", tables.figures_of([claim]), tables.RATIO, "Reported", "Caveat"), rows
    )


def _against_good(found: Explanation) -> dict[str, Judgement | None]:
    """In order. Where the sides are two pieces of code, it is the one against the other."""
    every: dict[str, Judgement | None] = {found.real.release or "0": found.real.judged}
    every |= found.later
    if since := found.since.since:
        every |= {**since.against_good, **dict.fromkeys(since.skipped)}
    return {release: every[release] for release in sorted(every, key=Version)}


def _releases(found: Explanation) -> view.Page:
    real, mended, newest = found.real, found.fixed.mended, found.newest.newest
    searches = filter(None, (found.since.since, mended))
    skipped = {release: why for one in searches for release, why in one.skipped.items()}
    rows = [
        (
            release,
            phrases.with_interval(judged) if judged else "",
            sentence(skipped.get(release)) or (judged and in_a_row(phrases.remarks(judged))),
        )
        for release, judged in _against_good(found).items()
    ]
    way_back = mended.against_good if mended else {}
    back = [(r, phrases.with_interval(way_back[r])) for r in sorted(way_back, key=Version)]
    locks = (
        f"Where it {words}, the locks also differ in: {bisection.changes(answer.differences)}."
        for answer, words in ((found.since, "began"), (found.fixed, "went away"))
        if answer.differences
    )
    own = found.against
    given = (
        own.differences and f"With {own.name}, these differ: {bisection.changes(own.differences)}."
    )
    against = f"Against {real.good}" if real.good else "Slow side against fast side"
    return view.page(
        view.table((real.package or "", against, "Remark"), rows) if len(rows) > 1 else None,
        view.table((real.package or "", f"Slow side against that of {newest}"), back)
        if newest not in way_back and len(way_back) > 1
        else None,
        view.bullets([*locks, given or None]),
    )


def _commits(answer: Blamed, is_fix: bool) -> view.Page:
    why = answer.unknown and f"The search for a commit did not end, as {clause(answer.unknown)}."
    return view.page(commits.details(answer.blame, is_fix), view.paragraph(why) if why else None)


def folds(found: Explanation) -> view.Page:
    diagnosis, tried = found.cause.diagnosis, found.workarounds.workarounds
    seen = tables.findings({"the slow side": diagnosis}) if diagnosis else None
    return view.page(
        functions.fold(found.hot.account),
        view.fold("Releases that were measured", _releases(found)),
        view.fold(
            "Commits",
            *dict.fromkeys((*_commits(found.commit, False), *_commits(found.fixing_commit, True))),
        ),
        view.fold("What was seen in the slow side", seen),
        view.fold("Workarounds that were tried", workarounds.table(tried or ())),
    )


def plot(found: Explanation) -> bytes | None:
    """Time against release, where there is a good one to start from."""
    good, against, since = found.real.good, _against_good(found), found.since.since
    if not (good and len(against) > 1 and all(Version(good) < Version(r) for r in against)):
        return None
    spans = {}
    if since and since.last_good and since.first_bad:
        spans["where it became slow"] = (since.last_good, since.first_bad)
    names = {release: release for release in (good, *against)}
    title = plot_title(found)
    return canvas.as_png(bisection.plot(title, names, against, spans))


def as_printed(found: Explanation) -> dict[str, Any]:
    judged, since, diagnosis = found.real.judged, found.since.since, found.cause.diagnosis
    is_refuted = judged and judged.verdict in ("not-reproduced", "reversed")
    findings = diagnosis.findings if diagnosis else () if is_refuted else None
    return {
        "claim": None if found.real.is_one_side else judged and stamped(as_json(judged)),
        "timings": timings.as_printed(found.real.timings),
        "package": found.real.package,
        "last_good": since and since.last_good,
        "first_bad": since and since.first_bad,
        "newest": found.newest.newest,
        "still_slow": found.still_slow,
        "left": found.at_newest and found.at_newest.ratio,
        "fixed_in": found.fixed.fixed_in,
        "came_with": bisection.companion_as_printed(since),
        "went_with": bisection.companion_as_printed(found.fixed.mended),
        **commits.as_printed(found.commit.blame, found.fixing_commit.blame),
        "against": found.against.judged and stamped(as_json(found.against.judged)),
        "hot": functions.as_printed(found.hot.account),
        "findings": as_json(findings),
        **workarounds.as_printed(() if is_refuted else found.workarounds.workarounds),
        "unknown": as_json(found.unknown),
        "question": as_json(found.real.question),
    }
