"""The report of a bisection."""

import math
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from perfrepro.model.bisection import Bisection, Companion
from perfrepro.model.commits import KeptSearch
from perfrepro.model.gauges import GAUGES
from perfrepro.model.judgement import Judgement
from perfrepro.model.search import Culprit, Search
from perfrepro.owned import OwnedFolder
from perfrepro.report import (
    canvas,
    commits,
    flame,
    functions,
    gauges,
    html,
    markdown,
    phrases,
    sentences,
    view,
    work,
)
from perfrepro.report.wording import as_json, sentence
from perfrepro.stored import encode, stamped

PLOT, COMMITS = "releases.png", "commits.json"
_MOST_NAMED, _MOST_HUNK_LINES = 6, 60


def _later_turns(search: Search, good: str, bad: str) -> Iterator[str]:
    """Where, among the later points that were measured, the slowdown goes away or comes back."""
    against, points = search.found.against_good, list(search.names)
    halfway, is_slow = search.found.level(good) * math.sqrt(search.found.claim.ratio or 1), True
    for point in (one for one in points[points.index(bad) + 1 :] if one in against):
        low, high = against[point].low or 0, against[point].high or math.inf
        if high < halfway if is_slow else low > halfway:
            is_slow = not is_slow
            yield f"It is {'slow' if is_slow else 'fast'} again at {search.names[point]}."


def _nothing_named(ends: Judgement, what: str, kind: str, *more: str) -> Iterator[str]:
    differ = "could not be compared" if ends.ratio is None else "show no slowdown"
    differ = "could not be told apart" if ends.verdict == "inconclusive" else differ
    yield f"The two {what} {differ}, so no {kind} is named."
    if ratio := phrases.with_interval(ends):
        yield f"The ratio is {ratio}."
    yield from more
    if ends.reason and ends.reason not in ends.caveats:
        yield f"The reason: {sentence(ends.reason).rstrip('.')}."


def _mended(search: Search, fast: str, slow: str) -> Iterator[str]:
    found, package = search.found, search.package
    if found.between:
        yield f"It became fast after {package} {slow}, and by {fast}."
    else:
        yield f"{package} {slow} is the last slow release, {fast} the first fast one."
    figure = f", {work.figure(search.asked)}" if search.asked else ""
    yield f"{sentences.with_ratio(found.claim.says, found.claim)}{figure}."
    if found.spread:
        yield "That is not all: the gain is spread over several releases."
    last, *_, first = search.names.values()
    if found.after:
        yield f"{slow} is already {sentences.better(found.after)} than {first}."
    if found.before:
        yield f"{last} is another {sentences.better(found.before)} than {fast}."
    yield from work.remarks(found.claim)


def not_its_own(found: Companion, package: str | None, is_fix: bool) -> str:
    lead = f"The {'gain' if is_fix else 'slowdown'} does not come from {package} itself"
    if not (found.package and found.judged):
        listed = {n: pair[::-1] if is_fix else pair for n, pair in found.differences.items()}
        locks = " and ".join((found.slow, found.fast)[:: 1 if is_fix else -1])
        return f"{lead}, and the locks of {locks} also differ in: {changes(listed)}."
    fast, slow = found.differences[found.package]
    if is_fix:
        step = f"{sentences.better(found.judged)} with {found.package} {fast} than with {slow}"
    else:
        step = f"{sentences.worse(found.judged)} with {found.package} {slow} than with {fast}"
    return f"{lead}: with {package} {found.slow} on both sides, it is {step}."


def _answer(search: Search) -> Iterator[str]:
    found, names = search.found, search.names
    kind, package = ("release", f"{search.package} ") if search.package else ("commit", "")
    claim = found.claim
    if found.companion:
        yield not_its_own(found.companion, search.package, search.is_fix)
        return
    if found.first_bad is None or found.last_good is None:
        more = [] if search.package else ["Edits that are not committed were not measured."]
        yield from _nothing_named(claim, "ends", kind, *more)
        return
    good, bad = names[found.last_good], names[found.first_bad]
    if search.is_fix:
        yield from _mended(search, good, bad)
        return
    if len(found.between) > _MOST_NAMED:
        yield f"It became slow after {package}{good}, and by {bad}."
    elif found.between:
        among = phrases.listing([*map(names.__getitem__, found.between), bad])
        yield f"It became slow after {package}{good}, within {among}."
    else:
        subject = f" (“{search.subjects[found.first_bad]}”)" if search.subjects else ""
        yield f"{package}{good} is the last good {kind}, {bad} the first bad{subject}."
    figure = f", {work.figure(search.asked)}" if search.asked else ""
    yield f"{sentences.with_ratio(claim.says, claim)}{figure}."
    if found.spread:
        yield f"That is not all: the slowdown is spread over several {kind}s."
    first, *_, last = names.values()
    if found.before:
        yield f"{good} is already {sentences.worse(found.before)} than {first}."
    if found.after:
        yield f"{last} is another {sentences.worse(found.after)} than {bad}."
    yield from _later_turns(search, found.last_good, found.first_bad)
    yield from work.remarks(claim)


