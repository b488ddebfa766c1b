"""What measuring does to a steady step of 1 ms."""

import itertools
import json
import math
import shutil
import tempfile
from pathlib import Path
from statistics import NormalDist, fmean, median, stdev

from benchmarks import frameworks, page, tools
from benchmarks.cases import SCRIPTS
from benchmarks.page import table
from perfrepro.bundle import PACKAGE
from perfrepro.engine import layout
from perfrepro.engine.journal import Journal

_CASE = """
format: 1
title: A step against itself
params: {{framework: {}, rows: {}, calls: 5000}}
variants: {{step: {{workload: steps.py}}}}
interleave: true
claims: [{{id: step, kind: at-least, factor: 100, says: It is slow, slow: step, fast: step}}]
"""
Times = list[tuple[float, float]]  # with the effect, and without


def _script(name: str, *words: str) -> str:
    return tools.output(frameworks.interpreter(), str(SCRIPTS / name), *words, folder=page.ROOT)


def _rows(framework: str) -> int:
    """Found in a process that runs alone: samples set up side by side, and slow each other."""
    return int(_script("steps.py", framework))


def _probe(framework: str) -> Times:
    return list(json.loads(_script("probed.py", str(PACKAGE), framework, str(_rows(framework)))))


def _interleaving(framework: str) -> Times:
    with tempfile.TemporaryDirectory() as name:
        case = Path(name, "workloads/case")
        case.mkdir(parents=True)
        (case / "case.yaml").write_text(_CASE.format(framework, _rows(framework)))
        shutil.copy(SCRIPTS / "steps.py", case)
        words = ("run", "--python", frameworks.interpreter(), "--device=cpu")
        tools.output(tools.PERFREPRO, *words, folder=Path(name))
        samples = Journal(Path(name, layout.JOURNAL.format(block="case/step"))).samples
    slices = [s.calls[a:b] for s in samples for a, b in itertools.pairwise(s.resumed[1:])]
    return [(fmean(calls), fmean(calls[len(calls) // 2 :])) for calls in slices]


def _row(what: str, times: Times) -> tuple[str, ...]:
    logs = [math.log(affected / plain) for affected, plain in times]
    half = NormalDist().inv_cdf(0.995) * stdev(logs) / math.sqrt(len(logs))
    effect, low, high = (math.expm1(fmean(logs) + side * half) for side in (0, -1, 1))
    return (
        what,
        f"{median(plain for _, plain in times) * 1e3:.2f} ms",
        f"{effect:+.1%} ({low:+.1%} to {high:+.1%})",
        page.against(abs(effect) <= 0.02, "2%"),
    )


def run() -> str:
    return table(
        ("What", "Step", "Effect (99% interval)", "Target"),
        (
            _row(f"{what}, {framework}", measure(framework))
            for what, measure in (("the probe", _probe), ("interleaving", _interleaving))
            for framework in ("torch", "jax")
        ),
    )
