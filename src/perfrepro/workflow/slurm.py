"""Notices SLURM jobs that will never report back.

Snakemake's SLURM plugin 2.8 waits for ever for a job that was pre-empted without being requeued,
and for one that SLURM has forgotten. As failures, they are tried again from their journals.
"""

import subprocess
from collections.abc import AsyncIterator
from typing import Any

_GONE = "gone"
_LOST = ("PREEMPTED", _GONE)


def _states(name: str) -> dict[str, str] | None:
    """None if the controller does not answer."""
    command = ["squeue", "--states=all", "--noheader", "--format=%i %T", f"--name={name}"]
    done = subprocess.run(command, capture_output=True, text=True)
    words = done.stdout.split()
    return None if done.returncode else dict(zip(words[::2], words[1::2], strict=False))


def notice_lost_jobs() -> None:
    from snakemake_executor_plugin_slurm import Executor

    check, suspects = Executor.check_active_jobs, set[str]()

    async def checked(executor: Any, active: list[Any]) -> AsyncIterator[Any]:
        """A job must look lost twice running: one that is requeued is pre-empted for a moment."""
        waiting = [job async for job in check(executor, active)]
        states = _states(executor.run_uuid) if waiting else None
        for job in waiting:
            number = job.external_jobid
            state = "unknown" if states is None else states.get(number, _GONE)
            if state in _LOST and number in suspects:
                executor.report_job_error(job, msg=f"SLURM job {number} is {state.lower()}. ")
                continue
            (suspects.add if state in _LOST else suspects.discard)(number)
            yield job

    Executor.check_active_jobs = checked
