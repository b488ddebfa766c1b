"""The operators whose time differs most between two sides, by the frameworks' own profilers."""

from collections.abc import Callable
from pathlib import Path

from perfrepro.engine.opening import open_recorder
from perfrepro.model.case import Block
from perfrepro.model.conditions import Conditions
from perfrepro.model.finding import Operator
from perfrepro.model.measured import Measured
from perfrepro.model.reason import Reason
from perfrepro.report.wording import sentence
from perfrepro.steps.causes.observation import limited, profile

_MOST = 10


def differing_operators(
    block: Block,
    measured: Measured,
    conditions: Conditions,
    traces: Path,
    say: Callable[[str], None],
) -> tuple[Operator, ...]:
    times = []
    with open_recorder(block, measured.environments, conditions) as recorder:
        for cell in block.claims[0].sides:
            say(f"{cell.name}: profiling")
            found = profile(recorder, limited(cell, measured.samples), traces / cell.variant)
            if isinstance(found, Reason):
                say(f"{cell.name}: operators were not observed: {sentence(found)}")
                return ()
            times.append(found)
    slow, fast = times
    every = [Operator(name, slow.get(name, 0.0), fast.get(name, 0.0)) for name in slow | fast]
    return tuple(sorted(every, key=lambda one: -abs(one.slow - one.fast))[:_MOST])
