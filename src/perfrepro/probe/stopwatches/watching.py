"""Puts the parts together for a sampler."""

from __future__ import annotations

import ast
import sys
from typing import Any

from ..events import Events
from ..frameworks.base import Framework
from ..notice.markers import Markers
from .changes import Changes
from .clocks import Clocks
from .dropped import Dropped
from .skipping import Skipping
from .timers import Timers
from .watcher import Watcher


class Watching:
    def __init__(
        self, request: dict[str, Any], events: Events, frameworks: dict[str, Framework]
    ) -> None:
        self._frameworks = frameworks
        self.watcher = watcher = Watcher(request["watch"], events, frameworks)
        skipping = Skipping(watcher, lambda: events.emit("facts", {"needs_skipped": True}))
        changes, clocks = Changes(watcher, request["instead"], skipping), Clocks(watcher)
        self._clocks = clocks
        self._dropped = Dropped() if watcher.watch["keeps_arrays"] else None
        self._parts = (clocks, Timers(watcher, changes, self._dropped))
        self._changes = changes
        self.markings = (self._mark_statements, self._mark_values)
        self.save, self.end_if_done = watcher.save, watcher.end_if_done

    def _mark_statements(self, tree: ast.Module, path: str, markers: Markers) -> None:
        self._changes.skipping.mark(tree, path, markers)
        self._changes.mark(tree, path, markers)

    def _mark_values(self, tree: ast.Module, path: str, markers: Markers) -> None:
        if self._dropped:
            self._dropped.mark(tree, path, markers)
        self._clocks.mark(tree, path, markers)

    def attach(self, name: str, module: Any) -> None:
        if name in self._frameworks and self.watcher.watch["wait"]:
            self._frameworks[name].keep_in_step()
        for part in self._parts if name in sys.modules else ():
            part.attach(name, module)
