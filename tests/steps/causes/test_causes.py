import os
import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from examples import EXAMPLES, HEALTHY
from making import QUIET, answer, perfrepro, write

from perfrepro.cases.command import block_of, read_command
from perfrepro.engine.host.turns import Turn
from perfrepro.engine.recorder import Recorder
from perfrepro.engine.scratch import Scratch
from perfrepro.model.case import Claim
from perfrepro.model.conditions import Conditions
from perfrepro.report.wording import sentence
from perfrepro.steps.causes.causes import diagnose
from perfrepro.steps.causes.observation import Observation, Spent, Unit, observe

DEAR = (
    "compile-time-torch",
    "healthy-keras-tensorflow",
    "healthy-keras-jax",
    "healthy-keras-torch",
)


def sampled(examples, group):
    """One of each group runs by default, and the others in the wide tests."""
    usual = {group(example): example for example in examples if str(example) not in DEAR}.values()
    return [
        pytest.param(e, id=str(e), marks=() if e in usual else pytest.mark.wide) for e in examples
    ]


@pytest.fixture(scope="module")
def findings_of(current, tensorflow, tmp_path_factory):
    """Observes an example's scripts side by side, each on a core of its own, and each only once."""
    cores, begun = queue.Queue(), {}
    for core in (sorted(os.sched_getaffinity(0)) * 2)[:2]:
        cores.put(core)

    def watch(code, environment, folder):
        script = write(folder / "own/script.py", code)
        cell = read_command(str(script)).cell("script", environment.name, 300)
        block = block_of([Claim("", "", "slower", "", "total", cell, cell)], 0)
        conditions, ours = Conditions("cpu", "standard"), {environment.name: environment}
        with closing(Turn(1, [])) as turn:
            recorder = Recorder(block, ours, conditions, Scratch(folder, folder), turn)
            return diagnose(observe(recorder, cell, cores=1))

    def findings(example, *forms):
        environment = tensorflow if "tensorflow" in example.framework else current
        scripts = [example.script(slow) for slow in forms]
        for code in set(scripts) - begun.keys():
            begun[code] = pool.submit(watch, code, environment, tmp_path_factory.mktemp("watch"))
        found = [begun[code].result() for code in scripts]
        assert not any(diagnosis.failure for diagnosis in found), found
        return [diagnosis.findings for diagnosis in found]

    with ThreadPoolExecutor(2, initializer=lambda: os.sched_setaffinity(0, [cores.get()])) as pool:
        yield findings


@pytest.mark.parametrize("example", sampled(EXAMPLES[::-1], lambda example: example.cause))
def test_a_slow_script_gets_its_cause_first_and_its_repair_does_not_get_it(example, findings_of):
    slow, repaired = findings_of(example, True, False)
    assert [one.cause for one in slow[:1]] == [example.cause], slow
    assert example.says in sentence(slow[0].evidence)
    assert slow[0].file == "script.py" and slow[0].line > 3
    assert sum(one.share for one in slow) <= 1.001
    assert example.cause not in [one.cause for one in repaired], repaired


@pytest.mark.parametrize("example", sampled(HEALTHY, lambda example: example.framework[:5]))
def test_a_healthy_training_loop_gets_no_finding(example, findings_of):
    """Whether its compilation is a long one depends on the machine; see the next test."""
    (found,) = findings_of(example, False)
    assert [one for one in found if one.cause != "compile-time"] == []


@pytest.mark.parametrize(
    ("seconds", "stretch", "is_long"), [(1.2, 1, False), (2, 1, True), (2, 2, False)]
)
def test_a_compilation_is_a_cause_only_if_it_is_long_without_a_neighbour(seconds, stretch, is_long):
    spent = [Spent("a.py", 1, labels=(f"compile:{n}",), seconds=seconds) for n in (0, 1)]
    units = (Unit("a.py", 1, "step", 1), Unit("a.py", 1, "start", 1))
    found = diagnose(Observation(tuple(spent), units=units, stretch=stretch)).findings
    assert [one.cause for one in found] == ["compile-time"] * is_long


@pytest.mark.wide
def test_a_cause_that_can_be_switched_off_is_confirmed_at_the_line_that_sets_it(current):
    code = """
        import jax
        jax.config.update("jax_disable_jit", True)
        print(jax.lax.fori_loop(0, 12000, lambda i, x: x * 0.5 + 1, jax.numpy.ones(9)))
    """
    script = write("some/script.py", code)
    found = answer("diagnose", script, "--python", current.interpreter, *QUIET)["findings"][0]
    assert (found["cause"], found["file"], found["line"]) == ("debug-mode", "some/script.py", 2)
    assert found["confirmed"] and found["ratio"] > 1.15 and found["remedy"]


def test_what_cannot_be_observed_is_said():
    write("plain.py", "import time; time.sleep(0.1)")
    assert "Not observed: all causes" in perfrepro("diagnose", "plain.py").stdout


def test_a_script_that_crashes_gets_no_clean_bill():
    write("broken.py", "1 / 0")
    done = perfrepro("diagnose", "broken.py", "--json", status=1)
    assert "ZeroDivisionError" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    ("fixture", "code", "operator"),
    [
        pytest.param(
            "current",
            "import torch; x = torch.ones(500, 500); work = lambda: x @ x",
            "aten::mm",
            marks=pytest.mark.wide,
        ),
        pytest.param(
            "current",
            "import jax.numpy as j; x = j.ones(50000); work = lambda: j.sort(x).tolist()",
            "sort",
            marks=pytest.mark.wide,
        ),
        pytest.param(
            "tensorflow",
            "import tensorflow as tf; x = tf.ones((500, 500)); work = lambda: x @ x",
            "MatMul",
            marks=pytest.mark.wide,
        ),
    ],
)
def test_compare_lists_the_operator_that_differs_and_saves_traces(request, fixture, code, operator):
    write("work.py", f"import sys\n{code}\nfor _ in range(int(sys.argv[1])): work()")
    python = request.getfixturevalue(fixture).interpreter
    found = answer(
        "compare",
        "work.py 150",
        "work.py 1",
        "--python",
        python,
        "--diagnose",
        "--no-confirm",
        "--budget",
        "0.01",
        *QUIET,
    )
    assert operator in found["operators"][0]["name"] and found["diagnoses"].keys() == {
        "slow",
        "fast",
    }
    for side in ("slow", "fast"):
        assert any(path.is_file() for path in Path("reports/compare/traces", side).rglob("*"))
