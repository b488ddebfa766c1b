"""The fields of a sample, from the events that its probe wrote and from how it ended."""

import contextlib
import json
import signal
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perfrepro.engine.child import Ended
from perfrepro.engine.left_behind import open_plain
from perfrepro.model.case import Cell
from perfrepro.model.reason import Reason, Verbatim
from perfrepro.model.reasons import endings
from perfrepro.model.unfinished import Work

_MOST_LISTED = 50
_LEAST_WORK = 0.02  # seconds; in less, what is printed early cannot be told from what is late


@dataclass
class Events:
    """`facts` are fields of the sample. The rest needs a look at the disk first."""

    facts: dict[str, Any] = field(default_factory=lambda: {"imports": 0.0})
    files: list[dict[str, Any]] = field(default_factory=list)
    code: set[str] = field(default_factory=set)
    search_path: list[str] = field(default_factory=list)
    listed: set[str] = field(default_factory=set)  # folders
    had_children: bool = False
    done: bool = False
    _outputs: list[Any] = field(default_factory=list)  # of the last call that was captured
    _readings: list[float] = field(default_factory=list)  # seconds, of results of unknown kinds
    _noted: set[str] = field(default_factory=set)
    _calling: tuple[float, float] | None = None  # since when, and the imports until then

    def _list(self, name: str) -> list[Any]:
        found: list[Any] = self.facts.setdefault(name, [])
        return found

    @property
    def _call(self) -> int:
        return len(self._list("calls")) if "setup" in self.facts else -1

    def _result(self, result: dict[str, Any]) -> None:
        if "reading" in result:
            self._readings.append(result["reading"])
        self.facts["reused"] = self.facts.get("reused") or result.get("reused", False)
        before, self._outputs = self._outputs, result.get("outputs", [])
        if not result["call"]:
            self.facts.update(outputs=self._outputs, unchecked=result.get("unchecked"))
        elif self._outputs == before:
            self._list("later").append({"call": result["call"], "unchanged": True})
        else:
            self._list("later").append(result)

    def _paced(self, paced: dict[str, Any]) -> None:
        """Summed for set-up and for the calls, since it may happen in every one."""
        paced["call"] = min(self._call, 0)
        for earlier in self._list("paced"):
            if all(earlier[key] == paced[key] for key in ("where", "call")):
                earlier["seconds"] += paced["seconds"]
                return
        self._list("paced").append(paced)

    def _once(self, name: str, value: dict[str, Any], **more: Any) -> None:
        """Each is kept, however many came before it. The code has only so many places."""
        if repr(value) not in self._noted:
            self._noted.add(repr(value))
            self._list(name).append(value | more)

    def add(
        self, kind: str, value: Any = None, compiled: bool = False, recorded: bool = False
    ) -> None:
        calls = self._list("calls")
        if kind == "start":
            self._calling = value, self.facts["imports"]
        elif kind == "call":
            self._list("compiling").extend([len(calls)] * bool(compiled))
            self._list("recording").extend([len(calls)] * bool(recorded))
            calls.append(float(f"{value:.6g}"))
            self._calling = None
        elif kind == "late":
            calls[-1] = float(f"{calls[-1] + value:.6g}")
        elif kind == "usage":
            self._list("usage").append(value)
        elif kind == "uses" and len(self._list("uses")) < _MOST_LISTED:
            self._list("uses").append(value["name"])
        elif kind == "missed" and len(self._list("missed")) < _MOST_LISTED:
            self._list("missed").append(value)
        elif kind == "clock":
            self.facts.setdefault("clock", value["where"])
        elif kind == "resumed":
            self._list("resumed").append(len(calls))
        elif kind == "imports":
            self.facts["imports"] = value
        elif kind == "facts":
            self.facts.update(value)
        elif kind == "result":
            self._result(value)
        elif kind == "paced":
            self._paced(value)
        elif kind == "caught":
            self._once("caught", value, call=self._call)
        elif kind == "unfinished":
            self._once("unfinished_work", value)
        elif kind == "listed":
            self.listed.add(value["path"])
        elif kind == "warning":
            self._list("warnings").append(value["text"])
        elif kind == "withheld":
            self.facts.setdefault("withheld", {}).update(value)
        elif kind == "file":
            self.files.append(value)
        elif kind == "code":
            self.code.update(value["files"])
            self.search_path += value.get("folders", ())
            self.had_children |= value.get("children", False)
        elif kind == "done":
            self.done = True
            if self._readings:
                self.add("unfinished", {"kind": Work.LAZY_RESULT, "seconds": min(self._readings)})

    def cut_off(self, stopped_at: float) -> None:
        if self._calling:
            begun, imported = self._calling
            self.facts["unfinished"] = max(stopped_at - begun - self.facts["imports"] + imported, 0)


def _why_ended(status: int) -> Reason:
    number = -status if status < 0 else status - 128
    if number not in set(signal.Signals):
        return endings.ExitedEarly(status)
    return endings.Killed(signal.Signals(number).name)


def _ending(cell: Cell, events: Events, ended: Ended) -> dict[str, str | Reason]:
    facts = events.facts
    if events.done:
        return {"status": "ok"}
    if error := facts.get("error"):
        return {"status": "failed", "error": Verbatim(str(error))}
    if ended.stopped_at is None:
        return {"status": "failed", "error": _why_ended(ended.status)}
    calls = len(facts["calls"]) if "setup" in facts else None
    late = endings.TimedOut(cell.allowed, calls, cell.calls)
    return {"status": "failed" if calls is None else "timeout", "error": late}


def read_events(cell: Cell, path: Path, ended: Ended) -> Events:
    events = Events()
    # The sample can write to this file, or put something else in its place.
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError), open_plain(path) as file:
        for event in map(json.loads, file):
            events.add(*event)
    if ended.stopped_at:
        events.cut_off(ended.stopped_at)
    facts = events.facts
    work = sum(facts.setdefault("calls", []))
    halfway = facts.get("ended", 0) - work / 2 if work > _LEAST_WORK else 0
    facts |= {
        "planned": cell.calls,
        "had_children": events.had_children,
        "wall": ended.wall,
        "cpu": ended.usage.ru_utime + ended.usage.ru_stime,
        "peak_memory": ended.peak_memory,
        "disk_reads": ended.usage.ru_inblock,
        "stdout": vars(ended.stdout.stream(halfway)),
        "stderr": vars(ended.stderr.stream(halfway)),
        **_ending(cell, events, ended),
    }
    return events
