"""The functions that the rules name. Only `begin` and `start` write anything.

The process that the user starts plans the run. A cluster node reads that plan and never makes one,
so what hardware it sees cannot change the work.
"""

import math
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.io import IOFile

from perfrepro import stored
from perfrepro.environments import cache
from perfrepro.environments.locks import find_lock
from perfrepro.errors import InputError, nearest
from perfrepro.model.case import Block, Case
from perfrepro.model.environment import Lock, Spec
from perfrepro.pipeline import outputs, slurm
from perfrepro.pipeline.config import read_config
from perfrepro.pipeline.estimate import estimate
from perfrepro.pipeline.jobs import Job
from perfrepro.pipeline.lifecycle import Lifecycle, without_traceback
from perfrepro.pipeline.plan import Plan, make_plan
from perfrepro.pipeline.work import Work, code_digest
from perfrepro.record import layout
from perfrepro.record.journal import Journal

_SPARE_MINUTES = 15
_SUMMARY = (layout.REPORT_TEXT, layout.VERDICTS, layout.SAMPLES, layout.MATRIX)


def _planned(workflow: Any, config: dict[str, Any]) -> Plan:
    # Snakemake limits the number of jobs only where they run on other machines.
    cluster = workflow.resource_settings.nodes is not None
    if cluster and " " in sys.executable:
        raise InputError(
            f"{sys.executable}: Snakemake cannot start cluster jobs from a path with a "
            "space; install perfrepro under one without"
        )
    return make_plan(read_config(config), elsewhere=cluster)


def _showable(paths: list[Path]) -> list[str]:
    """As inputs. Snakemake takes braces for wildcards, and a date in the future for clock skew."""
    files = (path for path in paths if path.is_file() and path.stat().st_mtime <= time.time())
    names = (os.path.relpath(p) if p.is_relative_to(Path.cwd()) else str(p) for p in files)
    return [name for name in names if "{" not in name and "}" not in name]


