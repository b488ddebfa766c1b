"""The operators whose time differs most between two sides, by the frameworks' own profilers."""

from collections.abc import Sequence
from pathlib import Path

from perfrepro.engine.recorder import Recorder
from perfrepro.model.case import Cell
from perfrepro.model.finding import Operator
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.reason import Reason
from perfrepro.report.wording import sentence
from perfrepro.steps.causes.observation import Traced, profile

_MOST = 10


def _compared(slow: Traced, fast: Traced) -> tuple[Operator, ...]:
    """Their times on the GPU, if most of the gap is there.

    The host's would then blame whichever operator happened to wait for the GPU.
    """
    added = sum(slow.gpu.values()) - sum(fast.gpu.values())
    on_gpu = added > abs(slow.seconds - fast.seconds) / 2
    ours, theirs = (slow.gpu, fast.gpu) if on_gpu else (slow.host, fast.host)
    every = (Operator(n, ours.get(n, 0.0), theirs.get(n, 0.0), on_gpu) for n in ours | theirs)
    return tuple(sorted(every, key=lambda one: -abs(one.slow - one.fast))[:_MOST])


def differing_operators(
    recorder: Recorder, cells: Sequence[Cell], traces: Path | None, say: Say
) -> tuple[Operator, ...]:
    """Of a lone side, those that take the longest."""
    times: list[Traced] = []
    for cell in cells:
        say(f"{cell.name}: tracing operators{ONGOING}")
        found = profile(recorder, cell, traces and traces / cell.variant)
        if isinstance(found, Reason):
            say(f"{cell.name}: operators were not observed: {sentence(found)}")
            return ()
        times.append(found)
    slow, fast, *_ = *times, Traced()
    return _compared(slow, fast)
