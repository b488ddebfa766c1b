"""Names the causes of lost time in one script."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro.cases.command import Command
from perfrepro.engine.host.machine import default_threads
from perfrepro.engine.opening import open_recorder
from perfrepro.errors import BuildError
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement
from perfrepro.model.profile import Account
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.sample import Sample
from perfrepro.model.workaround import Workaround
from perfrepro.report.wording import sentence
from perfrepro.steps.causes import causes, confirm
from perfrepro.steps.causes.observation import limited, observe
from perfrepro.steps.session import Criterion, Options, Session, Where
from perfrepro.steps.workarounds import Trials


@dataclass(frozen=True)
class Diagnosed:
    diagnosis: Diagnosis
    account: Account | None
    tried: list[Workaround]  # if a search was asked for
    report_folder: Path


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

    block = session.block([Claim(session.name, "observe", "slower", "", "total", cell, cell)])
    session.say(f"{cell.name}: observing{ONGOING}")
    with open_recorder(
        block, {cell.environment: environments[cell.environment]}, session.options.conditions
    ) as recorder:
        seen = observe(recorder, limited(cell, samples), default_threads())
    if not confirming:
        return causes.diagnose(seen)
    return confirm.confirmed(seen, replace(cell, figure=None), judge)


def diagnose(
    command: Command, where: Where, confirming: bool, searching: bool, options: Options, say: Say
) -> Diagnosed:
    from perfrepro.steps.hot import last_account  # `compare` loads this module, and starts sooner

    session = Session("diagnose", options, say)
    environment = session.environment(where, command.needed)
    cell = session.cell(command, "script", environment.name)
    with session.journals(cell) as journals:
        built, tried = {environment.name: environment}, []
        found = diagnosis_of(session, cell, built, journals, confirming)
        if found.failure:
            raise BuildError(f"{command.script} failed: {sentence(found.failure)}")
        claim = Criterion().claim(session.name, "", cell, cell)
        account = last_account(session, claim, None, built)
        if searching:
            trials = Trials(session, claim, built, journals)
            tried = list(trials.search([finding.cause for finding in found.findings]))
    folder = command.script.parent
    findings = (replace(f, file=f.file and str(folder / f.file)) for f in found.findings)
    return Diagnosed(
        replace(found, findings=tuple(findings)), account, tried, session.report_folder
    )