class Steps:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow = workflow
        self.cores = workflow.resource_settings.cores or 1
        self._life = Lifecycle(workflow.workdir_init) if workflow.is_main_process else None
        with without_traceback():
            self.plan = (
                _planned(workflow, config) if self._life else stored.load(Plan, Path(layout.PLAN))
            )
        self._cases = {case.slug: case for case in self.plan.cases}
        self._blocks = {b.name: b for case in self.plan.cases for b in case.blocks}
        self._reports: list[str] = []

    @cached_property
    def _work(self) -> Work:
        return Work(self.plan)

    def _known(self, name: str, among: dict[str, Any], kind: str) -> Any:
        with without_traceback():
            if name not in among:
                raise InputError(f'this run has no {kind} "{name}"; {nearest(name, among)}')
        return among[name]

    def _spec(self, wildcards: Any) -> Spec:
        spec: Spec = self._known(wildcards.environment, self.plan.specs, "environment")
        return spec

    def _case(self, wildcards: Any) -> Case:
        case: Case = self._known(wildcards.case, self._cases, "case")
        return case

    def _block(self, wildcards: Any) -> Block:
        block: Block = self._known(f"{wildcards.case}/{wildcards.block}", self._blocks, "block")
        return block

    def _builds(self, block: Block) -> dict[str, str]:
        keys = self.plan.uses[block.name.partition("/")[0]]
        names = (name for name in block.environments if name in keys)
        return {name: layout.BUILD.format(environment=keys[name]) for name in names}

    def _redo_unless(self, stands: bool, output: str) -> None:
        """For what Snakemake cannot see. Without its notes on a file, it sees no change either."""
        dag, notes = self._workflow.dag, self._workflow.persistence
        if os.path.lexists(output) and not (stands and notes.metadata(IOFile(output))):
            dag.forcefiles.add(output)

    # Inputs

    def sources(self, wildcards: Any) -> list[str]:
        spec = self._spec(wildcards)
        locks = [Path(one.lock_file) for one in (spec, spec.stand_in) if one and one.lock_file]
        specs = [lock.with_name("spec.yaml") for lock in locks]
        return _showable([Path(spec.file)] if spec.file else [*specs, *locks])

    def environments(self, wildcards: Any) -> list[str]:
        return list(self._builds(self._block(wildcards)).values())

    def workloads(self, wildcards: Any) -> list[str]:
        block = self._block(wildcards)
        names = sorted({cell.workload for cell in block.cells.values()})
        return _showable([Path(block.folder, name) for name in names])

    def blocks(self, wildcards: Any) -> list[str]:
        """Of one case, or of all for a rule without that wildcard."""
        cases = [self._case(wildcards)] if wildcards else self.plan.cases
        return [layout.record_of(block.name) for case in cases for block in case.blocks]

    def comments(self, wildcards: Any) -> list[str]:
        return [layout.COMMENT.format(case=slug) for slug in self._cases]

    # Params: Snakemake runs a job again when its digest changes.

    def build_digest(self, wildcards: Any) -> str:
        record = layout.BUILD.format(**wildcards)
        with without_traceback():
            self._redo_unless(self._work.build_stands(record), record)
            return self._work.of_build(self._spec(wildcards))

    def block_digest(self, wildcards: Any) -> str:
        if not self._life:
            return ""
        record = layout.BLOCK.format(**wildcards)
        with without_traceback():
            self._redo_unless(self._work.block_stands(record), record)
            return self._work.of_block(self._block(wildcards))

    def cells(self, wildcards: Any) -> str:
        return " ".join(self._block(wildcards).cells)

    def case_digest(self, wildcards: Any) -> str:
        case, comment = self._case(wildcards), layout.COMMENT.format(**wildcards)
        self._redo_unless(outputs.stand([comment], f"{case.slug}/", f"plots/{case.slug}."), comment)
        return stored.digest(case, self.plan.command, code_digest("report/**/*"))

    def report_digest(self, wildcards: Any) -> str:
        self._redo_unless(outputs.stand(_SUMMARY), layout.REPORT_TEXT)
        self._redo_unless(True, layout.PASSED)
        return stored.digest(self.plan.command, code_digest("report/**/*"))

    # Resources

    def gpus(self, wildcards: Any) -> int:
        return int(self.plan.conditions.device == "cuda")

    def minutes(self, wildcards: Any, attempt: int) -> int:
        """The first look may overrun the budget, so each new attempt gets longer."""
        return (math.ceil(self._block(wildcards).budget / 60) * 2 + _SPARE_MINUTES) * attempt

    def rank(self, wildcards: Any) -> int:
        """One case after another, so that each one's report comes early."""
        return len(self._cases) - list(self._cases).index(wildcards.case)

    # Running

    def _locks(self, specs: list[Spec]) -> Iterator[Lock | None]:
        """Of each spec or its stand-in, unless the GPU cannot run it. None where there is none."""
        for spec in specs:
            locks = [
                (one, lock) for one in (spec, spec.stand_in) if one and (lock := find_lock(one))
            ]
            gpu = self._work.gpu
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
        measuring = {job: self._block(job.wildcards) for job in due if job.rule.name == "measure"}
        files = [str(file) for job in due for file in (*job.output, *job.log)]
        self._reports = [file for file in files if file.startswith(layout.REPORT)]
        with without_traceback():
            self._life.take_folder()
            outputs.claim_results(file for file in files if file not in self._reports)
            outputs.make_way(self._reports)
            stored.save(Path(layout.PLAN), self.plan)
            specs = [self._spec(job.wildcards) for job in dag.jobs if job.rule.name == "build"]
            found = list(self._locks(specs))
            locks = list(filter(None, found))
            for lock in locks:
                cache.hold(lock.digest)  # or it might be pruned before its turn
            smoke = self.plan.conditions.scale == "smoke"
            for line in estimate(list(measuring.values()), locks, found.count(None), smoke):
                print(f"perfrepro: {line}", file=sys.stderr, flush=True)
            for job, block in measuring.items():
                if self._is_asked_afresh(job):
                    Path(job.output[0]).unlink(missing_ok=True)
                    Journal(Path(layout.JOURNAL.format(block=block.name))).retire(block.cells)
        if self.plan.elsewhere:
            slurm.notice_lost_jobs()
        self._life.begin()

    def end(self) -> None:
        assert self._life
        self._life.end()

    def _job(self, name: str, wildcards: Any, output: str, log: str) -> Job:
        job = Job(name, output, log, self.plan.conditions, self.plan.command)
        if name == "build":
            return replace(job, spec=self._spec(wildcards), check_gpu=self._work.gpu is not None)
        if name == "measure":
            block = self._block(wildcards)
            return replace(job, block=block, builds=self._builds(block), own=self.plan.own)
        return replace(job, cases=(self._case(wildcards),) if wildcards else self.plan.cases)

    def start(self, name: str, wildcards: Any, output: Any, log: Any) -> None:
        """In a process of its own, which Ctrl-C can stop and which dies with this one."""
        job = self._job(name, wildcards, str(output[0]), str(log[0]))
        command = [sys.executable, "-P", "-m", "perfrepro.pipeline", str(os.getpid())]
        running = self._life.jobs if self._life else set()
        with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
            running.add(process)
            process.communicate(stored.encode(job))
        running.discard(process)
        if process.returncode:
            raise WorkflowError(f"the step `{name}` did not succeed; the reason is above")
        if name == "measure":
            outputs.make_way(self._reports)  # the user may have edited one in the meantime
