"""Starts a run and its jobs."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from perfrepro import stored
from perfrepro.engine import layout
from perfrepro.engine.journal import Journal
from perfrepro.environments import cache
from perfrepro.environments.locks import find_lock
from perfrepro.environments.requested import Provider
from perfrepro.files import write_whole
from perfrepro.model.case import Block
from perfrepro.model.environment import Lock, Spec
from perfrepro.model.reason import Reason
from perfrepro.report.wording import sentence
from perfrepro.steps.blocks import share_of
from perfrepro.steps.releases import LocalSupplier
from perfrepro.workflow import claimed_files, launch, orders, slurm
from perfrepro.workflow.config import read_config
from perfrepro.workflow.estimate import estimate
from perfrepro.workflow.jobs import Job
from perfrepro.workflow.lifecycle import Lifecycle, without_traceback
from perfrepro.workflow.plan import Plan, make_plan
from perfrepro.workflow.rule_functions import Answers


def _say(line: str | Reason) -> None:
    text = line if isinstance(line, str) else sentence(line)
    print(f"perfrepro: {text}", file=sys.stderr, flush=True)


def _planned(workflow: Any, config: dict[str, Any]) -> Plan:
    # Snakemake limits the number of jobs only where they run on other machines.
    cluster = workflow.resource_settings.nodes is not None
    if cluster:
        launch.require_plain_path()
    return make_plan(read_config(config), elsewhere=cluster)


class Runner:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        """A cluster node reads the plan, so that its hardware cannot change the work."""
        self._workflow = workflow
        self._life = Lifecycle(workflow) if workflow.is_main_process else None
        with without_traceback():
            self._plan = (
                _planned(workflow, config) if self._life else stored.load(Plan, Path(layout.PLAN))
            )
        self.answers = Answers(workflow, self._plan)
        self._reports: list[str] = []
        self._waiting: list[Block] = []  # of those that are due

    def _locks(self, specs: list[Spec]) -> Iterator[Lock | None]:
        """Of each spec or its stand-in, unless the GPU cannot run it. None where there is none."""
        for spec in specs:
            locks = [
                (one, lock) for one in (spec, spec.stand_in) if one and (lock := find_lock(one))
            ]
            gpu = self.answers.work.gpu
            if not (locks and gpu and gpu.objection(locks[0][0].cuda, locks[0][1].versions)):
                yield locks[0][1] if locks else None

    def _is_asked_afresh(self, job: Any) -> bool:
        asked = self._workflow.dag_settings
        forced = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
        return bool(asked.forceall or forced & {job.rule.name, str(job.output[0])})

    def begin(self) -> None:
        assert self._life
        dag = self._workflow.dag
        due = list(dag.needrun_jobs())
        parts = {"measure_main": self.answers.main_part, "measure": self.answers.block}
        measuring = {
            job: parts[job.rule.name](job.wildcards) for job in due if job.rule.name in parts
        }
        self._waiting = list(measuring.values())
        files = [str(file) for job in due for file in (*job.output, *job.log)]
        self._reports = [file for file in files if file.startswith(layout.REPORT)]
        with without_traceback():
            self._life.take_folder()
            claimed_files.claim_results(file for file in files if file not in self._reports)
            claimed_files.make_way(self._reports)
            stored.save(Path(layout.PLAN), self._plan)
            write_whole(Path(layout.SPENT), "")
            specs = [
                self.answers.spec(job.wildcards) for job in dag.jobs if job.rule.name == "build"
            ]
            found = list(self._locks(specs))
            locks = list(filter(None, found))
            for lock in locks:
                cache.hold(lock.digest)  # or it might be pruned before its turn
            smoke = self._plan.conditions.scale == "smoke"
            for line in estimate(self._waiting, locks, found.count(None), smoke, self._plan.budget):
                _say(line)
            for job, block in measuring.items():
                if self._is_asked_afresh(job):
                    self._life.is_afresh = True
                    Path(job.output[0]).unlink(missing_ok=True)
                    Journal(Path(layout.JOURNAL.format(block=block.name))).retire(
                        block.cells.values()
                    )
        if self._plan.elsewhere:
            slurm.mend_plugin()
        if self._plan.elsewhere and self._plan.explain:
            provider = Provider(self._plan.conditions.device, _say)
            orders.serve(Path(layout.ORDERS).absolute(), LocalSupplier(provider))
        self._life.begin()

    def end(self) -> None:
        assert self._life
        self._life.end()

    def _measuring(self, job: Job, block: Block) -> Job:
        self._waiting = [one for one in self._waiting if one is not block]
        builds, share = self.answers.builds(block), share_of(block, self._waiting)
        job = replace(job, block=block, builds=builds, own=self._plan.own)
        return replace(job, budget=self._plan.budget, share=share)

    def _job(self, name: str, wildcards: Any, output: str, log: str) -> Job:
        job = Job(
            name, output, log, self._plan.conditions, self._plan.command, explain=self._plan.explain
        )
        if name == "build":
            return replace(
                job, spec=self.answers.spec(wildcards), check_gpu=self.answers.work.gpu is not None
            )
        if name == "main":
            job = replace(job, cases=(self.answers.case(wildcards),))
            return self._measuring(job, self.answers.main_part(wildcards))
        if name == "measure":
            job = replace(job, main=next(iter(self.answers.main(wildcards)), None))
            return self._measuring(job, self.answers.block(wildcards))
        if name == "step":
            case, step = self.answers.case(wildcards), self.answers.step(wildcards).name
            builds = self.answers.case_builds(case)
            job = replace(job, cases=(case,), builds=builds, own=self._plan.own)
            return replace(job, step=step, elsewhere=self._plan.elsewhere)
        return replace(
            job, cases=(self.answers.case(wildcards),) if wildcards else self._plan.cases
        )

    def start(self, name: str, wildcards: Any, output: Any, log: Any) -> None:
        """In a process of its own, which Ctrl-C can stop and which dies with this one."""
        job = self._job(name, wildcards, str(output[0]), str(log[0]))
        running = self._life.jobs if self._life else set()
        with subprocess.Popen(launch.job_command(), stdin=subprocess.PIPE, text=True) as process:
            running.add(process)
            process.communicate(stored.encode(job))
        running.discard(process)
        if process.returncode:
            if name == "check":  # it has said why, and Snakemake's account would look like a crash
                logging.disable()
            raise WorkflowError(f"the step `{name}` did not succeed; the reason is above")
        if name in ("main", "measure", "step"):
            claimed_files.make_way(self._reports)  # the user may have edited one in the meantime
