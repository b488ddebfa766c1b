"""The operators whose time differs most between two sides, by the frameworks' own profilers."""

from collections.abc import Sequence
from pathlib import Path

from perfrepro.engine.recorder import Recorder
from perfrepro.model.case import Cell
from perfrepro.model.finding import Operator
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.reason import Reason
from perfrepro.report.wording import sentence
from perfrepro.steps.causes.observation import profile

_MOST = 10


def differing_operators(
    recorder: Recorder, cells: Sequence[Cell], traces: Path | None, say: Say
) -> tuple[Operator, ...]:
    """Of a lone side, those that take the longest."""
    times: list[dict[str, float]] = []
    for cell in cells:
        say(f"{cell.name}: tracing operators{ONGOING}")
        found = profile(recorder, cell, traces and traces / cell.variant)
        if isinstance(found, Reason):
            say(f"{cell.name}: operators were not observed: {sentence(found)}")
            return ()
        times.append(found)
    slow, fast, *_ = *times, {}
    every = [Operator(name, slow.get(name, 0.0), fast.get(name, 0.0)) for name in slow | fast]
    return tuple(sorted(every, key=lambda one: -abs(one.slow - one.fast))[:_MOST])