def _culprit(culprit: Culprit, has_release: bool) -> Iterator[str]:
    ends, count = culprit.ends, len(culprit.differences)
    if ends.verdict != "reproduced":
        yield from _nothing_named(ends, "environments", "package")
        return
    if not (culprit.moved and culprit.judged):
        yield "No single package stands out."
    else:
        moved = changes(
            {name: culprit.differences.get(name, [None, None]) for name in culprit.moved}
        )
        lead = "A part of it comes" if culprit.is_spread else "It comes"
        together = "; these could not be tested apart" * (len(culprit.moved) > 1)
        yield f"{lead} with {moved}{together}."
        if count > len(culprit.moved) and not has_release:
            yield f"That change alone makes it {sentences.worse(culprit.judged)}."
    if count > len(culprit.moved) or not has_release:
        among = f", and {count} packages differ between them" * (count > 1)
        yield f"{sentences.with_ratio(ends.says, ends)}{among}."


def changes(differences: Mapping[str, list[str | None]]) -> str:
    return "; ".join(
        f"{n} {old or 'absent'} to {new or 'absent'}" for n, (old, new) in differences.items()
    )


def measured(judged: Judgement | None) -> str:
    return "The figure" if judged and judged.metric in GAUGES else "Time"


def plot(
    title: str,
    names: Mapping[str, str],
    against: Mapping[str, Judgement | None],
    spans: Mapping[str, tuple[str, str]],
    is_backwards: bool = False,
) -> Figure:
    """`names` are in order. A point that was skipped stands `against` the first with None."""
    points = list(names)
    figure = canvas.page(f"{title}, with 99% intervals", 4)
    axes = figure.subplots()
    axes.set_yscale("log")
    axes.plot(0, 1, "o", color=canvas.BLUE)
    axes.axhline(1, color="black", linewidth=0.8)
    for point, judged in against.items():
        if judged and judged.ratio:
            place = points.index(point)
            limits = [judged.low or judged.ratio, judged.high or judged.ratio]
            axes.plot([place, place], limits, color=canvas.BLUE)
            axes.plot(place, judged.ratio, "o", color=canvas.BLUE)
    for (label, span), colour in zip(spans.items(), ("#f6ddd0", "#d8eee4"), strict=False):
        axes.axvspan(points.index(span[0]), points.index(span[1]), color=colour, label=label)
        axes.legend(loc="best")
    shown = [p for p in points if p in against or p == points[0] or len(points) <= 30]
    labels = [names[p] if against.get(p, True) else f"{names[p]} (skipped)" for p in shown]
    axes.set_xticks([points.index(point) for point in shown], labels, rotation=45, ha="right")
    canvas.plain_log(axes.yaxis, "×")
    axes.set_ylabel(f"relative to {names[points[0]]}")
    axes.grid(axis="y")
    axes.xaxis.set_inverted(is_backwards)
    return figure


