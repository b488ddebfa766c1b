"""The jobs of the workflow. Builds and blocks record a failure as data, and succeed."""

import json
import shutil
import signal
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.deadline import Deadline
from perfrepro.engine import layout
from perfrepro.engine.host import turns
from perfrepro.engine.host.gpu import find_gpu
from perfrepro.errors import BuildError, InputError
from perfrepro.files import locked, write_whole
from perfrepro.lifetime import die_with_parent
from perfrepro.model.case import Block, Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.explanation import Explanation
from perfrepro.model.measured import Measured
from perfrepro.model.progress import Say
from perfrepro.model.reason import Reason
from perfrepro.owned import OwnedFolder
from perfrepro.report.wording import sentence
from perfrepro.steps.blocks import measure_within, unmeasured


@dataclass(frozen=True)
class Job:
    """Its part of the plan, which it gets on standard input."""

    name: str
    output: str
    log: str
    conditions: Conditions
    command: str
    spec: Spec | None = None
    check_gpu: bool = False
    block: Block | None = None
    builds: dict[str, str] = field(default_factory=dict)  # each environment's record
    main: str | None = None  # the record of its main claim, if that came first
    own: Environment | None = None
    cases: tuple[Case, ...] = ()
    explain: bool = False
    step: str = ""
    elsewhere: bool = False
    budget: float | None = None  # of the whole run
    share: float = 1.0  # of what is left of that

    def environments(self) -> dict[str, Environment]:
        built = {name: stored.load(Environment, Path(p)) for name, p in self.builds.items()}
        return built | ({self.own.name: self.own} if self.own else {})

    def explanations(self) -> dict[str, Explanation]:
        from perfrepro.steps.case import answers_folder
        from perfrepro.steps.explain import read_answers

        return {one.name: read_answers(answers_folder(one)) for one in self.cases if self.explain}

    def records(self) -> list[Measured]:
        names = (block.name for case in self.cases for block in case.blocks)
        return [stored.load(Measured, Path(layout.record_of(name))) for name in names]


def _build(job: Job, say: Say) -> None:
    from perfrepro.environments.build import build

    assert job.spec
    gpu = find_gpu() if job.check_gpu else None
    with turns.heavy_work():
        stored.save(Path(job.output), build(job.spec, say, gpu.require if gpu else None))


def _measured(job: Job, say: Say) -> Measured | None:
    """None if the run's budget left no time to begin."""
    assert job.block
    block, deadline, start = job.block, None, turns.working_time()
    if job.budget:
        left = job.budget - sum(map(float, Path(layout.SPENT).read_text().split()))
        deadline = Deadline(start + left, turns.working_time)
    journal = Path(layout.JOURNAL.format(block=block.name))
    measured = measure_within(
        deadline, job.share, block, job.environments(), job.conditions, journal, say
    )
    if job.budget:
        with open(layout.SPENT, "a", encoding="utf-8") as file:
            print(turns.working_time() - start, file=file)
    if deadline and deadline.left <= 0:
        say("the run's budget is used up; the same command goes on")
    return measured


def _main(job: Job, say: Say) -> None:
    assert job.block
    measured = _measured(job, say) or unmeasured(job.block, job.environments(), job.conditions)
    stored.save(Path(job.output), measured)
    if measured.samples:
        from perfrepro.report.write import first_answer

        say(first_answer(job.cases[0], measured, job.conditions))


def _measure(job: Job, say: Say) -> None:
    assert job.block
    measured = _measured(job, say)
    if measured is None and job.main:
        measured = replace(stored.load(Measured, Path(job.main)), again=True)
    measured = measured or unmeasured(job.block, job.environments(), job.conditions)
    stored.save(Path(job.output), measured)


def _step(job: Job, say: Say) -> None:
    from perfrepro.steps.case import take_step
    from perfrepro.workflow.orders import SubmitHost

    supplier = SubmitHost(Path(layout.ORDERS)) if job.elsewhere else None
    case, records = job.cases[0], job.records()
    take_step(job.step, case, records, job.environments(), job.conditions, supplier, say)


def _case(job: Job, say: Say) -> None:
    with turns.heavy_work():
        from perfrepro.report.write import write_case
        from perfrepro.steps.case import write_claims

        case, records = job.cases[0], job.records()
        explanation = job.explanations().get(case.name)
        write_claims(case, records, job.conditions.scale, say)
        with locked(Path(layout.REPORT_LOCK), waiting="waiting for another case's report"):
            write_case(Path(layout.REPORT), case, records, job.conditions, job.command, explanation)
    say(f"wrote {Path(job.output).with_name('report.md')} and comment.md beside it")


def _report(job: Job, say: Say) -> None:
    folder = Path(layout.REPORT)
    with turns.heavy_work():
        from perfrepro.report.write import write_summary

        write_summary(
            folder, job.cases, job.records(), job.conditions, job.command, job.explanations()
        )
    Path(layout.PLOT_COPIES).mkdir(exist_ok=True)
    ours = OwnedFolder(folder)
    for plot in folder.glob("plots/*.png"):
        if ours.is_ours(f"plots/{plot.name}"):
            shutil.copy(plot, layout.PLOT_COPIES)
    say(f"wrote {layout.REPORT_TEXT}")


def _check(job: Job, say: Say) -> None:
    records = job.records()
    if troubled := sum(record.trouble for record in records):
        raise BuildError(
            f"a build or a workload failed in {troubled} of {len(records)} blocks; "
            f"{layout.REPORT_TEXT} says why, and the next run tries again"
        )
    write_whole(Path(job.output), "")


def _interrupt_once(*_: object) -> None:
    """Ctrl-C arrives twice, from the terminal and from Snakemake, and cleaning up must go on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def _run(job: Job) -> None:
    subject = "/".join(Path(job.log).with_suffix("").parts[2:]) or job.name

    def say(line: str | Reason) -> None:
        text = line if isinstance(line, str) else sentence(line)
        print(f"[{subject}] {text}", file=sys.stderr, flush=True)
        with open(job.log, "a", encoding="utf-8") as file:
            print(text, file=file)

    jobs = {
        "build": _build,
        "main": _main,
        "measure": _measure,
        "step": _step,
        "case": _case,
        "report": _report,
        "check": _check,
    }
    jobs[job.name](job, say)


def main(parent: int, is_of_sweep: bool) -> int:
    die_with_parent(parent)
    try:
        if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
            signal.signal(signal.SIGINT, _interrupt_once)
        if is_of_sweep:
            from perfrepro.workflow.sweep import job

            job.run(stored.restore(job.Job, json.load(sys.stdin)))
        else:
            _run(stored.restore(Job, json.load(sys.stdin)))
    except (InputError, BuildError, OSError) as error:
        print(f"perfrepro: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
