"""Takes the steps for one issue within one budget, and rewrites its comment as answers come."""

import functools
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

from perfrepro.cases.expand import Setting, expand
from perfrepro.cases.read import read_case
from perfrepro.deadline import Deadline
from perfrepro.engine.host.turns import heavy_work, working_time
from perfrepro.engine.resume import finish, unfinished
from perfrepro.environments.matrix import Matrix, visible_matrix
from perfrepro.model.case import Case
from perfrepro.model.environment import Environment
from perfrepro.model.progress import Say
from perfrepro.model.triage import Triage
from perfrepro.report.triage import write_triage
from perfrepro.steps import explain
from perfrepro.steps.inquiry import Inquiry, main_block
from perfrepro.steps.read import ReadFolder
from perfrepro.steps.releases import LocalSupplier
from perfrepro.steps.session import Options, Session
from perfrepro.steps.triage.folder import CASE, LOCKS, Origin, Prepared, prepare, with_repositories
from perfrepro.steps.triage.setbacks import Mended, mend
from perfrepro.steps.triage.state import key_of, split_state
from perfrepro.stored import digest

_VERDICTS = 10  # one verdict is given up after this part of the budget


@dataclass(frozen=True)
class Own:
    """What the user brings besides the issue."""

    repository: str | None = None  # in place of the package's own
    against: str | None = None


def _repeat(prepared: Prepared, options: Options, own: Own, with_paths: bool) -> str:
    words = ["perfrepro", "triage", prepared.origin.postable, "--out", "."]
    words += ["--budget", f"{options.budget / 60:g}"]
    for option, path in (("--repository", own.repository), ("--against", own.against)):
        words += [option, path] if path and with_paths else []
    return shlex.join(words + options.conditions.options(with_paths))


def _confined_case(options: Options, matrix: Matrix) -> Case:
    """Its code came from an issue, whatever case.yaml says by now."""
    folder, scale, device = options.out / CASE, options.conditions.scale, options.conditions.device
    setting = Setting(scale, device, lambda text: matrix.find(text, device, folder))
    case = expand(read_case(folder, scale), setting)
    return replace(case, blocks=tuple(replace(block, untrusted=True) for block in case.blocks))


def _attempt(
    prepared: Prepared, read: ReadFolder, options: Options, own: Own, deadline: Deadline, say: Say
) -> Triage:
    out = options.out
    posted, local = (_repeat(prepared, options, own, with_paths) for with_paths in (False, True))
    found = Triage(prepared.title, options.conditions.device, posted, local)
    if prepared.draft:
        found = replace(found, draft=prepared.draft)
        write_triage(out, found)
        return found
    matrix = visible_matrix(out / CASE)
    case = _confined_case(options, matrix)
    found = replace(
        found, url=case.source.url, notes=case.notes, remarks=case.remarks, reader=case.reader
    )
    each = replace(options, budget=options.budget / _VERDICTS)
    session = Session("triage", each, say, main_block(case))
    locks = [matrix.specs[cell.environment].digest for claim in case.claims for cell in claim.cells]
    key = key_of(case.claims, prepared.code, locks, options.conditions)
    folder = unfinished(session.results_folder / digest(key))
    split_state(folder)
    explain.ask_for("against", folder, own.against is not None)
    if own.repository:
        explain.ask_again_for_commits(folder)

    @functools.cache
    def environment(name: str) -> Environment:
        with heavy_work():
            return session.provider.built(matrix.specs[name])

    def report() -> None:
        write_triage(out, replace(found, explanation=explain.read_answers(folder)))

    supplier = LocalSupplier(session.provider)
    inquiry = Inquiry(
        case,
        session,
        folder,
        environment,
        supplier,
        str(out / LOCKS),
        repository=lambda package: own.repository or prepared.repositories.get(package),
        against=own.against,
        on_firsts=functools.partial(mend, read),
    )
    report()
    explain.take_all(inquiry, folder, deadline, report)
    answers = explain.read_answers(folder)
    if not any(explain.is_due(step, answers) for step in explain.STEPS.values()):
        finish(folder)
    return replace(found, explanation=answers)


def triage(
    origin: Origin,
    read: ReadFolder,
    options: Options,
    own: Own,
    ask: Callable[[Prepared], None],
    say: Say,
) -> Triage:
    """The caller holds the lock of the folder. `ask` raises unless the user agrees to a case."""
    left = options.budget
    while True:
        prepared = prepare(origin, read)
        if not prepared.draft:
            prepared = prepared if own.repository else with_repositories(prepared)
            ask(prepared)
        deadline = Deadline(working_time() + left, working_time)
        try:
            return _attempt(prepared, read, options, own, deadline, say)
        except Mended:
            left = deadline.left
