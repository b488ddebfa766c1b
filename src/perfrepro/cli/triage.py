"""`perfrepro triage`."""

from argparse import Namespace
from typing import Any

from perfrepro.cli import consent
from perfrepro.cli.diagnose import workarounds_json
from perfrepro.cli.options import options_from
from perfrepro.cli.output import end_progress, print_json, say
from perfrepro.errors import InputError
from perfrepro.model.triage import Triage
from perfrepro.reading import folder, github
from perfrepro.report import terminal
from perfrepro.report.triage import page
from perfrepro.report.wording import as_json, sentence
from perfrepro.steps.triage import run
from perfrepro.steps.triage.folder import CASE, prepare
from perfrepro.stored import stamped


def _printed(found: Triage) -> dict[str, Any]:
    is_refuted = found.judged and found.judged.verdict in ("not-reproduced", "reversed")
    findings = found.diagnosis.findings if found.diagnosis else () if is_refuted else None
    return {
        "claim": found.judged and stamped(as_json(found.judged)),
        "package": found.package,
        "last_good": found.since and found.since.last_good,
        "first_bad": found.since and found.since.first_bad,
        "newest": found.newest,
        "still_slow": found.still_slow,
        "fixed_in": found.fixed_in,
        "findings": None if findings is None else list(map(as_json, findings)),
        **workarounds_json(() if is_refuted else found.workarounds),
        "unknown": found.unknown,
        "question": found.question,
    }


def triage(arguments: Namespace) -> int:
    tokens, options = github.take_tokens(), options_from(arguments)
    reading = folder.Options(options.conditions.device, arguments.as_of)
    prepared = prepare(arguments.issue, options.out, reading, tokens, say)
    if not prepared.questions:
        consent.ask(
            options.out / CASE, prepared.packages, options.conditions.sandbox, arguments.yes
        )
    found = run.triage(prepared, options, say)
    if arguments.json:
        print_json(_printed(found))
    else:
        end_progress()
        terminal.show(page(found))
        print(f"The comment to post: {options.out / 'comment.md'}, and report.html beside it")
    if run.OUT_OF_TIME in found.unknown.values():
        say("The time ran out. The same command goes on, and takes a larger --budget.")
    if found.question:
        step = 'remove "todo" there, and ' * bool(prepared.questions)
        raise InputError(
            f"{sentence(found.question)} Settle this in {options.out / CASE / 'case.yaml'}, "
            f"{step}run the same command again."
        )
    return int(found.trouble)
