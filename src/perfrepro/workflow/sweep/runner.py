"""The functions that the rules of a sweep name, and the start of their jobs."""

import functools
import itertools
import math
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from perfrepro import stored
from perfrepro.environments.requested import Provider
from perfrepro.files import write_whole
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.steps import JobCrashed
from perfrepro.output_lock import output_lock
from perfrepro.reading.chat import take_server
from perfrepro.report.wording import sentence
from perfrepro.report.wording.steps import QUESTIONS
from perfrepro.steps.explain import STEPS
from perfrepro.steps.releases import LocalSupplier
from perfrepro.steps.sweep import due, ledger
from perfrepro.steps.sweep.due import Task
from perfrepro.steps.sweep.jobs import IssueJobs
from perfrepro.steps.triage.setbacks import Shown
from perfrepro.workflow import launch, orders, slurm
from perfrepro.workflow.lifecycle import Lifecycle
from perfrepro.workflow.rule_functions import cores_of_a_block
from perfrepro.workflow.sweep import job
from perfrepro.workflow.sweep.passes import LOG, Pass

_SPARE_MINUTES = 15
_TAIL_BYTES = 2000


def _say(line: str | Reason) -> None:
    print(line if isinstance(line, str) else sentence(line), file=sys.stderr, flush=True)


def _last_line(log: Path, status: int) -> str:
    if status < 0:
        return signal.Signals(-status).name
    lines = log.read_bytes()[-_TAIL_BYTES:].decode(errors="replace").strip().splitlines()
    return scrub("".join(lines[-1:])).removeprefix("perfrepro: ")[:200]


class SweepRunner:
    log, later_steps = LOG, "|".join(name for name, step in STEPS.items() if step.needs)

    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._server = take_server()  # before SLURM hands this process's variables to a node
        self._plan = plan = stored.load(Pass, Path(config["plan"]))
        self._life = Lifecycle(workflow) if workflow.is_main_process else None
        self.mark, self.marks = plan.mark, [plan.mark_of(task) for task in plan.tasks]
        conditions = plan.sweep.conditions
        self.cores = cores_of_a_block(workflow, conditions, plan.sweep.elsewhere)
        self.gpus = int(conditions.device == "cuda")
        self._issues = {task.issue.name: task.issue for task in plan.tasks}
        self._places = {name: place for place, name in enumerate(self._issues)}
        settings = workflow.resource_settings
        self._after = self._order(settings.nodes or (settings.cores or 1) // self.cores)

    def _order(self, at_once: int) -> dict[str, list[str]]:
        """An issue's steps follow each other. Builds stay just ahead, to spare the disk."""
        tasks, mark = self._plan.tasks, self._plan.mark_of
        after: dict[str, list[str]] = {mark(task): [] for task in tasks}
        for earlier, later in itertools.pairwise(tasks):
            after[mark(later)] += [mark(earlier)] if earlier.issue == later.issue else []
        reals = [task for task in tasks if task.step == due.REAL]
        for earlier, later in zip(reals, reals[at_once + 1 :], strict=False):
            if (build := mark(Task(later.issue, due.BUILD))) in after:
                after[build].append(mark(earlier))
        return after

    def earlier(self, wildcards: Any) -> list[str]:
        return self._after[self.mark.format(**wildcards)]

    def rank(self, wildcards: Any) -> int:
        return len(self._places) - self._places[wildcards.issue]

    def minutes(self, wildcards: Any) -> int:
        return math.ceil(self._plan.sweep.budget / 60) + _SPARE_MINUTES

    def _jobs(self, name: str) -> IssueJobs:
        return IssueJobs(self._issues[name], self._plan.sweep, _say, self._server)

    def _mend(self, name: str, shown: Shown) -> bool:
        return self._jobs(name).mend(shown)

    def begin(self) -> None:
        assert self._life
        sweep = self._plan.sweep
        if sweep.elsewhere:
            slurm.mend_plugin()
            job.bound_disk(sweep)
            provider = Provider(sweep.conditions.device, _say, holds=False)
            orders.serve(Path(job.ORDERS).absolute(), LocalSupplier(provider), self._mend)
        self._life.begin()

    def end(self) -> None:
        assert self._life
        self._life.end()

    def _run(self, jobs: IssueJobs, step: str, log: Path) -> None:
        """In a process of its own, so that a crash costs one answer, and a flood only a log."""
        running = self._life.jobs if self._life else set()
        start = functools.partial(subprocess.Popen, stdin=subprocess.PIPE, text=True)
        with (
            log.open("w") as file,
            start([*launch.job_command(), "sweep"], stdout=file, stderr=file) as process,
        ):
            running.add(process)
            process.communicate(stored.encode(job.Job(jobs.issue, step, jobs.sweep, self._server)))
        running.discard(process)
        if process.returncode in (launch.INTERRUPTED, -signal.SIGINT, -signal.SIGTERM):
            raise WorkflowError("the job was stopped")
        if process.returncode:
            with output_lock(jobs.folder):
                jobs.give_up(step, JobCrashed(str(log), _last_line(log, process.returncode)))

    def start(self, wildcards: Any, output: Any, log: Any) -> None:
        jobs, step = self._jobs(wildcards.issue), wildcards.step
        if jobs.is_due(step):
            place = f"{self._places[wildcards.issue] + 1} of {len(self._places)}"
            _say(f"[{wildcards.issue}] issue {place}: {QUESTIONS[step]}{ONGOING}")
            self._run(jobs, step, Path(log[0]))
            state = ledger.swept(jobs.issue, Path(), jobs.sweep).state
            is_news = state != "undecided" and step in (due.READ, due.REAL, "newest")
            _say(f"[{wildcards.issue}] {QUESTIONS[step]} {state if is_news else 'done'}")
        write_whole(Path(output[0]), "")
