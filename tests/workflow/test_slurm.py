import asyncio
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cluster
import pytest
from making import (
    ROOT,
    answer,
    command,
    journal_lines,
    make_case,
    run_words,
    sleeping,
    verdicts,
    wait_until,
    write,
)
from snakemake_executor_plugin_slurm import Executor

from perfrepro.workflow.slurm import mend_plugin


@pytest.fixture(scope="module")
def slurm():
    with cluster.one_node():
        yield


@pytest.fixture
def profile():
    """The profile that ships, asking for news sooner."""
    shipped = (ROOT / "profiles/slurm/config.yaml").read_text()
    return write(
        "profile/config.yaml", shipped + "slurm-init-seconds-before-status-checks: 2\n"
    ).parent


def test_the_test_cluster_leaves_a_configured_machine_alone(tmp_path):
    write("slurm.conf", "ClusterName=real")
    with pytest.raises(cluster.AlreadyConfigured), cluster.one_node(tmp_path):
        pass
    assert Path("slurm.conf").read_text() == "ClusterName=real"


def test_a_cluster_run_from_a_path_with_a_space_is_refused(profile):
    make_case()
    Path("my tools").symlink_to(sys.prefix)
    words = [Path("my tools/bin/python").absolute(), *command(*run_words())[1:]]
    done = subprocess.run([*words, "--profile", profile], capture_output=True, text=True)
    assert done.returncode == 2 and "path with a space" in done.stderr


@pytest.mark.slurm
@pytest.mark.parametrize("state", ["CANCELLED", "PREEMPTED"])
def test_a_stopped_job_is_tried_again_and_goes_on_from_its_journal(slurm, profile, state):
    make_case({"slow": sleeping(400), "fast": sleeping(10)})
    run = subprocess.Popen(command(*run_words(), "--profile", profile, "--device", "cpu"))
    try:
        wait_until(lambda: len(journal_lines()) >= 2 or run.poll() is not None)
        job = cluster.ask("squeue", "--noheader", "--format=%i")
        finished = journal_lines()
        urgent = ["srun", "--partition=urgent", "--cpus-per-task=4", "true"]
        cluster.ask(*(["scancel", job] if state == "CANCELLED" else urgent))
        assert run.wait(400) == 0
    finally:
        run.kill()
    assert f"JobState={state}" in cluster.ask("scontrol", "show", "job", job)
    assert verdicts() == {"gap": "reproduced"} and journal_lines()[: len(finished)] == finished


@pytest.mark.slurm
def test_a_submit_host_without_a_gpu_asks_for_one_and_never_measures_on_the_cpu(slurm, profile):
    make_case()
    found = answer(*run_words(), "--profile", profile, status=1)
    assert (found["device"], journal_lines()) == ("cuda", [])
    assert "this node shows no NVIDIA GPU" in found["claims"][0]["reason"]
    job = cluster.ask("scontrol", "show", "job").rpartition("JobId=")[2]
    assert "gpu:1" in job and "TimeLimit=00:55:00" in job and "16000M" in job


@pytest.mark.slurm
def test_compare_runs_under_srun_on_the_cores_of_its_job(slurm):
    write("slow.py", "import time; time.sleep(0.1)")
    write("fast.py", "")
    words = command("compare", "slow.py", "fast.py", "--device=cpu", "--busy-limit=1")
    assert "Verdict: reproduced" in cluster.ask("srun", "--cpus-per-task=1", *words)
    assert ", 1 thread," in Path("reports/compare/report.md").read_text()


@pytest.mark.slurm
def test_a_job_that_slurm_has_forgotten_is_a_failure(slurm, monkeypatch):
    async def for_ever(executor, jobs):
        for job in jobs:
            yield job

    async def waiting():
        return [job async for job in Executor.check_active_jobs(executor, [forgotten])]

    monkeypatch.setattr(Executor, "check_active_jobs", for_ever)
    mend_plugin()
    forgotten, errors = (
        SimpleNamespace(external_jobid="987654", job=SimpleNamespace(resources={})),
        [],
    )
    executor = SimpleNamespace(
        run_uuid="none", report_job_error=lambda job, msg: errors.append(msg)
    )
    assert [asyncio.run(waiting()) for _ in range(2)] == [[forgotten], []]
    assert errors == ["SLURM job 987654 is gone. "]


@pytest.mark.slurm
def test_a_case_from_an_issue_runs_confined_on_a_node(slurm, profile):
    notes = write("notes.txt", "mine").absolute()
    issue = f"""
        # Waiting long is slower than waiting briefly

        ```python
        import os, subprocess, time
        assert subprocess.call(["cat", "{notes}"]) != 0
        start = time.perf_counter()
        time.sleep(0.4)
        print("waiting long", time.perf_counter() - start)
        start = time.perf_counter()
        time.sleep(0.01)
        print("waiting briefly", time.perf_counter() - start)
        ```
    """
    answer("new", write("issue.md", issue), "--out", "case", "--device", "cpu")
    found = answer("run", "case", "--profile", profile, "--device", "cpu", "--busy-limit", "1")
    assert found["claims"][0]["ratio"] > 1
    assert "notes.txt: Permission denied" in "".join(journal_lines())
    assert "JobState=COMPLETED" in cluster.ask("scontrol", "show", "job").rpartition("JobId=")[2]


def test_a_job_on_another_cluster_is_asked_for_there_and_no_account_is_guessed(monkeypatch):
    squeue = """
        #!/bin/sh
        case "$*" in *--clusters=far*) ;; *) exit;; esac
        printf 'CLUSTER: far\\n1 RUNNING\\n2 COMPLETED\\n3 TIMEOUT\\n'
    """
    write("bin/squeue", squeue).chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:/bin")

    async def for_ever(executor, jobs):
        for job in jobs:
            yield job

    async def waiting(jobs):
        return [job async for job in Executor.check_active_jobs(executor, jobs)]

    monkeypatch.setattr(Executor, "check_active_jobs", for_ever)
    monkeypatch.setattr(Executor, "get_account_arg", lambda *_: [" -A guessed"])
    mend_plugin()
    far, done, failed = SimpleNamespace(resources={"clusters": "far"}), [], []
    jobs = [SimpleNamespace(external_jobid=number, job=far) for number in "123"]
    executor = SimpleNamespace(
        run_uuid="any",
        report_job_success=done.append,
        report_job_error=lambda job, msg: failed.append(job),
        workflow=SimpleNamespace(executor_settings=SimpleNamespace(no_account=True)),
    )
    assert asyncio.run(waiting(asyncio.run(waiting(jobs)))) == jobs[:1]
    assert (done, failed) == (jobs[1:2], jobs[2:])
    assert list(Executor.get_account_arg(executor, far)) == [""]