def page(search: Search) -> view.Page:
    found, names = search.found, search.names
    culprit, account = search.culprit, search.account
    has_release = bool(names) and search.package != "python"
    said = list(_culprit(culprit, has_release)) if culprit else []
    first, *rest = said + (list(_answer(search)) if has_release else [])
    more: tuple[object, ...] = (
        account and functions.sentence(account),
        commits.sentence(search.blame, search.is_fix),
    )
    more += tuple(gauges.account(found.claim))
    hunks = "\n".join(search.hunks).split("\n")
    rows = (
        (name, phrases.with_interval(found.against_good[point]), "")
        if point in found.against_good
        else (name, "", sentence(found.skipped[point])[:200])
        for point, name in names.items()
        if point in found.against_good or point in found.skipped
    )
    against = f"Against {next(iter(names.values()), '')} (99% interval)"
    return view.page(
        view.Paragraph(view.joined([view.strong(first), *rest, *filter(None, more)])),
        view.bullets(f"Caveat: {sentence(one)}" for one in found.claim.caveats),
        view.table(("Release" if search.package else "Commit", against, "Skipped"), rows),
        view.paragraph(f"The last two locks also differ in: {changes(search.differences)}.")
        if search.differences
        else None,
        view.paragraph(f"The two environments differ in: {changes(culprit.differences)}.")
        if culprit
        else None,
        functions.table(account) if account else None,
        functions.operators(account) if account else None,
        view.page(
            view.paragraph("What changed in these functions:"),
            view.Code(
                "\n".join(hunks[:_MOST_HUNK_LINES] + ["…"] * (len(hunks) > _MOST_HUNK_LINES))
            ),
        )
        if search.hunks
        else None,
        commits.details(search.blame, search.is_fix),
    )


def companion_as_printed(found: Bisection | None) -> dict[str, str | None] | None:
    own = found and found.companion
    if not (own and own.package):
        return None
    fast, slow = own.differences[own.package]
    return {"package": own.package, "fast": fast, "slow": slow}


def as_printed(search: Search) -> dict[str, Any]:
    found, culprit = search.found, search.culprit
    blames = (None, search.blame) if search.is_fix else (search.blame, None)
    printed: dict[str, Any] = as_json(found) | commits.as_printed(*blames) | {"fixed_in": None}
    if search.is_fix:
        printed |= {"last_good": None, "first_bad": None}
        printed |= {"last_bad": found.first_bad, "fixed_in": found.last_good}
    if not (search.package or culprit or found.between):
        printed["first_bad_commit"] = found.first_bad
    return printed | {
        "claim": stamped(printed["claim"]),
        "companion": companion_as_printed(found),
        "differences": search.differences,
        "package": search.package,
        "moved": culprit and culprit.moved,
        "hot": functions.as_printed(search.account),
        "hunks": search.hunks,
    }


def _kept(search: Search) -> KeptSearch | None:
    found, blame, asked = search.found, search.blame, search.asked
    if not (search.package and blame and blame.jumps and asked):
        return None
    return KeptSearch(
        search.package,
        slow=str(found.first_bad),
        fast=str(found.last_good),
        is_fix=search.is_fix,
        script=asked.slow.module or Path(asked.slow.workload).name,
        figure=asked.slow.figure,
        held=search.held,
        blame=blame,
        machine=search.machine,
        day=date.today().isoformat(),
    )


def write_bisection(folder: Path, search: Search) -> None:
    found, ours = search.found, OwnedFolder(folder)
    point = f"release of {search.package}" if search.package else "commit"
    title = f"{measured(found.claim)} against the {point}"
    spans = {}
    if found.last_good and found.first_bad:
        way = "fast" if search.is_fix else "slow"
        spans[f"where it became {way}"] = (found.last_good, found.first_bad)
    against = {**found.against_good, **dict.fromkeys(found.skipped)}
    files = dict(flame.files(search.account)) if search.account else {}
    pictures = [view.Picture(flame.title(search.account), flame.PLOT)] if search.account else []
    if search.names:
        files[PLOT] = canvas.as_png(plot(title, search.names, against, spans, search.is_fix))
        pictures.insert(0, view.Picture(title, PLOT))
    else:
        title = f"{measured(found.claim)} against the packages"
    if kept := _kept(search):
        files[COMMITS] = f"{encode(kept, indent=1)}\n".encode()
    ours.write_all(files)
    ours.remove({PLOT, COMMITS, flame.PLOT, flame.PROFILES} - files.keys())
    method = view.paragraph(
        f"Measured with perfrepro on {phrases.machine(search.machine)}. " if search.machine else "",
        "Each release is locked with the packages of its own day. "
        * bool(search.package and not search.culprit),
        "The other packages stay as they are, unless a release needs them to move. "
        * bool(search.culprit),
        "Times leave out the import of libraries, and intervals are 99% t intervals over fresh "
        "processes that take turns.",
    )
    whole = view.page(view.Heading(1, title), page(search), *pictures, method)
    ours.write_all({"report.md": markdown.render(whole), "report.html": html.render(whole, folder)})
