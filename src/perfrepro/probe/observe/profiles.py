"""Runs each framework's own profiler, saves its trace, and sums the time of each operator."""

from __future__ import annotations

import glob
import gzip
import importlib
import json
import os
import re
import sys
from typing import Any, Iterable, Tuple

# A thread, start and length in seconds, an operator, and "host" or "gpu".
Event = Tuple[Any, float, float, str, str]
_ON_GPU = ("kernel", "gpu_memcpy", "gpu_memset")  # torch's kinds of event
_LAUNCHING = ("cuda_runtime", "cuda_driver")
# How TensorFlow names an operation in a graph, and an eager one.
_OPERATION = re.compile(r"(?:[\w./-]+:|EagerLocalExecute: )(?!__inference)(\w+)")


def _own_times(events: Iterable[Event]) -> dict[str, float]:
    """An operator's time less that of the operators that it called."""
    totals: dict[str, float] = {}
    open_: dict[Any, list[tuple[float, str]]] = {}
    for thread, start, length, name, _ in sorted(events, key=lambda e: (e[1], -e[2])):
        outer = open_.setdefault(thread, [])
        while outer and outer[-1][0] <= start + 1e-10:
            outer.pop()
        if outer:
            totals[outer[-1][1]] -= length
        totals[name] = totals.get(name, 0.0) + length
        outer.append((start + length, name))
    return totals


def _launchers(events: list[dict[str, Any]]) -> dict[int, str]:
    """For the number that a kernel shares with its launch, the torch operator that launched it."""
    found = {}
    open_: dict[Any, list[dict[str, Any]]] = {}
    for event in sorted(events, key=lambda e: (e["ts"], -e["dur"])):
        outer = open_.setdefault((event["pid"], event["tid"]), [])
        while outer and outer[-1]["ts"] + outer[-1]["dur"] <= event["ts"]:
            outer.pop()
        if event.get("cat") == "cpu_op":
            outer.append(event)
        elif outer and event.get("cat") in _LAUNCHING:
            found[event["args"]["correlation"]] = outer[-1]["name"]
    return found


def _chrome(path: str) -> Iterable[Event]:
    with gzip.open(path) as file:
        every = json.load(file)["traceEvents"]
    processes = (event for event in every if event.get("name") == "process_name")
    gpus = {one["pid"] for one in processes if one["args"]["name"].startswith("/device:GPU")}
    events = [event for event in every if event.get("ph") == "X"]
    first, launchers = min((event["ts"] for event in events), default=0), _launchers(events)
    for event in events:
        kind, details = event.get("cat"), event.get("args", {})
        if kind in ("cpu_op", *_ON_GPU) or "hlo_op" in details:
            yield (
                (event["pid"], event["tid"]),
                (event["ts"] - first) / 1e6,
                event["dur"] / 1e6,
                launchers.get(details.get("correlation"))
                or re.sub(r"(\.\d+|\.clone)+$", "", event["name"]),
                "gpu" if kind in _ON_GPU or event["pid"] in gpus else "host",
            )


def _xplane(path: str) -> Iterable[Event]:
    space = importlib.import_module("tensorflow.tsl.profiler.protobuf.xplane_pb2").XSpace()
    with open(path, "rb") as file:
        space.ParseFromString(file.read())
    for plane in space.planes:
        for line in plane.lines:
            for event in line.events:
                operation = _OPERATION.fullmatch(plane.event_metadata[event.metadata_id].name)
                if operation:
                    start, length = event.offset_ps / 1e12, event.duration_ps / 1e12
                    yield (plane.id, line.id), start, length, operation[1], "host"


class Profiles:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._running: dict[str, Any] = {}

    def _start_jax(self, event: str, seconds: float, **_: Any) -> None:
        """Not before the first compilation, or the script could no longer choose its devices."""
        if "jax" not in self._running and event.startswith("/jax/core/compile/"):
            profiler = self._running["jax"] = sys.modules["jax"].profiler
            options = {}
            if hasattr(profiler, "ProfileOptions"):
                options["profiler_options"] = profiler.ProfileOptions()
                options["profiler_options"].python_tracer_level = 0
            profiler.start_trace(os.path.join(self._folder, "jax"), **options)

    def attach(self, name: str, module: Any) -> None:
        if name == "torch":
            self._running[name] = module.profiler.profile()
            self._running[name].start()
        elif name == "jax":
            sys.modules["jax._src.monitoring"].register_event_duration_secs_listener(
                self._start_jax
            )
        elif name == "tensorflow":
            self._running[name] = module.profiler.experimental
            self._running[name].start(os.path.join(self._folder, name))

    def _files(self, name: str, pattern: str) -> list[str]:
        """Renamed, since the profilers name them after the host."""
        found = glob.glob(
            os.path.join(glob.escape(self._folder), name, "**", "*.*"), recursive=True
        )
        kept = []
        for path in filter(os.path.isfile, found):
            kind = re.search(r"(xplane\.pb|trace\.json\.gz)$", path)
            if kind:
                os.rename(path, os.path.join(os.path.dirname(path), f"host.{kind[1]}"))
                kept.append(os.path.join(os.path.dirname(path), f"host.{kind[1]}"))
        return [path for path in kept if path.endswith(pattern)]

    def finish(self) -> dict[str, dict[str, float]]:
        events: list[Event] = []
        for name, profiler in self._running.items():
            if name == "torch":
                profiler.stop()
                path = os.path.join(self._folder, "torch.trace.json.gz")
                profiler.export_chrome_trace(path)
                events += _chrome(path)
            elif name == "jax":
                profiler.stop_trace()
                events += (e for path in self._files(name, ".json.gz") for e in _chrome(path))
            else:
                profiler.stop()
                events += (e for path in self._files(name, ".pb") for e in _xplane(path))
        return {on: _own_times(e for e in events if e[-1] == on) for on in ("host", "gpu")}
