import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import fake_nvml
import pytest
from making import make_case, perfrepro

from perfrepro.deadline import Deadline
from perfrepro.model.conditions import Conditions
from perfrepro.steps.selftest import run
from perfrepro.steps.selftest.assumptions import ASSUMPTIONS
from perfrepro.steps.selftest.subject import Subject

FAULTS = {
    "clock": "no-wait",
    "same GPU": "other-gpu",
    "memory is seen": "hidden-memory",
    "neighbour on the GPU": "no-load",
    "TF32": "coarse",
    "out of memory": "endless-memory",
    "gap": "slow-wait",
}


def tried(words, environment, framework="torch", device="cuda"):
    (assumption,) = (one for one in ASSUMPTIONS if words in one.name)
    limit = 0.25 if "neighbour" in words else 1
    conditions = Conditions(device, "standard", busy_limit=limit)
    subject = Subject(framework, replace(environment, locked=False), conditions)
    return run._tried(assumption, subject, Deadline(time.monotonic() + 600, time.monotonic))


@pytest.mark.parametrize(
    "words",
    [pytest.param(words, marks=[pytest.mark.wide] * (words != "clock")) for words in FAULTS],
)
def test_each_check_fails_when_the_driver_breaks_its_assumption(
    words, current, monkeypatch, tmp_path
):
    fake_nvml.with_cuda(monkeypatch, tmp_path)
    sound = tried(words, current)
    monkeypatch.setenv("CUDA_FAKE_FAULT", FAULTS[words])
    broken = tried(words, current)
    undecided = ["blurs"] if words == "gap" else []  # as a verdict may be on a busy machine
    assert sound.state in ("ok", *undecided) and broken.state in ("stops", *undecided), (
        sound,
        broken,
    )
    assert broken.remedy and not sound.remedy


@pytest.mark.wide
def test_compiling_fails_without_a_compiler(current, monkeypatch):
    assert tried("compiling", current, "jax", "cpu").state == "ok"
    monkeypatch.setenv("CXX", "absent++")
    found = tried("compiling", current, device="cpu")
    assert found.state == "stops" and "g++" in found.remedy


@pytest.mark.wide
def test_it_runs_from_a_pack_and_lists_what_does_not_apply():
    perfrepro("pack", make_case(), "--out", "carried")
    command = [sys.executable, "-S", "carried/measure.py", "--self-test"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert Path("carried", run.RESULTS).read_text() == done.stdout
    assert done.stdout.count("needs a GPU") == sum(one.needs_gpu for one in ASSUMPTIONS)
    assert "twice the work: " in done.stdout and "Passed" in done.stdout


def test_it_stops_when_its_time_is_up(current, monkeypatch, capsys):
    from perfrepro.cli.main import main

    monkeypatch.setattr(run, "SECONDS", 0)
    main(["doctor", "--self-test", "--python", current.interpreter, "--json"])
    checks = json.loads(capsys.readouterr().out)["checks"]
    assert {check["state"] for check in checks} == {"blurs", "not-run"}


@pytest.mark.wide
def test_a_container_that_lists_no_process_does_not_fail_it(current, monkeypatch, tmp_path):
    fake_nvml.with_cuda(monkeypatch, tmp_path, "container")
    assert tried("same GPU", current).state == "limits"
