"""`perfrepro bisect`."""

from argparse import Namespace
from dataclasses import asdict

from perfrepro.cli.options import criterion_from, options_from
from perfrepro.cli.output import print_json, printable, say
from perfrepro.intake.command import read_command
from perfrepro.investigate import bisect as bisecting
from perfrepro.stored import stamped


def bisect(arguments: Namespace) -> int:
    question = bisecting.Question(
        read_command(arguments.script),
        arguments.package,
        arguments.good,
        arguments.bad,
        criterion_from(arguments),
        tuple(arguments.also or ()),
        arguments.all,
    )
    answer = bisecting.bisect(question, options_from(arguments), say)
    if arguments.json:
        result = asdict(answer.found)
        print_json(result | {"claim": stamped(result["claim"]), "differences": answer.differences})
    else:
        print(printable("\n".join(answer.sentences)))
        print(f"\nReport and plot: {answer.report_folder}")
    return int(answer.found.claim.verdict in ("failed", "not-run"))
