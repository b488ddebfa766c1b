"""Takes the steps for one issue within one budget, and rewrites its comment as answers come."""

import functools
from collections.abc import Callable

from perfrepro.deadline import Deadline
from perfrepro.engine.host.turns import working_time
from perfrepro.engine.resume import finish, unfinished
from perfrepro.model.progress import Say
from perfrepro.model.triage import Triage
from perfrepro.steps import explain
from perfrepro.steps.read import ReadFolder
from perfrepro.steps.session import Options
from perfrepro.steps.triage.attempt import Attempt, Own
from perfrepro.steps.triage.folder import Origin, Prepared, prepare, with_repositories
from perfrepro.steps.triage.setbacks import Mended, mend


def _take_steps(attempt: Attempt, read: ReadFolder, own: Own, deadline: Deadline) -> None:
    folder = attempt.folder
    if folder is None:
        attempt.report()
        return
    explain.ask_for("against", folder, own.against is not None)
    if own.repository:
        explain.ask_again_for_commits(folder)
    attempt.report()
    inquiry = attempt.inquiry(functools.partial(mend, read))
    explain.take_all(inquiry, folder, deadline, attempt.report)
    answers = explain.read_answers(folder)
    if not any(explain.is_due(step, answers) for step in explain.STEPS.values()):
        finish(folder)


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
        attempt = Attempt(prepared, options, own, unfinished, say)
        try:
            _take_steps(attempt, read, own, deadline)
            return attempt.found()
        except Mended:
            left = deadline.left
