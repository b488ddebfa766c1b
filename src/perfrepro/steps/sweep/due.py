"""Which steps of an issue are due, by its files alone, and which a new sweep asks again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from perfrepro.engine.resume import finish, unfinished
from perfrepro.environments import cache
from perfrepro.environments.releases import regular
from perfrepro.errors import BuildError
from perfrepro.model.explanation import Answer, Explanation
from perfrepro.model.reasons.steps import StepRanOutOfTime
from perfrepro.model.sweep import Listed, Sweep, state_of
from perfrepro.steps import explain
from perfrepro.steps.sweep import ledger as ledgers
from perfrepro.steps.sweep.ledger import Ledger

READ, BUILD, REAL = "read", "build", "real"


@dataclass(frozen=True)
class Task:
    issue: Listed
    step: str
    stage: int = 0  # all issues end one before any begins the next


def due_steps(ledger: Ledger, known: Explanation) -> dict[str, int]:
    """With their stages."""
    found = {}
    for name, step in explain.STEPS.items() if ledger.answers else ():
        answer: Answer = getattr(known, name)
        has_ended = answer.is_open and answer.basis and not explain.is_outdated(step, known)
        tries = ledger.tries.get(name, 0) if has_ended else 0
        goes_on = answer.unknown == StepRanOutOfTime() and ledger.spent < ledger.budget
        is_allowed = not tries or (tries == 1 and goes_on and step.share < 1)
        if not step.is_optional and explain.is_due(step, known) and is_allowed:
            found[name] = 2 * step.stage + bool(tries)
    return found


def needs_reading(issue: Listed, out: Path, sweep: Sweep) -> bool:
    folder = out / issue.folder
    ledger = ledgers.load(folder)
    now = issue.version, ledgers.settings_of(sweep), ledgers.edits_in(folder)
    return issue.file is not None and now != (ledger.version, ledger.settings, ledger.edits)


def needs_build(ledger: Ledger) -> bool:
    return BUILD not in ledger.tries and not all(map(cache.is_built, ledger.locks))


def tasks_of(issue: Listed, out: Path, sweep: Sweep) -> list[Task]:
    """In order. What follows a reading is not known yet, and may find nothing to do."""
    if needs_reading(issue, out, sweep):
        return [Task(issue, step) for step in (READ, BUILD, REAL)]
    ledger = ledgers.load(out / issue.folder)
    if ledger.failure or (issue.failure and not issue.is_remote):
        return []
    due = due_steps(ledger, ledgers.answers_of(out / issue.folder, ledger))
    build = [Task(issue, BUILD)] if REAL in due and needs_build(ledger) else []
    return [*build, *(Task(issue, step, stage) for step, stage in due.items())]


def next_tasks(issues: Sequence[Listed], out: Path, sweep: Sweep) -> list[Task]:
    every = [task for issue in issues for task in tasks_of(issue, out, sweep)]
    stage = min((task.stage for task in every), default=0)
    return [task for task in every if task.stage == stage]


def _has_new_release(known: Explanation) -> bool:
    """An index that does not answer has none."""
    package, newest = known.real.package, known.newest.newest
    if not (package and newest):
        return False
    try:
        return any(one.version > Version(newest) for one in regular(package))
    except (BuildError, OSError):
        return False


def _lacks_state(ledger: Ledger, known: Explanation) -> bool:
    """Although the steps that give one have ended."""
    is_open = known.real.is_open or (known.real.is_real and known.newest.is_open)
    triage = ledger.triage and replace(ledger.triage, explanation=known)
    return bool(triage and not is_open and state_of(triage) in ("undecided", "failed"))


def asked_again(issue: Listed, out: Path, sweep: Sweep, retry: bool) -> Iterator[str]:
    """The steps that have ended, and that this sweep takes up anew."""
    ledger = ledgers.load(out / issue.folder)
    known = ledgers.answers_of(out / issue.folder, ledger)
    if retry or sweep.budget > ledger.budget:
        draft = ledger.triage and ledger.triage.draft
        if ledger.failure or (draft and draft.lock_failures):
            yield READ
        elif _lacks_state(ledger, known):
            yield REAL
        yield from (
            name for name in due_steps(ledger.with_budget(0), known) if name in ledger.tries
        )
    if _has_new_release(known):
        yield "newest"


def ask_again(issue: Listed, out: Path, sweep: Sweep, steps: Sequence[str]) -> None:
    """With the whole budget. A verdict that has ended without a state gets new journals."""
    folder = out / issue.folder
    ledger = ledgers.load(folder)
    known = ledgers.answers_of(folder, ledger)
    kept = {name: tries for name, tries in ledger.tries.items() if name not in (*steps, BUILD)}
    ledger = replace(ledger.with_budget(sweep.budget), tries=kept)
    if READ in steps:
        ledger = replace(ledger, settings="")
    elif ledger.answers and REAL in steps and not known.real.is_open:
        finish(folder / ledger.answers)
        (fresh := unfinished((folder / ledger.answers).parent)).mkdir(exist_ok=True)
        ledger = replace(ledger, answers=str(fresh.relative_to(folder)), tries={})
    elif ledger.answers and "newest" in steps and _has_new_release(known):
        explain.reopen(explain.STEPS["newest"], folder / ledger.answers)
    ledgers.save(folder, ledger)
