"""`perfrepro diagnose`."""

from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path

from perfrepro.cli.loose import Loose
from perfrepro.cli.output import print_json, printable, say
from perfrepro.diagnose import causes, confirm
from perfrepro.diagnose.observation import observe
from perfrepro.errors import BuildError
from perfrepro.host.machine import default_threads
from perfrepro.intake.loose import block_of, read_command
from perfrepro.measure import open_recorder
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement


def diagnosis_of(
    loose: Loose, cell: Cell, environments: dict[str, Environment], journals: Path
) -> Diagnosis:
    def judge(claim: Claim) -> Judgement:
        say(f"measuring {claim.says}")
        return loose.measure(claim, environments, journals)[1].judgements[claim.name]

    block = block_of([Claim(loose.name, "observe", "slower", "", "total", cell, cell)], 0)
    say(f"{cell.name}: observing")
    with open_recorder(block, environments, loose.conditions) as recorder:
        seen = observe(recorder, cell, default_threads())
    if loose.arguments.no_confirm:
        return causes.diagnose(seen)
    return confirm.confirmed(seen, replace(cell, figure=None), judge)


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
    command = read_command(arguments.script)
    loose = Loose.of("diagnose", arguments)
    environment = loose.environment(arguments.env, command.needed)
    cell = command.cell("script", environment.name, arguments.timeout)
    with loose.journals(cell) as journals:
        diagnosis = diagnosis_of(loose, cell, {environment.name: environment}, journals)
    if diagnosis.failure:
        raise BuildError(printable(f"{command.script} failed: {diagnosis.failure}"))
    findings = (
        replace(f, file=f.file and str(command.script.parent / f.file)) for f in diagnosis.findings
    )
    diagnosis = replace(diagnosis, findings=tuple(findings))
    if arguments.json:
        print_json(asdict(diagnosis))
    else:
        print_diagnosis(diagnosis)
    return 0
