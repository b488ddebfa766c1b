"""Cases through the real Snakemake."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from making import (
    ROOT,
    answer,
    claim,
    journal_lines,
    make_case,
    perfrepro,
    run_words,
    sleeping,
    verdicts,
    write,
)

CONTRACT = {"case", "id", "kind", "metric", "environment", "fast_environment", "verdict", "ratio"}
CONTRACT |= {"low", "high", "share", "slope", "rounds", "outputs", "reason"}
PRODUCTS = """
import torch

def prepare(device, times):
    torch.set_num_threads(1)
    x = torch.ones(200, 200)
    return lambda: [x @ x for _ in range(20 * times)][-1]
"""


def snakemake(*words):
    line = [sys.executable, "-m", "snakemake", "-s", ROOT / "workflow/Snakefile", "--cores=all"]
    line += [f"--workflow-profile={ROOT / 'profiles/default'}", *words]
    return subprocess.run(line, capture_output=True, text=True)


def test_the_scheduler_rests_until_a_job_ends():
    for name in "ab":
        make_case(folder=f"workloads/{name}")
    write("config/config.yaml", f"busy_limit: 1\npython: {sys.executable}")
    done = snakemake("--verbose")
    passes, jobs = done.stderr.count("Ready jobs:"), done.stderr.count("Finished jobid")
    assert done.returncode == 0 and 0 < passes <= jobs


def test_a_planted_slowdown_in_a_locked_environment_gets_its_verdicts(current):
    variants = {
        name: {"workload": "products.py", "params": {"times": n}}
        for name, n in (("slow", 6), ("fast", 1))
    }
    claims = [
        claim(),
        claim("mirror", slow="fast", fast="slow"),
        claim("itself", slow="fast", margin=4),
    ]
    make_case(
        variants,
        claims,
        "workloads/a case",
        {"products.py": PRODUCTS},
        environments=["py312"],
        params={"calls": 12},
    )
    write("config/config.yaml", "busy_limit: 1")
    assert snakemake().returncode == 0
    found = verdicts()
    assert (found["gap"], found["mirror"]) == ("reproduced", "reversed")
    assert found["itself"] in ("not-reproduced", "inconclusive")

    report = Path("reports/latest/report.md").read_text()
    assert current.packages["torch"] in report and "### Why it is slow" in report
    assert str(Path.home()) + "/" not in report
    assert {path.name for path in Path("reports/latest/plots").glob("*.png")} == {
        f"a-case.{plot}.png" for plot in ("matrix", "ratios", "phases", "calls")
    }
    assert "reproduced" in Path("reports/latest/a-case/comment.md").read_text()
    rows = list(csv.DictReader(Path("reports/latest/samples.csv").read_text().splitlines()))
    assert len(rows) == len(journal_lines())

    before = journal_lines()
    again = snakemake()
    assert again.returncode == 0 and "round 1" not in again.stderr and journal_lines() == before
    assert snakemake("--report", "report.html").returncode == 0
    assert Path("report.html").read_text().count("data:image/png") >= 3


@pytest.mark.wide
def test_a_crash_costs_only_its_own_claims_on_every_run():
    variants = {"slow": sleeping(20), "fast": sleeping(1), "broken": {"workload": "broken.py"}}
    make_case(variants, [claim(), claim("lost", fast="broken")], files={"broken.py": "1 / 0"})
    for _ in range(2):
        found = answer(*run_words(), "--out", "else where", status=1)
        assert [one["verdict"] for one in found["claims"]] == ["reproduced", "failed"]
    assert found.keys() >= {"format", "device", "scale"} and found["claims"][0].keys() >= CONTRACT
    assert "ZeroDivisionError" in Path("else where/reports/latest/report.md").read_text()
    assert sum(json.loads(line)["status"] == "failed" for line in journal_lines()) == 2


def test_an_environment_that_cannot_be_had_is_not_run(index):
    write("case/envs/gone/spec.yaml", "format: 1\npython: [3.12]\npackages: [absent]")
    make_case(environments=["gone"])
    (found,) = answer("run", "case", status=1)["claims"]
    assert found["verdict"] == "not-run" and "cannot be had here" in found["reason"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["jax-lop"], 'did you mean "jax-loop"'),
        (["jax-loop", "--scale", "smok"], 'did you mean "smoke"'),
        (["jax-loop", "--env", "py312-cu13"], 'did you mean "py312-cu130"'),
        (["jax-loop", "--python", "absent"], "no such Python"),
        (["jax-loop", "--device", "cuda"], "no NVIDIA GPU"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_written(words, message):
    assert message in perfrepro("run", *words, status=2).stderr
    assert not list(Path().iterdir())


def test_a_wrong_config_stops_snakemake_with_its_line():
    write("config/config.yaml", "format: 1\nscael: smoke")
    done = snakemake()
    assert (
        done.returncode == 2
        and 'config.yaml:2: unknown key "scael"; did you mean "scale"' in done.stderr
    )
