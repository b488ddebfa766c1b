"""Names the causes of lost time in one script."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro.diagnose import causes, confirm
from perfrepro.diagnose.observation import limited, observe
from perfrepro.errors import BuildError
from perfrepro.host.machine import default_threads
from perfrepro.intake.command import Command, block_of
from perfrepro.investigate.session import Options, Session, Where
from perfrepro.measure import Say
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement
from perfrepro.model.sample import Sample
from perfrepro.record.opening import open_recorder


def diagnosis_of(
    session: Session,
    cell: Cell,
    environments: dict[str, Environment],
    journals: Path,
    confirming: bool,
    samples: Sequence[Sample] = (),
) -> Diagnosis:
    def judge(claim: Claim) -> Judgement:
        session.say(f"measuring {claim.says}")
        return session.measure(claim, environments, journals)[1].judgements[claim.name]

    block = block_of([Claim(session.name, "observe", "slower", "", "total", cell, cell)], 0)
    session.say(f"{cell.name}: observing")
    with open_recorder(block, environments, session.options.conditions) as recorder:
        seen = observe(recorder, limited(cell, samples), default_threads())
    if not confirming:
        return causes.diagnose(seen)
    return confirm.confirmed(seen, replace(cell, figure=None), judge)


def diagnose(
    command: Command, where: Where, confirming: bool, options: Options, say: Say
) -> Diagnosis:
    session = Session("diagnose", options, say)
    environment = session.environment(where, command.needed)
    cell = session.cell(command, "script", environment.name)
    with session.journals(cell) as journals:
        found = diagnosis_of(session, cell, {environment.name: environment}, journals, confirming)
    if found.failure:
        raise BuildError(f"{command.script} failed: {found.failure}")
    folder = command.script.parent
    findings = (replace(f, file=f.file and str(folder / f.file)) for f in found.findings)
    return replace(found, findings=tuple(findings))
