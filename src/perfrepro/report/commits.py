"""The commits that brought a slowdown or removed it, and those that are only suspects."""

import json
import re
from typing import Any

from packaging.version import Version

from perfrepro.model import says as saying
from perfrepro.model.case import Case
from perfrepro.model.commits import Blame, Commit, Jump, KeptSearch
from perfrepro.model.judgement import Judgement
from perfrepro.report import phrases, sentences, view, wording
from perfrepro.report.wording import as_json
from perfrepro.stored import restore


def link(commit: Commit, blame: Blame) -> view.Span:
    address = blame.address and blame.address.removesuffix(".git")
    return view.Span(commit.short, target=address and f"{address}/commit/{commit.hash}")


def _pull(commit: Commit, blame: Blame) -> view.Span | None:
    address = re.match(r"https://github\.com/.+?(?=\.git$|$)", blame.address or "")
    target = f"{address[0]}/pull/{commit.pull}" if address else None
    return view.Span(f"pull request {commit.pull}", target=target) if commit.pull else None


def _named(commit: Commit, blame: Blame) -> view.Text:
    about = view.joined(
        filter(None, (commit.subject and sentences.quoted(commit.subject), _pull(commit, blame))),
        ", ",
    )
    return view.text(link(commit, blame), view.text(" (", about, ")") if about else ())


def of_jump(jump: Jump, blame: Blame, is_fix: bool) -> view.Text:
    step = sentences.better(jump.judged) if is_fix else sentences.worse(jump.judged)
    results = ", with different results" if jump.judged.outputs == "differ" else ""
    if jump.untested:
        rest = (
            f" or one of the {jump.untested} before it that could not be tested ({step}{results})"
        )
        return view.text("commit ", _named(jump.commit, blame), rest)
    rest = f", which is {step} than its parent{results}"
    return view.text("commit ", _named(jump.commit, blame), rest)


def _nightlies(blame: Blame) -> str:
    found = blame.nightlies
    ends = sorted(filter(None, (found.last_good, found.first_bad) if found else ()), key=Version)
    return f"; nightly builds narrow it to after {ends[0]} and by {ends[1]}" if ends else ""


def clause(blame: Blame | None, is_fix: bool, where: str = "", is_start: bool = False) -> view.Text:
    """Empty where nothing was measured. `where` is such as "in jax 0.7.1"."""
    if blame is None or not (blame.why_not or blame.jumps):
        return ()
    if blame.why_not:
        lead = "no commit is named for the fix" if is_fix else "no commit is named"
        count = len(blame.suspects) + blame.more_suspects
        listed = f" (see the {'suspect' if count == 1 else 'suspects'} under “Commits”)"
        why = wording.clause(blame.why_not)
        rest = view.text(f", as {why}{_nightlies(blame)}{listed * bool(count)}")
    else:
        lead = f"{'it' if blame.is_whole else 'a part of it'} {'went' if is_fix else 'came'}"
        lead += f" {where}," if where else ""
        steps = f" in {len(blame.jumps)} steps," if len(blame.jumps) > 1 else ""
        jumps = view.joined((of_jump(one, blame, is_fix) for one in blame.jumps), ", and with ")
        rest = view.text(f"{steps} with ", jumps)
    return view.text(lead[0].upper() + lead[1:] if is_start else lead, rest)


def sentence(blame: Blame | None, is_fix: bool) -> view.Text:
    said = clause(blame, is_fix, is_start=True)
    return said and view.text(said, ".")


def kept(case: Case) -> view.Paragraph | None:
    """It is not of this run, so it names its own day and machine."""
    if case.commits is None:
        return None
    search = restore(KeptSearch, json.loads(case.commits))
    slow, fast, jumps = search.slow, search.fast, search.blame.jumps
    more = saying.more(jumps[0].judged.metric if jumps else "")
    what = f"“{search.figure}” of {search.script}" if search.figure else search.script
    held = f", both with {phrases.listing(search.held)}" if search.held else ""
    machine = f" on {phrases.machine(search.machine)}" if search.machine else ""
    return view.paragraph(
        f"From a search on {search.day}, which this run did not repeat: {what} is "
        f"{phrases.number(search.blame.ratio)} times {more} in {search.package} {slow} than in "
        f"{fast}{held}. ",
        sentence(search.blame, search.is_fix),
        machine and f" That was measured{machine}.",
    )


def rows(blame: Blame | None, is_fix: bool) -> list[tuple[view.Text, Judgement]]:
    """For the table of what was compared."""
    return [
        (
            view.text("the parent of ", link(one.commit, blame), " against it")
            if is_fix
            else view.text(link(one.commit, blame), " against its parent"),
            one.judged,
        )
        for one in (blame.jumps if blame else ())
        if blame and not one.untested
    ]


def details(blame: Blame | None, is_fix: bool) -> view.Page:
    if blame is None:
        return ()
    what = "mended it" if is_fix else "brought it"
    if blame.no_history:
        return view.page(
            view.paragraph(
                f"Which commit {what} is unknown, as {wording.clause(blame.no_history)}."
            )
        )
    listed = view.bullets(_named(one, blame) for one in blame.suspects)
    more = f" So do {blame.more_suspects} more." if blame.more_suspects > 1 else ""
    about = (
        f"Suspects for the commit that {what}. They change lines in or about the hot functions, "
        f"and none was measured.{more}"
    )
    method = "Each commit's Python files were laid over a release's wheel, and nothing was built."
    return view.page(
        view.paragraph(method) if blame.jumps else None,
        view.Paragraph(sentence(blame, is_fix)) if is_fix and blame.why_not else None,
        listed and view.paragraph(about),
        listed,
    )


def as_printed(came: Blame | None, went: Blame | None) -> dict[str, Any]:
    def jumps(blame: Blame | None) -> list[Any]:
        return [as_json(one) for one in (blame.jumps if blame else ())]

    return {
        "first_bad_commit": came and came.commit and came.commit.hash,
        "fixed_by_commit": went and went.commit and went.commit.hash,
        "suspects": [one.hash for one in (came.suspects if came else ())],
        "fix_suspects": [one.hash for one in (went.suspects if went else ())],
        "jumps": {"slower": jumps(came), "faster": jumps(went)},
    }
