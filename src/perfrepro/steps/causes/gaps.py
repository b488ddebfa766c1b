"""Diagnoses the slow side of each gap that a block reproduced."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from perfrepro import stored
from perfrepro.engine.host.machine import default_threads
from perfrepro.engine.opening import open_recorder
from perfrepro.model.case import Block
from perfrepro.model.conditions import Conditions
from perfrepro.model.measured import Measured
from perfrepro.model.progress import ONGOING
from perfrepro.steps.causes.causes import diagnose
from perfrepro.steps.causes.observation import Observation, limited, observe

_QUICK = 15  # seconds


def _is_quick(cell: str, measured: Measured) -> bool:
    """An observation starts from an empty compile cache, as the slowest sample did."""
    own = [one for one in measured.samples if one.cell == cell]
    is_known = any(one.cold for one in own) or not any(one.compiling for one in own)
    return is_known and max(one.wall for one in own) < _QUICK


def with_diagnoses(
    measured: Measured, block: Block, conditions: Conditions, kept: Path, say: Callable[[str], None]
) -> Measured:
    """Observations stay in the folder `kept`, under the same keys as samples."""
    block = replace(block, claims=measured.claims or block.claims)
    cells = {
        claim.slow.name: claim.slow
        for claim in block.claims
        if claim.kind in ("slower", "at-least")
        and not (claim.aside or claim.slow.watch)  # what a whole script shows may be of either side
        and not claim.slow.gauge
        and measured.judgements[claim.name].verdict == "reproduced"
        and (claim.weight == "main" or _is_quick(claim.slow.name, measured))
    }
    if not cells:
        return measured
    diagnoses = {}
    with open_recorder(block, measured.environments, conditions) as recorder:
        for name, cell in cells.items():
            code = [sample.code for sample in measured.samples if sample.cell == name][-1]
            file = kept / f"{stored.digest(recorder.keys[name], code)}.observed.json"
            if file.exists():
                seen = stored.load(Observation, file)
            else:
                say(f"{name}: observing{ONGOING}")
                seen = observe(recorder, limited(cell, measured.samples), default_threads())
                if not (seen.failure or seen.disturbance):
                    stored.save(file, seen)
            diagnoses[name] = diagnose(seen)
    return replace(measured, diagnoses=diagnoses)
