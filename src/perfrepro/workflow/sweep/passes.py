"""Runs the tasks that are due, stage after stage, until none is left.

Which steps an issue needs shows only as it goes. A checkpoint for each would have Snakemake
build its graph anew hundreds of times, so each stage is a run of its own.
"""

import shutil
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from perfrepro import stored
from perfrepro.model.progress import Say
from perfrepro.model.reasons.steps import JobLost
from perfrepro.model.sweep import Listed, Sweep
from perfrepro.reading.chat import Server
from perfrepro.steps.sweep import due
from perfrepro.steps.sweep.due import Task
from perfrepro.steps.sweep.ledger import RESULTS
from perfrepro.workflow import launch

JOBS = f"{RESULTS}/jobs"
LOG = f"{RESULTS}/logs/{{issue}}/{{step}}.log"


class Interrupted(Exception):
    """Snakemake has said so."""


@dataclass(frozen=True)
class Pass:
    sweep: Sweep
    tasks: tuple[Task, ...]
    folder: str  # its own, so that a job which a killed sweep left on a node ends none of these

    @property
    def mark(self) -> str:
        return f"{self.folder}/{{issue}}/{{step}}.done"

    def mark_of(self, task: Task) -> str:
        return self.mark.format(issue=task.issue.name, step=task.step)


def snakemake_words(plan: Pass, out: Path, profile: Path | None) -> list[str]:
    """Also writes the plan, for Snakemake and its nodes."""
    stored.save(out / plan.folder / "plan.json", plan)
    return [
        *launch.snakemake_command("sweep.smk", out, profile),
        *("--keep-going", "--scheduler=greedy", "--drop-metadata"),
        *("--config", f"plan={plan.folder}/plan.json"),
    ]


class Passes:
    def __init__(
        self, out: Path, sweep: Sweep, profile: Path | None, server: Server, say: Say
    ) -> None:
        self._out, self._sweep, self._profile, self._say = out, sweep, profile, say
        self._secrets = {"OPENAI_API_KEY": server.key} if server.key and sweep.model else {}
        self.lost: dict[str, JobLost] = {}  # by issue; this sweep leaves them alone

    def run(self, tasks: Sequence[Task]) -> None:
        for folder in (JOBS, ".snakemake/incomplete"):
            shutil.rmtree(self._out / folder, ignore_errors=True)
        plan = Pass(self._sweep, tuple(tasks), f"{JOBS}/{uuid.uuid4().hex[:8]}")
        words = snakemake_words(plan, self._out, self._profile)
        if launch.run_snakemake(words, self._say, self._secrets) == launch.INTERRUPTED:
            raise Interrupted
        left = [task for task in tasks if not (self._out / plan.mark_of(task)).exists()]
        firsts = {task.issue.name: task for task in reversed(left)}
        # A build may only have waited for another issue's job.
        failed = [task for task in firsts.values() if task.step != due.BUILD]
        for task in failed if failed and len(left) < len(tasks) else firsts.values():
            self.lost[task.issue.name] = JobLost(LOG.format(issue=task.issue.name, step=task.step))

    def next_tasks(self, issues: Sequence[Listed]) -> list[Task]:
        others = [issue for issue in issues if issue.name not in self.lost]
        return due.next_tasks(others, self._out, self._sweep)

    def run_all(self, issues: Sequence[Listed], between: Callable[[], object]) -> None:
        tasks = self.next_tasks(issues)
        while tasks:
            self.run(tasks)
            if tasks := self.next_tasks(issues):
                between()
