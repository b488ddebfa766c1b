"""`perfrepro sweep`."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from perfrepro import stored
from perfrepro.cli import consent
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, say
from perfrepro.engine.sandbox import require_closed
from perfrepro.environments import room
from perfrepro.environments.clones import given_repository
from perfrepro.model.sweep import LastSweep, Listed, Sweep, Swept
from perfrepro.owned import OwnedFolder, claim_folder
from perfrepro.reading import github
from perfrepro.reading.chat import Chat, take_server
from perfrepro.report import terminal, view
from perfrepro.report.sweep import page, rows
from perfrepro.report.wording import sentence
from perfrepro.steps.sweep import due, ledger
from perfrepro.steps.sweep.sources import Selection, Sources
from perfrepro.steps.triage.folder import CASE
from perfrepro.workflow import launch
from perfrepro.workflow.sweep.passes import Interrupted, Passes

_LISTING, _LAST = "code.txt", f"{ledger.RESULTS}/last.json"


def _settings(arguments: Namespace) -> Sweep:
    elsewhere = arguments.profile is not None
    options = options_from(arguments, elsewhere)
    if elsewhere:
        launch.require_plain_path()
    else:
        require_closed(options.conditions.sandbox)
    return Sweep(
        options.conditions,
        options.budget,
        int(arguments.disk * 1e9) if arguments.disk else 0,
        arguments.model,
        arguments.as_of,
        arguments.repository and given_repository(arguments.repository),
        elsewhere,
    )


def _dry_run(issues: Sequence[Listed], sweep: Sweep, arguments: Namespace) -> None:
    out, found = arguments.out, {}
    for issue in issues:
        steps = [task.step for task in due.tasks_of(issue, out, sweep)]
        steps += due.asked_again(issue, out, sweep, arguments.retry)
        is_unfetched = issue.is_remote and issue.file is None
        found[issue.source] = list(dict.fromkeys(["fetch", due.READ] * is_unfetched + steps))
    if arguments.json:
        print_json({"due": found})
        return
    end_progress()
    listed = [(source, ", ".join(steps)) for source, steps in found.items() if steps]
    said = f"{len(listed)} of {len(found)} issues have steps to take; their answers may bring more."
    terminal.show(view.page(view.table(("Issue", "Due"), listed), view.paragraph(said)))


def _list_code(issues: Sequence[Listed], out: Path, sweep: Sweep) -> dict[str, str]:
    """Writes all of it into one file. Returns a line for each issue that has code."""
    texts, lines = [], {}
    for issue in issues:
        noted, case = ledger.load(out / issue.folder), out / issue.folder / CASE
        if noted.answers and noted.triage:
            repositories = [sweep.repository] if sweep.repository else noted.repositories.values()
            texts += [
                f"\n===== {issue.name}",
                *consent.listing(case, noted.packages, [*repositories]),
            ]
            needs = ", ".join([*noted.packages, *repositories]) or "no packages"
            lines[issue.name] = f"{issue.name}: {noted.triage.title[:70]}\n    {needs}"
    OwnedFolder(out).write(_LISTING, "\n".join(texts).lstrip() + "\n")
    return lines


def _ask(issues: Sequence[Listed], out: Path, sweep: Sweep, passes: Passes) -> None:
    """Reading executes nothing, so all issues are read before the one question."""
    if reads := [task for task in passes.next_tasks(issues) if task.step == due.READ]:
        passes.run(reads)
    lines = _list_code(issues, out, sweep)
    if waiting := [one for one in issues if one.name in lines and due.tasks_of(one, out, sweep)]:
        say("\n".join(["", *(lines[issue.name] for issue in waiting)]))
        say(f"\nAll their code stands in {out / _LISTING}.")
        rewrites = ", and the model may rewrite code that fails" if sweep.model else ""
        say(f"A package that the code misses is added{rewrites}, without a further question.")
        consent.require(sweep.conditions.sandbox, is_given=False)


def _write(issues: Sequence[Listed], out: Path, sweep: Sweep, passes: Passes) -> list[Swept]:
    every = [ledger.swept(issue, out, sweep) for issue in issues]
    every = [
        replace(one, failure=passes.lost.get(one.issue.name)) if one.state == "undecided" else one
        for one in every
    ]
    last = stored.load(LastSweep, out / _LAST) if (out / _LAST).exists() else None
    page.write_sweep(out, every, last, sweep.conditions.device)
    return every


def _print(every: Sequence[Swept], arguments: Namespace) -> None:
    if arguments.json:
        print_json({"issues": list(map(rows.as_printed, every))})
        return
    end_progress()
    columns = ("Issue", "State", "Then", "Now", "Hot function")
    cells = (rows.cells(one) for one in page.in_order(every))
    table = view.table(columns, ([row[name] for name in columns] for row in cells))
    terminal.show(view.page(table, view.paragraph(page.counts(every))))
    print(f"The table: {arguments.out / 'index.html'}, and index.md and issues.csv beside it")


def sweep(arguments: Namespace) -> int:
    tokens, server, out = github.take_tokens(), take_server(), arguments.out
    settings = _settings(arguments)
    profile = launch.find_profile(arguments.profile) if arguments.profile else None
    if settings.model:
        Chat(server, settings.model, say)  # raises without a server
    sources = Sources(out, tokens, say)
    issues = sources.listed(Selection(arguments.sources, arguments.labels or (), arguments.limit))
    if arguments.dry_run:
        _dry_run(list(sources.saved(issues, fetch=False)), settings, arguments)
        return 0
    for folder in ("issues", ledger.RESULTS):
        claim_folder(out / folder)
    issues = list(sources.saved(issues))
    for issue in issues:
        if steps := list(due.asked_again(issue, out, settings, arguments.retry)):
            due.ask_again(issue, out, settings, steps)
    if not settings.disk and due.next_tasks(issues, out, settings):
        settings = replace(settings, disk=room.default_size())
    passes = Passes(out, settings, profile, server, say)
    try:
        if not arguments.yes:
            _ask(issues, out, settings, passes)
        passes.run_all(issues, lambda: _write(issues, out, settings, passes))
    except Interrupted:
        _write(issues, out, settings, passes)
        return launch.INTERRUPTED
    _list_code(issues, out, settings)
    every = _write(issues, out, settings, passes)
    summaries = {one.issue.name: rows.summary(one) for one in every}
    stored.save(out / _LAST, LastSweep(date.today().isoformat(), summaries))
    for name, reason in passes.lost.items():
        say(f"{name}: {sentence(reason)}")
    _print(every, arguments)
    return 0
