"""The process of one job of a sweep. All that it prints goes to its log."""

import functools
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from perfrepro.environments.room import Bound, bound_cache
from perfrepro.model.reason import Reason
from perfrepro.model.sweep import Listed, Sweep
from perfrepro.output_lock import output_lock
from perfrepro.reading.chat import Server
from perfrepro.report.wording import sentence
from perfrepro.steps.sweep import due, ledger
from perfrepro.steps.sweep.jobs import IssueJobs
from perfrepro.workflow.orders import SubmitHost

ORDERS = f"{ledger.RESULTS}/orders"
_SPARE_SECONDS = 300


@dataclass(frozen=True)
class Job:
    issue: Listed
    step: str
    sweep: Sweep
    server: Server


def _say(line: str | Reason) -> None:
    print(line if isinstance(line, str) else sentence(line), file=sys.stderr, flush=True)


def _awaited() -> set[str]:
    ledgers = ((folder, ledger.load(folder)) for folder in Path("issues").iterdir())
    pending = (one for at, one in ledgers if due.due_steps(one, ledger.answers_of(at, one)))
    return {lock for one in pending for lock in one.locks}


def bound_disk(sweep: Sweep) -> None:
    bound_cache(Bound(sweep.disk, _awaited))


def run(job: Job) -> None:
    # Ends a loop of this process's own, which no deadline sees. Children do not inherit it.
    signal.setitimer(signal.ITIMER_PROF, job.sweep.budget + _SPARE_SECONDS)
    bound_disk(job.sweep)
    jobs = IssueJobs(job.issue, job.sweep, _say, job.server)
    with output_lock(jobs.folder):
        if not jobs.is_due(job.step):  # a job of a killed sweep may have done it
            return
        if job.step == due.READ:
            jobs.read()
        elif job.step == due.BUILD:
            jobs.build()
        elif job.sweep.elsewhere:
            host = SubmitHost(Path(ORDERS))
            jobs.take(job.step, host, functools.partial(host.mend, job.issue.name))
        else:
            jobs.take(job.step, None, None)
