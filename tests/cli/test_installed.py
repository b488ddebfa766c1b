import re
import subprocess
import sys
from pathlib import Path

import pytest
from making import ROOT, verdicts

from perfrepro.environments.sources import run_uv


@pytest.fixture
def installed(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    run_uv("venv", f"--python={sys.executable}", str(tmp_path / "empty"))
    pins = re.findall(r"(?m)^\w\S*==[^\\\n]+", (ROOT / "requirements.txt").read_text())
    wheel = next(tmp_path.glob("*.whl"))
    run_uv(
        "pip",
        "install",
        f"--python={tmp_path}/empty",
        "--constraints=-",
        str(wheel),
        stdin="\n".join(pins),
    )
    Path("elsewhere").mkdir()
    return tmp_path / "empty/bin/perfrepro"


def test_a_wheel_holds_every_file_that_is_no_code(installed):
    package = next(installed.parent.parent.glob("lib/*/site-packages/perfrepro"))
    files = (p for p in (ROOT / "src/perfrepro").rglob("*.*") if p.suffix not in (".py", ".pyc"))
    assert all((package / file.relative_to(ROOT / "src/perfrepro")).exists() for file in files)
    subprocess.run([installed, "pack", "jax-loop", "--out", "packed"], cwd="elsewhere", check=True)
    assert Path("elsewhere/packed/cases/jax-loop/case.yaml").exists()


@pytest.mark.wide
def test_a_wheel_runs_a_case_that_it_ships_from_another_folder(current, installed):
    line = [installed, "run", "jax-loop", "--scale", "smoke"]
    subprocess.run(line, cwd="elsewhere", check=True)
    assert set(verdicts("elsewhere").values()) == {"not-run"}
    # No verdict on speed, but the rewrite that computes something else is already found.
    report = Path("elsewhere/reports/latest/report.md").read_text()
    assert re.search(r"\| scan-values@.*\| differ", report) and re.search(
        r"\| cumsum@.*\| match", report
    )
