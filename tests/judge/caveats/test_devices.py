import json
import subprocess
from dataclasses import replace
from pathlib import Path

import fake_nvml
import pytest
from making import claim, judged, make_case, measure, write

from perfrepro.cli.main import main
from perfrepro.judge.outputs.returned import uses_tf32
from perfrepro.report.wording import sentence

WORK = """
import os, time, torch
x = torch.ones((9, 9), device="cuda" if os.environ["CUDA_VISIBLE_DEVICES"] else "cpu")
for _ in range(100):
    x @ x
time.sleep(0.02)
"""
ON_CPU = "import time, torch; torch.ones(3); time.sleep(0.02)"


@pytest.fixture
def own(current, monkeypatch, tmp_path_factory):
    fake_nvml.with_cuda(monkeypatch, tmp_path_factory.mktemp("driver"))
    return replace(current, locked=False)


def scripts(own, slow, fast="import time; time.sleep(0.02)", scale="standard", **keys):
    variants = {"slow": {"script": "slow.py"}, "fast": {"script": "fast.py"}}
    case = make_case(variants, [claim(margin=2, **keys)], files={"slow.py": slow, "fast.py": fast})
    return measure(case, own, "cuda", scale)


def once(own, code):
    samples = scripts(own, code, scale="smoke").samples
    return [sample for sample in samples if sample.cell.startswith("slow")][-1]


def test_one_script_is_compared_on_the_gpu_and_the_cpu(own, capsys):
    words = ["compare", str(write("work.py", WORK)), "--python", own.interpreter, "--json"]
    assert main([*words, "--fast-device", "cpu", "--busy-limit", "1"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["says"] == "work.py on the GPU is slower than work.py on the CPU"
    assert found["verdict"] == "reproduced" and not found["caveats"]
    assert found["phases"]["slow"]["import"] > 0.4 > 0.2 < found["slow_seconds"]


@pytest.mark.wide
def test_a_script_that_keeps_to_the_cpu_is_judged_and_said_to(own):
    found = judged(scripts(own, WORK, ON_CPU))["gap"]
    assert found.verdict == "reproduced"
    assert [*map(sentence, found.caveats)] == ["The fast side was not seen to use the GPU."]


def test_a_claim_about_the_gpu_is_not_settled_on_the_cpu(own):
    found = judged(scripts(own, "import time; time.sleep(0.02)", device="cuda"))["gap"]
    assert found.verdict == "inconclusive"
    assert "No side was seen to use the GPU" in sentence(found.reason)


@pytest.mark.wide
def test_opening_the_gpu_counts_as_an_import_and_a_child_may_use_it(own):
    opened = once(own, "import torch; torch.ones((1,), device='cuda')")
    assert opened.device_start > 0.4 > opened.calls[0] and opened.used_gpu
    child = "import time, torch; torch.ones((1,), device='cuda'); time.sleep(1.2)"
    parent = f"import subprocess, sys, torch; subprocess.run([sys.executable, '-c', {child!r}])"
    assert once(own, parent).used_gpu and not once(own, ON_CPU).used_gpu


def test_work_for_several_gpus_is_not_refuted_on_one(own):
    spread = "import time, jax; jax.pmap(abs); time.sleep(0.05)"
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH")
        found = judged(scripts(own, spread, "import time; time.sleep(0.05)"))["gap"]
    assert found.verdict == "inconclusive" and "jax.pmap, and got one GPU" in sentence(found.reason)


@pytest.mark.parametrize(
    ("code", "rounds"),
    [
        ("x @ x", False),
        ("torch.nn.functional.conv2d(x[None, None], x[None, None])", True),
        ("torch.set_float32_matmul_precision('high')", True),
    ],
)
def test_tf32_counts_only_where_torch_may_have_used_it(own, code, rounds):
    sample = once(own, f"import torch; x = torch.ones((2, 2), device='cuda'); {code}")
    assert uses_tf32([sample]) == rounds
    assert not uses_tf32([replace(sample, gpu=replace(sample.gpu, capability=7.5))])


def test_jax_shows_which_products_would_be_rounded(current):
    code = """
import jax, jax.numpy as jnp
from probe.frameworks.jax import Jax
seen, x = Jax(jax, "cuda", lambda work: work()), jnp.ones((3, 3))
for step in (lambda: x * x, lambda: jnp.dot(x, x, precision="highest"), lambda: x @ x):
    step()
    print(seen._rounds, seen.start_seconds > 0)
"""
    package = Path(__file__).parents[3] / "src/perfrepro"
    printed = subprocess.check_output([current.interpreter, "-c", code], cwd=package, text=True)
    assert printed.split() == ["False", "True", "False", "True", "True", "True"]


def test_tensorflow_is_waited_for_in_graph_mode_too(own, tensorflow):
    code = "import tensorflow as tf; tf.ones(1); tf.compat.v1.disable_eager_execution()"
    assert once(tensorflow, code).status == "ok"
