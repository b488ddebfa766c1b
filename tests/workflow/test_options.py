"""Snakemake's everyday options, each in a fresh copy of the workflow."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from making import (
    ROOT,
    journal_lines,
    make_case,
    perfrepro,
    run_words,
    sleeping,
    verdicts,
    wait_until,
    write,
)

from perfrepro.engine.journal import Journal
from perfrepro.output_lock import output_lock

SNAKEMAKE = [sys.executable, "-m", "snakemake"]


@pytest.fixture(autouse=True)
def copy(isolated):
    shutil.copy(ROOT / "Snakefile", ".")
    for name in ("workflow", "profiles", "envs"):
        shutil.copytree(ROOT / name, name)


@pytest.fixture
def two_cases():
    for name in ("one", "two {x}"):
        make_case(folder=f"workloads/{name}")
    write("config/config.yaml", f"python: {sys.executable}\nbusy_limit: 1")


def snakemake(*words, status=0):
    done = subprocess.run([*SNAKEMAKE, *words], capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("option", "names"),
    [
        ("-n", ["environment=py313-cu130", "case=keras-compile", "envs/current/spec.yaml"]),
        ("--dag", ["environment: py313-cu130", "case: keras-compile"]),
        ("--rulegraph", ['"build"', '"measure"', '"write_case"']),
        ("--summary", ["environments/py313-cu130.record.json", "latest/jax-loop/comment.md"]),
    ],
)
def test_looking_needs_no_cores_and_writes_nothing(option, names, own_cache):
    shutil.copytree(ROOT / "workloads", "workloads")
    before = set(os.listdir())
    said = snakemake(option)
    assert all(name in said for name in names), said
    assert set(os.listdir()) - before <= {".snakemake"} and not list(own_cache.iterdir())


@pytest.mark.wide
def test_a_comment_is_a_target_and_snakemake_knows_what_is_outdated(two_cases):
    said = snakemake("--cores=all", "reports/latest/one/comment.md")
    assert "reproduced" in Path("reports/latest/one/comment.md").read_text()
    assert os.listdir("results/journal") == ["one"] and "estimate for 2 cells" in said
    with output_lock(Path()):
        planned = snakemake("-n")
    assert "case=two-x" in planned and "case=one" not in planned

    said = snakemake("--cores=all")
    assert "Nothing to be done" in snakemake("-n") and "[one/" not in said
    make_case({"slow": sleeping(30), "fast": sleeping(2)}, folder="workloads/one")
    planned = snakemake("-n")
    assert "case=one, block" in planned and "case=two-x" not in planned
    shutil.rmtree(".snakemake")
    assert "case=one, block" in snakemake("-n")
    assert 'did you mean "one"' in snakemake("-n", "reports/latest/onne/comment.md", status=2)


@pytest.mark.wide
def test_each_report_comes_when_its_case_is_done(two_cases):
    said = snakemake("--cores=all")
    assert said.index("wrote reports/latest/one/report.md") < said.index("[two-x/")
    assert "../plots/one.matrix.png" in Path("reports/latest/one/report.md").read_text()


def test_an_environments_record_is_a_target(two_cases, tensorflow):
    record = Path("results/environments/tensorflow-py312-cpu.record.json")
    snakemake("--cores=1", str(record))
    assert json.loads(record.read_text())["interpreter"] == tensorflow.interpreter
    assert not journal_lines()


@pytest.mark.parametrize(
    "again",
    [
        pytest.param(
            lambda: snakemake("--cores=all", "--forceall", "--config", "cases=one"),
            marks=pytest.mark.wide,
        ),
        lambda: perfrepro(*run_words("one"), "--fresh"),
    ],
    ids=["forceall", "fresh"],
)
def test_forcing_measures_again_and_keeps_the_older_samples(again, two_cases):
    perfrepro(*run_words("one"))
    before = journal_lines()
    again()
    counted = {sample.round for sample in Journal(Path("results/journal/one/any.jsonl")).samples}
    assert journal_lines()[: len(before)] == before and verdicts() == {"gap": "reproduced"}
    older = {json.loads(line)["round"] for line in before}
    assert len(counted) >= 3 and not counted & older
    assert not any(name in Path("reports/latest/samples.csv").read_text() for name in older)


@pytest.mark.parametrize(
    "command",
    [[*SNAKEMAKE, "--cores=all"], [sys.executable, "-m", "perfrepro", "run"]],
    ids=["snakemake", "run"],
)
def test_ctrl_c_ends_with_one_plain_line(command, two_cases):
    make_case({"slow": sleeping(500), "fast": sleeping(2)}, folder="workloads/one")
    run = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_until(journal_lines)
    os.killpg(run.pid, signal.SIGINT)
    # Snakemake says this whenever it looks for work, which may be just before the signal.
    said = run.communicate(timeout=60)[0].replace("Select jobs to execute...\n", "")
    after = said.rpartition("undecided: gap")[2].partition("\n")[2]
    assert (run.returncode, after) == (
        130,
        "perfrepro: interrupted; the same command goes on from here\n",
    )
