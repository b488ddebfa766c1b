"""Where a triage keeps its answers and journals, and the one file that release 3aa1e40 kept."""

import dataclasses
import json
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.steps.explain import STEPS

_STATE = "state.json"
# These fields are always in a key. Any other is left out while it has its default, so that an
# upgrade finds the folder of an unfinished triage.
_KEY_FIELDS = """
    case id kind says metric slow fast baseline sizes gap threshold tolerance reported not_run
    device reported_on aside said of_compiling checks_results fair alone misread variant environment
    workload calls timeout params variables compiled wait primed unchecked size script arguments
    figure rate switch module watch stopwatch span instead prelude directory scale threads
    pass_variables busy_limit purpose again skip results last title sentences figures value label
    has_unit code
"""
# These called a slowdown of up to 1.5 times gone, or rest on that.
_ASKED_AGAIN = ("newest", "fixed", "workarounds")


def _keyed(value: Any) -> dict[str, Any]:
    return {
        one.name: getattr(value, one.name)
        for one in dataclasses.fields(value)
        if one.name in _KEY_FIELDS.split() or getattr(value, one.name) != one.default
        if one.name != "weight"  # it follows from the order of the claims
    }


def key_of(*identity: object) -> list[Any]:
    return list(json.loads(json.dumps(identity, default=_keyed)))


def split_state(folder: Path) -> None:
    """Gives each answer in a `state.json` the file of its step, unless that is there."""
    if not (folder / _STATE).exists():
        return
    try:
        state = json.loads((folder / _STATE).read_bytes())
        done = [STEPS[name] for name in state["done"]]
    except (ValueError, KeyError, TypeError):
        return  # it only spares measuring
    for step in (step for step in done if not step.file(folder).exists()):
        own = {key: state.get(key, {}).get(step.name) for key in ("unknown", "differences")}
        data = state | own | {"differences": own["differences"] or {}}
        answer = stored.decode(step.kind, data, str(folder / _STATE))
        is_open = step.name in _ASKED_AGAIN
        stored.save(step.file(folder), dataclasses.replace(answer, is_open=is_open))
