"""`perfrepro triage`."""

from argparse import Namespace

from perfrepro.cli import consent
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, say
from perfrepro.engine.sandbox import require_closed
from perfrepro.errors import InputError
from perfrepro.model.reasons.measuring import BudgetTooShort
from perfrepro.model.reasons.steps import StepRanOutOfTime
from perfrepro.reading import folder, github
from perfrepro.report import terminal
from perfrepro.report.explanation import as_printed
from perfrepro.report.triage import page, postable
from perfrepro.report.wording import sentence
from perfrepro.steps.triage import run
from perfrepro.steps.triage.folder import CASE, prepare


def triage(arguments: Namespace) -> int:
    tokens, options = github.take_tokens(), options_from(arguments)
    reading = folder.Options(options.conditions.device, arguments.as_of)
    prepared = prepare(arguments.issue, options.out, reading, tokens, say)
    if not prepared.draft:
        require_closed(options.conditions.sandbox)
        consent.ask(
            options.out / CASE, prepared.packages, options.conditions.sandbox, arguments.yes
        )
    found = run.triage(prepared, options, say)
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
        say("A verdict gets a tenth of --budget. A larger one may decide the newest release.")
    if question:
        step = 'remove "todo" there, and ' if found.draft else ""
        raise InputError(
            f"{sentence(question)} Settle this in {options.out / CASE / 'case.yaml'}, "
            f"{step}run the same command again."
        )
    return int(answers.real.trouble)
