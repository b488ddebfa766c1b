"""The probe's CUDA branches in real frameworks, as far as they run without a GPU."""

import subprocess
from dataclasses import replace

import pytest
from making import printing, write

from perfrepro.bundle import PACKAGE
from perfrepro.environments.build import build
from perfrepro.environments.matrix import visible_matrix
from perfrepro.judge.readings import first_steady, serves

ASKING = f"""
import importlib.util, sys
sys.path.append({str(PACKAGE)!r})
for name, kind in (("torch", "Torch"), ("jax", "Jax"), ("tensorflow", "TensorFlow")):
    if importlib.util.find_spec(name):
        part = getattr(importlib.import_module(f"probe.frameworks.{{name}}"), kind)
        on = part(importlib.import_module(name), "cuda", lambda work: work())
        on.drain()
        assert not (on.has_context() or on.is_pending() or on.device_memory() or on.activity())
        on.counters(), on.settings(), on.seed(0)
        print(name)
if "torch" in sys.modules:
    torch = sys.modules["torch"]
    on = importlib.import_module("probe.frameworks.torch").Torch(torch, "cuda", lambda work: work())
    torch.backends.cuda.matmul.allow_tf32 = True
    assert on._allows_tf32()
    import torch.backends.cudnn.rnn as rnn  # as an LSTM does on a GPU
    assert callable(rnn.get_cudnn_mode)
"""
LOCKED = ("py312-cu130", "tensorflow-py312-cpu", "nov2025-py312-cu128", "nov2023-py310-cu121")


@pytest.mark.parametrize(
    "name", [pytest.param(one, marks=[pytest.mark.wide] * (one != LOCKED[0])) for one in LOCKED]
)
def test_each_locked_framework_answers_what_is_asked_on_a_gpu(name):
    interpreter = build(visible_matrix().specs[name], print).interpreter
    done = subprocess.run([interpreter, write("a.py", ASKING)], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout, done.stderr


def test_recording_a_graph_is_warm_up_but_needs_no_empty_compile_cache():
    sample = replace(printing(""), cold=False, calls=(9, 1, 1, 1, 1, 1, 1, 1), recording=(2,))
    assert first_steady(sample) == 3 and serves(sample, "calls 3-6")
    assert not serves(replace(sample, compiling=(2,)), "calls 3-6")
