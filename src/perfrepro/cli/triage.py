"""`perfrepro triage`."""

from argparse import Namespace

from perfrepro.cli import consent
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, say
from perfrepro.cli.read import readers_from
from perfrepro.engine.sandbox import require_closed
from perfrepro.environments.clones import given_repository
from perfrepro.errors import InputError
from perfrepro.model.reasons.measuring import BudgetTooShort
from perfrepro.model.reasons.steps import StepRanOutOfTime
from perfrepro.reading import github
from perfrepro.reading.locking import Options
from perfrepro.report import terminal
from perfrepro.report.explanation import as_printed
from perfrepro.report.triage import page, postable
from perfrepro.report.wording import sentence
from perfrepro.steps import against
from perfrepro.steps.triage import run
from perfrepro.steps.triage.attempt import Own
from perfrepro.steps.triage.folder import Prepared, opened


def triage(arguments: Namespace) -> int:
    tokens, readers = github.take_tokens(), readers_from(arguments)
    options = options_from(arguments)
    own = Own(
        arguments.repository and given_repository(arguments.repository),
        arguments.against and against.checked(arguments.against),
    )
    locking = Options(options.conditions.device, arguments.as_of)
    origin, folder = opened(arguments.issue, options.out, readers, locking, tokens, say)

    def ask(prepared: Prepared) -> None:
        require_closed(options.conditions.sandbox)
        repositories = [own.repository] if own.repository else [*prepared.repositories.values()]
        consent.ask(
            folder.case, prepared.packages, repositories, options.conditions.sandbox, arguments.yes
        )

    found = run.triage(origin, folder, options, own, ask, say)
    answers = found.explanation
    question = found.draft or answers.real.question
    if arguments.json:
        print_json(postable(as_printed(answers), found) | {"question": question})
    else:
        end_progress()
        terminal.show(page(found))
        print(f"The comment to post: {options.out / 'comment.md'}, and report.html beside it")
    if StepRanOutOfTime() in answers.unknown.values():
        say("The time ran out. The same command goes on, and takes a larger --budget.")
    elif any(isinstance(one.reason, BudgetTooShort) for one in answers.newest.later.values()):
        say("A larger --budget may decide the newest release.")
    if question:
        is_in_case = not folder.file.exists() or (found.draft and found.draft.lock_failures)
        file, key = (folder.case / "case.yaml", "todo") if is_in_case else (folder.file, "question")
        step = f'remove "{key}" there, and' if found.draft else "and"
        raise InputError(
            f"{sentence(question)} Settle this in {file}, {step} run the same command again."
        )
    return int(answers.real.trouble)
