"""A sampler that watches, is sampled, traces operators, or only switches a suspected cause off.

The request's `observe` holds `switch`, or `out` for the file of results and then perhaps `timed` or
`traces`. With `span`, only the time under that stopwatch counts.
"""

from __future__ import annotations

import bisect
import json
import sys
import tempfile
from typing import Any, Callable

from ..sampler import DRIVER, Sampler
from .census import Census
from .compiles import Compiles
from .places import Places, Site
from .profiles import Profiles
from .stacks import Stacks
from .stopwatch import Stopwatches
from .switches import Switches
from .timed import Timed
from .within import Within


def _placed(site: Site, **more: Any) -> dict[str, Any]:
    return {"file": site[0], "line": site[1], **more}


class _Watch:
    def __init__(
        self, sampler: Sampler, places: Places, switches: Switches, within: Within | None
    ) -> None:
        self._sampler, self._switches, self._within = sampler, switches, within
        self._census = Census(places)
        self._compiles = Compiles(places, self._census.end)
        self.unhooked = self._compiles.unhooked
        self._stacks = Stacks(places, sampler.imports, self._tick)
        on_cuda = sampler.request["device"] == "cuda"
        self._early = {} if within else Stopwatches(places, on_cuda).totals
        self._stacks.start()

    def _tick(self) -> tuple[str, ...]:
        self._census.tick()
        modes = [f"mode:{name}" for name in self._switches.active()]
        return (*modes, "window") if self._census.is_open else tuple(modes)

    def attach(self, name: str, module: Any) -> None:
        self._compiles.attach(name, module)
        if self._within:
            self._within.attach(name, module)
        if name == "torch":
            self._census.watch_torch(module)
        elif name in ("jax", "tensorflow", "keras"):
            self._census.watch_python()

    def imported(self) -> None:
        self._census.imported()

    def _spent(self) -> list[dict[str, Any]]:
        """The sampled moments, summed by line and labels. A compilation labels those within it."""
        moments = self._stacks.moments
        times = [moment[0] for moment in moments]
        within: dict[int, str] = {}
        for start, end, label in self._compiles.spans:  # inner ones end first, and are overwritten
            for index in range(bisect.bisect(times, start), bisect.bisect(times, end)):
                within[index] = label
        totals: dict[tuple[Site, tuple[str, ...]], float] = {}
        for index in sorted(self._within.indices(times)) if self._within else range(len(times)):
            _, seconds, site, labels = moments[index]
            key = (site, (*labels, within[index]) if index in within else labels)
            totals[key] = totals.get(key, 0.0) + seconds
        return [_placed(site, labels=labels, seconds=s) for (site, labels), s in totals.items()]

    def finish(self) -> dict[str, Any]:
        self._stacks.stop()
        census, compiles, switches = self._census, self._compiles, self._switches
        counted = not census.ended
        census.end()
        return {
            "spent": self._spent(),
            "operations": [_placed(site, **counts) for site, counts in census.counts.items()],
            "remade": [_placed(site, count=n) for site, n in self._stacks.remade.items()],
            "units": [
                _placed(
                    unit.site,
                    name=unit.name,
                    own=unit.own,
                    count=len(unit.starts),
                    changes=unit.changes,
                    after_break=unit.after_break,
                )
                for unit in compiles.units.values()
            ],
            "breaks": [
                _placed(site, name=why, count=n) for (site, why), n in compiles.breaks.items()
            ],
            "callbacks": [_placed(site, name=kind) for kind, site in compiles.callbacks.items()],
            "modes": [_placed(site, name=name) for name, site in switches.sites.items()],
            "threads": _placed(switches.threads[1], count=switches.threads[0]),
            "stopwatches": [
                _placed(site, shown=shown, missed=missed)
                for site, (shown, missed) in self._early.items()
            ],
            "torch_calls": census.torch_calls,
            "unhooked": self.unhooked + ["operations"] * (not counted),
            "frameworks": [name for name in self._sampler.frameworks if name != DRIVER],
        }


class Observer(Sampler):
    def __init__(self, request: dict[str, Any]) -> None:
        self._parts: list[Any] = []
        self._watch: _Watch | None = None
        super().__init__(request)
        self._options = request["observe"]
        places = Places(self.folder)
        threads = int(request["presets"].get("OMP_NUM_THREADS", len(request["cores"])))
        switches = Switches(places, request["device"], self._options.get("switch", ""), threads)
        self._parts.append(switches)
        span = self._options.get("span")
        within = Within(self._watching.watcher, span) if span else None
        if "traces" in self._options:
            self._parts.append(Profiles(self._options["traces"] or tempfile.mkdtemp()))
        elif "timed" in self._options:
            self._parts.append(Timed(self, self._options, within))
        elif "out" in self._options:
            self._watch = _Watch(self, places, switches, within)
            self._parts.append(self._watch)

    def _time_calls(self, call: Callable[[], Any]) -> None:
        last = self._parts[-1]
        super()._time_calls(last.noting(call, self.wait) if isinstance(last, Timed) else call)

    def _attach(self, name: str) -> None:
        super()._attach(name)
        for part in self._parts if name in sys.modules else ():
            try:
                part.attach(name, sys.modules[name])
            except (AttributeError, KeyError):
                if self._watch is None:
                    raise  # or a switch that did nothing would pass for one that changes nothing
                self._watch.unhooked.append(name)

    def _imported_for(self, seconds: float) -> None:
        if self._watch:
            self._watch.imported()
        super()._imported_for(seconds)

    def _after_calls(self) -> None:
        super()._after_calls()
        self.files.stop()
        if "out" in self._options:
            with open(self._options["out"], "w", encoding="utf-8") as file:
                json.dump(self._parts[-1].finish(), file)
