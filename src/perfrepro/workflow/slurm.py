"""What Snakemake's SLURM plugin 2.8 leaves undone.

It waits for ever for a job that was pre-empted without being requeued, that SLURM has forgotten,
or that runs on another cluster than the default one. It also ignores its own `no-account`.
"""

import re
import subprocess
from collections.abc import AsyncIterator, Iterator
from typing import Any

_GONE = "gone"
_LOST = ("PREEMPTED", _GONE)
_FAILED = ("FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE")


def _cluster(job: Any) -> str | None:
    named = (job.job.resources.get(key) for key in ("cluster", "clusters", "slurm_cluster"))
    return next(map(str, filter(None, named)), None)


def _states(name: str, cluster: str | None) -> dict[str, str] | None:
    """None if the controller does not answer. With a cluster, squeue adds a line that names it."""
    command = ["squeue", "--states=all", "--noheader", "--format=%i %T", f"--name={name}"]
    command += [f"--clusters={cluster}"] if cluster else []
    done = subprocess.run(command, capture_output=True, text=True)
    return None if done.returncode else dict(re.findall(r"(?m)^(\d\S*) (\w+)", done.stdout))


def mend_plugin() -> None:
    from snakemake_executor_plugin_slurm import Executor

    check, account, suspects = Executor.check_active_jobs, Executor.get_account_arg, set[str]()

    async def checked(executor: Any, active: list[Any]) -> AsyncIterator[Any]:
        """A job must look lost twice running: one that is requeued is pre-empted for a moment."""
        waiting = [job async for job in check(executor, active)]
        clusters = {name: _states(executor.run_uuid, name) for name in set(map(_cluster, waiting))}
        for job in waiting:
            number, cluster = job.external_jobid, _cluster(job)
            states = clusters[cluster]
            state = "unknown" if states is None else states.get(number, _GONE)
            if cluster and state == "COMPLETED":
                executor.report_job_success(job)
            elif (cluster and state in _FAILED) or (state in _LOST and number in suspects):
                executor.report_job_error(job, msg=f"SLURM job {number} is {state.lower()}. ")
            else:
                (suspects.add if state in _LOST else suspects.discard)(number)
                yield job

    def unguessed(executor: Any, job: Any) -> Iterator[str]:
        is_wanted = not executor.workflow.executor_settings.no_account
        yield from (
            account(executor, job) if is_wanted or job.resources.get("slurm_account") else [""]
        )

    Executor.check_active_jobs, Executor.get_account_arg = checked, unguessed
