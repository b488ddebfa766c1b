"""The fields of a sample, from the events that its probe wrote and from how it ended."""

import contextlib
import json
import signal
from pathlib import Path
from typing import Any

from perfrepro.judge import printed
from perfrepro.judge.figures import figure
from perfrepro.model.case import Cell
from perfrepro.record.child import Ended


def _read_events(path: Path, stopped_at: float | None) -> dict[str, Any]:
    facts: dict[str, Any] = {"imports": 0.0, "calls": [], "compiling": [], "resumed": []}
    begun, imported = None, 0.0
    with contextlib.suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        for kind, *values in map(json.loads, file):
            if kind == "start":
                begun, imported = values[0], facts["imports"]
            elif kind == "call":
                if values[1]:
                    facts["compiling"].append(len(facts["calls"]))
                facts["calls"].append(float(f"{values[0]:.6g}"))
                begun = None
            elif kind == "resumed":
                facts["resumed"].append(len(facts["calls"]))
            elif kind == "imports":
                facts["imports"] = values[0]
            elif kind == "facts":
                facts.update(values[0])
            elif kind == "done":
                facts["done"] = True
    if begun and stopped_at:
        facts["unfinished"] = max(stopped_at - begun - (facts["imports"] - imported), 0.0)
    return facts


def _must_use_gpu(cell: Cell, facts: dict[str, Any]) -> bool:
    """A script without a framework, such as the NumPy side of a comparison, cannot."""
    return not cell.script or bool(facts["counters"])


def _figure(text: str, label: str, rate: bool) -> dict[str, float | str]:
    found = figure(text, label)
    if found is None:
        return {"unreadable": f'it printed no single, clear number above zero after "{label}"'}
    if found.kind == ("time" if rate else "rate"):
        remedy = "drop" if rate else "add"
        return {"unreadable": f'its "{label}" is a {found.kind}; {remedy} higher-is-better'}
    return {"figure": 1 / found.value if rate else found.value}


def _why_ended(status: int) -> str:
    number = -status if status < 0 else status - 128
    if number not in set(signal.Signals):
        return f"it exited early, with status {status}"
    hint = ", perhaps for lack of memory" if number == signal.SIGKILL else ""
    return f"it was killed by {signal.Signals(number).name}{hint}"


def _failure(cell: Cell, facts: dict[str, Any], ended: Ended, on_gpu: bool) -> str | None:
    done = "done" in facts
    if not done and (facts.get("error") or ended.stopped_at is None):
        return facts.get("error") or _why_ended(ended.status)
    if "setup" not in facts:
        return f"it timed out after {cell.timeout:g} s, before the timed phase"
    if done and cell.compiled and facts["counters"].get("compiles") == 0:
        return "it is marked as compiled, but nothing was compiled"
    if on_gpu and facts.get("peak_device_memory") == 0 and _must_use_gpu(cell, facts):
        return "it asked for the GPU, but ran on the CPU"
    return facts.get("unreadable") if done else None


def read_outcome(cell: Cell, events: Path, ended: Ended, on_gpu: bool) -> dict[str, Any]:
    facts = _read_events(events, ended.stopped_at)
    text = facts.get("printed", "")
    facts |= {
        "printed": printed.results(text),
        "planned": cell.calls,
        "wall": ended.wall,
        "cpu": ended.usage.ru_utime + ended.usage.ru_stime,
        "peak_memory": ended.usage.ru_maxrss * 1024,
    }
    if cell.figure:
        facts |= _figure(text, cell.figure, cell.rate)
    if error := _failure(cell, facts, ended, on_gpu):
        return facts | {"status": "failed", "error": error}
    if "done" in facts:
        return facts | {"status": "ok"}
    error = f"it timed out after {cell.timeout:g} s, in call {len(facts['calls']) + 1}"
    return facts | {"status": "timeout", "error": error}
