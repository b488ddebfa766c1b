"""One framework in one Python, measured the way that every run measures."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perfrepro.engine.host.gpu import find_gpu
from perfrepro.engine.loop import measure_block
from perfrepro.engine.opening import open_recorder
from perfrepro.engine.recorder import Recorder
from perfrepro.errors import BuildError
from perfrepro.judge.outcome import assessed
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement
from perfrepro.model.sample import Sample
from perfrepro.spawn.start import start

_TASKS = Path(__file__).parent / "workloads" / "tasks.py"
_PROCESS_SECONDS = 150
_BUDGET_SECONDS = {"cpu": 60, "cuda": 180}  # each process takes seconds to open a GPU
PLAIN = "python"  # in place of a framework


@dataclass(frozen=True)
class Subject:
    framework: str
    environment: Environment
    conditions: Conditions
    untrusted: bool = False

    def cell(self, variant: str, task: str, calls: int = 1, **params: Any) -> Cell:
        params |= {"framework": self.framework, "task": task}
        return Cell(variant, self.environment.name, _TASKS.name, calls, _PROCESS_SECONDS, params)

    def _block(self, claims: Sequence[Claim]) -> Block:
        folder, files = str(_TASKS.parent), (_TASKS.name,)
        budget = _BUDGET_SECONDS[self.conditions.device]
        block = Block("self-test", folder, files, tuple(claims), budget, interleave=True)
        return replace(block, untrusted=self.untrusted)

    @property
    def _environments(self) -> dict[str, Environment]:
        return {self.environment.name: self.environment}

    @contextmanager
    def recorder(self, *cells: Cell) -> Iterator[Recorder]:
        block = self._block([Claim("", "", "growth", "", "total", cells[0], sizes=cells)])
        with open_recorder(block, self._environments, self.conditions) as recorder:
            if failure := recorder.environments[self.environment.name].failure:
                raise BuildError(failure)
            yield recorder

    def take(self, recorder: Recorder, cell: Cell) -> Sample:
        return assessed(next(recorder.take([cell], (), "")), cell, self.conditions)

    def samples(self, *cells: Cell) -> list[Sample]:
        with self.recorder(*cells) as recorder:
            return [self.take(recorder, cell) for cell in cells]

    def judged(self, *claims: Claim) -> list[Judgement]:
        with tempfile.TemporaryDirectory() as folder:
            block, journal = self._block(claims), Path(folder, "journal.jsonl")
            measured = measure_block(
                block, self._environments, self.conditions, journal, lambda _: None
            )
        return [measured.judgements[claim.name] for claim in claims]

    @contextmanager
    def neighbours(self, device: str, cores: Sequence[int]) -> Iterator[list[Any]]:
        """One on each of these cores, idle until a line is written to the pipes that it yields."""
        gpu = find_gpu()
        variables = os.environ | {
            "CUDA_VISIBLE_DEVICES": gpu.uuid if gpu else "",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "TF_FORCE_GPU_ALLOW_GROWTH": "true",
        }
        with ExitStack() as stack:
            pipes = []
            for core in cores:
                process = start(
                    [
                        self.environment.interpreter,
                        "-B",
                        str(_TASKS),
                        device,
                        self.framework,
                        str(core),
                    ],
                    variables=variables,
                    stdin=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
                stack.enter_context(process)
                if b"ready\n" not in (process.stdout or ()):
                    raise BuildError("the process that was to be the neighbour did not start")
                pipes.append(process.stdin)
            yield pipes
