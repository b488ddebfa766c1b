"""`perfrepro diagnose`."""

from argparse import Namespace
from dataclasses import asdict

from perfrepro.cli.options import options_from
from perfrepro.cli.output import print_json, printable, say
from perfrepro.intake.command import read_command
from perfrepro.investigate import diagnose as diagnosing
from perfrepro.investigate.session import Where
from perfrepro.model.finding import Diagnosis


def print_diagnosis(diagnosis: Diagnosis) -> None:
    for finding in diagnosis.findings:
        where = f" at {finding.file}:{finding.line}" if finding.file else ""
        certainty = "confirmed" if finding.confirmed else "suspected"
        print(printable(f"{finding.share:4.0%}  {finding.cause}{where} ({certainty})"))
        print(printable(f"      {finding.evidence}\n      {finding.remedy}"))
    if diagnosis.failure:
        print(printable(f"Not observed: {diagnosis.failure}"))
    elif not diagnosis.findings:
        print(f"No finding: none of the known causes shows in {diagnosis.seconds:.2f} s.")
        if diagnosis.busiest:
            print(printable(f"The most time is spent at {diagnosis.busiest}."))
    for blind in diagnosis.not_observed:
        print(f"Not observed: {blind}.")


def diagnose(arguments: Namespace) -> int:
    command, where = read_command(arguments.script), Where(arguments.python, arguments.env)
    confirming = not arguments.no_confirm
    diagnosis = diagnosing.diagnose(command, where, confirming, options_from(arguments), say)
    if arguments.json:
        print_json(asdict(diagnosis))
    else:
        print_diagnosis(diagnosis)
    return 0
