"""Time to a verdict on real framework pairs."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import frameworks, page, tools
from benchmarks.page import table

_JAX = "from with_jax import prepare\n\nprint(prepare('cpu', n=50, form={!r})()[0])\n"
_TORCH = """import torch

rows = torch.rand(100_000, 32, generator=torch.Generator().manual_seed(0))
print(float({}.sum()))
"""
_TENSORFLOW = """import tensorflow as tf

def smooth(x):
    for _ in tf.range(10_000):
        x = x * 0.999 + 0.001
    return x

print(float(tf.reduce_sum({}(tf.zeros(64)))))
"""
_PAIRS = {
    "JAX": ("py312-cu130", _JAX, "loop", "cumsum"),
    "torch": (
        "py312-cu130",
        _TORCH,
        "torch.stack([row.norm() for row in rows])",
        "rows.norm(dim=1)",
    ),
    "TensorFlow": ("tensorflow-py312-cpu", _TENSORFLOW, "smooth", "tf.function(smooth)"),
}
_SOONER = 5


def _profile(folder: Path, seconds: float) -> str:
    samples = pd.read_csv(folder / "reports/compare/samples.csv")
    work, whole = samples.total_s.sum(), samples.wall_s.sum()
    return (
        f"{samples['round'].nunique()} rounds: {work:.1f} s of work, {whole - work:.1f} s of "
        f"imports and exits, {seconds - whole:.1f} s of start and report"
    )


def _rows(name: str, folder: Path) -> Iterator[tuple[str, ...]]:
    environment, script, *forms = _PAIRS[name]
    for side, form in zip(("slow", "fast"), forms, strict=True):
        (folder / f"{side}.py").write_text(script.format(form))
    pair = tools.Pair(frameworks.interpreter(environment), ["slow.py"], ["fast.py"], folder)
    tools.output(pair.python, *pair.slow, folder=folder)  # so that no tool reads a cold disk
    ours = tools.perfrepro(pair)

    def said(tool: str, answer: tools.Answer) -> tuple[str, ...]:
        return name, tool, f"{answer.verdict}, {answer.ratio or 0:.1f}×", f"{answer.seconds:.1f} s"

    yield *said("perfrepro", ours), _profile(folder, ours.seconds), ""
    peers = {"hyperfine": tools.hyperfine(pair), "pyperf": tools.pyperf(pair, *tools.TEN_VALUES)}
    for tool, answer in peers.items():
        sooner = answer.seconds / ours.seconds
        target = page.against(sooner >= _SOONER, f"{_SOONER}×") * (tool == "hyperfine")
        yield *said(tool, answer), f"{sooner:.1f} times as long", target


def run() -> str:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(page.ROOT / "workloads/jax-loop/with_jax.py", folder)
        rows = [row for name in _PAIRS for row in _rows(name, Path(folder))]
    return table(("Pair", "Tool", "Answer", "Time", "Which is", "Target"), rows)
