"""Small real cases, and ways to run them."""

import json
import subprocess
import sys
import textwrap
import time
from dataclasses import replace
from pathlib import Path

import yaml

from perfrepro.cases.command import block_of, read_command
from perfrepro.cases.expand import Setting, Target, expand
from perfrepro.cases.read import read_case
from perfrepro.engine.journal import Journal
from perfrepro.engine.loop import first_samples, measure_block
from perfrepro.judge.stopwatches.naming import names_of
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.outputs import Stream
from perfrepro.model.sample import Sample
from perfrepro.model.stopwatch import Said, Watch
from perfrepro.report.wording import sentence
from perfrepro.steps.session import Criterion

ROOT = Path(__file__).parent.parent
OWN = Environment("own-python", sys.executable, "fixed", locked=False, python="3")
# Tests must not depend on what else the machine does.
QUIET = ("--busy-limit", "1")
JOURNAL = Path("journal/a.jsonl")
SLEEPER = """
import time

def prepare(device, ms=1, result=1.0, n=1, power=1):
    def call():
        time.sleep(ms * n**power / 1000)
        return result
    return call
"""


def say(line):
    print(line if isinstance(line, str) else sentence(line))


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def claim(name="gap", kind="slower", **keys):
    sides = {"slow": "slow", "fast": "fast"} if kind in ("slower", "same", "at-least") else {}
    return {"id": name, "kind": kind, "says": f"It is {name}", **sides, **keys}


def sleeping(ms, **params):
    return {"workload": "sleeper.py", "params": {"ms": ms, **params}}


def make_case(variants=None, claims=None, folder="case", files=None, **keys):
    for name, code in {"sleeper.py": SLEEPER, **(files or {})}.items():
        write(Path(folder, name), code)
    case = {
        "format": 1,
        "title": "A small case",
        "params": {"calls": 4},
        "variants": variants or {"slow": sleeping(20), "fast": sleeping(2)},
        "claims": claims or [claim()],
        **keys,
    }
    Path(folder, "case.yaml").write_text(yaml.safe_dump(case, sort_keys=False))
    return Path(folder)


def against(code, **keys):
    """A case whose slow side is this workload."""
    variants = {"slow": {"workload": "odd.py"}, "fast": sleeping(1)}
    return make_case(variants, files={"odd.py": code}, **keys)


def expanded(folder, scale="standard", device="cpu"):
    return expand(
        read_case(Path(folder), scale), Setting(scale, device, list, only=Target(OWN.name, ""))
    )


def measure(folder, environment=OWN, device="cpu", scale="standard", busy_limit=1):
    """The record of the case's first block."""
    block = expanded(folder, scale, device).blocks[0]
    conditions = Conditions(device, scale, busy_limit=busy_limit)
    return measure_block(block, {OWN.name: environment}, conditions, JOURNAL, say)


def lay_out(files, folder="."):
    for name, text in files.items():
        write(Path(folder, name), text)


def measure_scripts(
    slow, fast, environment=OWN, scale="faithful", threads=None, margin=1.5, **cell
):
    """As `compare` does, without its report. A side is code, or None if its file is there."""
    cells = []
    for name, code in (("slow", slow), ("fast", fast)):
        if code is not None:
            write(f"{name}.py", code)
        cells.append(read_command(f"{name}.py").cell(name, environment.name, 60))
    criterion = Criterion(margin, **cell)
    block = block_of([criterion.claim("compare", "It is slow", *cells)], 20)
    conditions = Conditions("cpu", scale, threads, busy_limit=1)
    return measure_block(block, {environment.name: environment}, conditions, JOURNAL, say)


def compared(slow, fast, **keys):
    return judged(measure_scripts(slow, fast, **keys))["gap"]


def run_once(code, **keys):
    """The raw sample of one script."""
    measure_scripts(code, "", scale="smoke", **keys)
    return [one for one in Journal(JOURNAL).samples if one.cell.startswith("slow")][-1]


def printing(stdout, stderr="", seconds=0.3, early=0):
    """A sample of a script that was not run."""
    streams = {"stdout": Stream(stdout, early=early), "stderr": Stream(stderr)}
    return Sample("", "", "", "ok", True, 1, wall=seconds + 0.05, calls=(seconds,), **streams)


def judged(measured):
    return {one.id: one for one in measured.judgements.values() if "matrix:" not in one.id}


def command(*words):
    return [sys.executable, "-m", "perfrepro", *map(str, words)]


def perfrepro(*words, status=0):
    done = subprocess.run(command(*words), capture_output=True, text=True, timeout=900)
    assert done.returncode == status, done.stdout + done.stderr
    assert status != 2 or "Traceback" not in done.stderr
    return done


def answer(*words, status=0):
    return json.loads(perfrepro(*words, "--json", status=status).stdout)


def run_words(*cases):
    return ("run", *(cases or ["case"]), "--python", sys.executable, *QUIET)


def verdicts(folder="."):
    claims = json.loads(Path(folder, "reports/latest/verdicts.json").read_text())["claims"]
    return {one["id"]: one["verdict"] for one in claims}


def journal_lines(folder="."):
    """Those that are whole."""
    texts = [path.read_text() for path in sorted(Path(folder).rglob("*.jsonl"))]
    return [line for text in texts for line in text.split("\n") if line.endswith("}")]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-bare": lambda text: text.encode("utf-16-le"),
    "title": lambda text: f"My notes\n\n{text}\n\n".encode(),
    "trailing-spaces": lambda text: text.replace("\n", "  \n").encode(),
    "blank-lines": lambda text: text.replace("\n", "\n\n").encode(),
}


def stopwatches_of(code, environment=OWN, files=None):
    """By name, those that one process of this script shows."""
    lay_out({"timed.py": code, **(files or {})})
    cell = finding(
        replace(read_command("timed.py").cell("a", environment.name, 120), watch=Watch())
    )
    block = block_of([Claim("case", "first", "cell", "", "total", cell)], 20)
    conditions = Conditions("cpu", "faithful", busy_limit=1)
    firsts = first_samples(block, [cell], {environment.name: environment}, conditions, JOURNAL, say)
    sample = firsts[0][cell.name]
    assert sample.status == "ok", sample.tail
    return {one.name: one for one in names_of(sample)}


def own_claims(code, environment=OWN, said=None, scale="faithful"):
    """The judgements on a script's stopwatches against each other."""
    write("timed.py", code)
    cell = replace(read_command("timed.py").cell("a", environment.name, 120), watch=Watch())
    claim = Criterion(1.5).claim("compare", "{slow} is slower than {fast}", cell, cell)
    block = block_of([replace(claim, said=said or Said())], 60)
    conditions = Conditions("cpu", scale, busy_limit=1)
    measured = measure_block(block, {environment.name: environment}, conditions, JOURNAL, say)
    return [measured.judgements[one.name] for one in measured.claims]


def git(*words):
    named = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    return subprocess.run(
        ["git", *named, *words], capture_output=True, text=True, check=True
    ).stdout
