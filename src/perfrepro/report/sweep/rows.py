"""One issue of a sweep as the cells of its row, and the issues that share a cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from perfrepro.model.explanation import Explanation
from perfrepro.model.judgement import Judgement
from perfrepro.model.profile import TOP_LEVEL, Function
from perfrepro.model.sweep import Summary, Swept
from perfrepro.report import answers, bisection, commits, explanation, full, phrases, triage, view
from perfrepro.report.wording import as_json, clause

_LONGEST_NOTE = 300


def hot_function(found: Explanation) -> Function | None:
    holder = found.hot.account and found.hot.account.holder
    if not holder or holder.function.is_stripped or holder.function.name == TOP_LEVEL:
        return None
    return holder.function


def ratio_then(one: Swept) -> Judgement | None:
    real = one.triage.explanation.real
    return None if real.question else real.judged


def ratio_now(one: Swept) -> Judgement | None:
    return one.triage.explanation.at_newest


def _commits(found: Explanation) -> Iterator[tuple[str, str, view.Span]]:
    for verb, blame in (("came", found.commit.blame), ("went", found.fixing_commit.blame)):
        if blame and blame.commit:
            yield verb, blame.commit.hash, commits.link(blame.commit, blame)


def _releases(found: Explanation) -> Iterator[str]:
    since, mended, package = found.since.since, found.fixed.mended, found.real.package
    for verb, side, search in (("came", "slow", since), ("went", "fast", mended)):
        if other := bisection.companion_as_printed(search):
            yield f"{verb} with {other['package']} {other[side]}"
    if since and since.first_bad:
        yield f"came {'by' if since.between else 'in'} {package} {since.first_bad}"
    if mended and found.fixed.fixed_in:
        verb = "went" if found.still_slow is False else "mended only for a time"
        verb = "most went" if found.still_slow is not False and _is_smaller(found) else verb
        yield f"{verb} {'by' if mended.between else 'in'} {package} {found.fixed.fixed_in}"


def _is_smaller(found: Explanation) -> bool:
    return found.real.is_mostly_gone(found.at_newest)


def _note(one: Swept) -> str:
    """What was compared, or why nothing was."""
    found, real = one.triage.explanation, one.triage.explanation.real
    if one.failure:
        return clause(one.failure)
    if not (real.is_real and real.claim and real.judged):
        said = triage.opening(one.triage).sentences
        return view.plain(
            view.joined([said[0], said[-1]] if real.question and said[1:] else said[:1])
        )
    judged = [real.judged, *filter(None, [found.at_newest])]
    notes = [
        answers.on_newest(found) if one.state == "undecided" else None,
        "it is gone on a CPU, and was reported on a GPU" if one.state == "needs-gpu" else None,
        "the issue's figures do not say which side is slow, so check the pair"
        if real.claim.is_measured
        else None,
        "the results differ" if any(each.outputs == "differ" for each in judged) else None,
        "it has a caveat" if any(each.caveats for each in judged) else None,
        real.judged.says,
    ]
    return "; ".join(filter(None, notes))


def _at(judged: Judgement | None, package: str | None, release: str | None) -> view.Text:
    figure = judged and phrases.estimate(judged)
    return view.text(figure, package and release and f" in {package} {release}") if figure else ()


def cells(one: Swept) -> dict[str, view.Text]:
    found, issue = one.triage.explanation, one.issue
    address = issue.source if issue.is_remote else one.triage.url
    target = address and full.address(address).target
    function, note, real = hot_function(found), _note(one), found.real
    title = "" if one.triage.title == issue.name else f": {one.triage.title}"
    row = {
        "Issue": view.text(view.Span(issue.name, target=target), title),
        "State": view.text(one.state),
        "Then": _at(ratio_then(one), real.package, real.release),
        "Now": _at(ratio_now(one), real.package, found.newest.newest),
        "Release": view.joined(_releases(found), "; "),
        "Commit": view.joined(
            (view.text(f"{verb} with ", link) for verb, _, link in _commits(found)), "; "
        ),
        "Hot function": view.text(function and view.code(function.name[-80:])),
        "Note": view.text(note[:_LONGEST_NOTE], "…" * (len(note) > _LONGEST_NOTE)),
    }
    return triage.postable(row, one.triage)


def summary(one: Swept) -> Summary:
    row, newest = cells(one), one.triage.explanation.newest.newest
    facts = {name: view.plain(row[name]) for name in ("Release", "Commit", "Hot function")}
    return Summary(one.triage.title, one.state, one.text, facts | {"Newest release": newest or ""})


@dataclass(frozen=True)
class Group:
    shared: view.Text
    names: tuple[str, ...]


def groups(every: Sequence[Swept]) -> list[Group]:
    """A function of the issue's own script is its own, whatever its name."""
    by_commit: dict[object, Group] = {}
    by_function: dict[object, Group] = {}

    def note(among: dict[object, Group], key: object, name: str, *shared: object) -> None:
        earlier = among[key].names if key in among else ()
        among[key] = Group(view.text(*shared), (*earlier, name))

    for one in every:
        found, name = one.triage.explanation, one.issue.name
        for verb, commit, link in _commits(found):
            note(by_commit, (verb, commit), name, f"{verb} with commit ", link)
        if (function := hot_function(found)) and function.package:
            place = (view.code(function.name[-80:]), f" of {function.package}")
            key = function.package, function.name, "" if function.is_native else function.file
            note(by_function, key, name, "have their time in ", *place)
    merged: dict[tuple[str, ...], list[view.Text]] = {}
    for group in (*by_commit.values(), *by_function.values()):
        if group.names[1:]:
            merged.setdefault(group.names, []).append(group.shared)
    return [Group(view.joined(shared, ", and "), names) for names, shared in merged.items()]


def as_printed(one: Swept) -> dict[str, Any]:
    found = one.triage.explanation
    printed = triage.postable(explanation.as_printed(found), one.triage)
    if one.failure:
        printed["unknown"] = {"real": as_json(one.failure)}
    return printed | {
        "question": as_json(one.triage.draft or found.real.question),
        "source": one.issue.source,
        "state": one.state,
        "title": triage.postable(one.triage.title, one.triage),
        "folder": one.issue.folder,
    }
