"""Puts the parts together for a sampler."""

from __future__ import annotations

import sys
from typing import Any

from ..events import Events
from ..frameworks.base import Framework
from .changes import Changes
from .clocks import Clocks
from .timers import Timers
from .watcher import Watcher


class Watching:
    def __init__(
        self, request: dict[str, Any], events: Events, frameworks: dict[str, Framework]
    ) -> None:
        self._frameworks = frameworks
        self.watcher = watcher = Watcher(request["watch"], events, frameworks)
        changes, clocks = Changes(watcher, request["instead"]), Clocks(watcher)
        self._parts = (clocks, Timers(watcher, changes))
        self.markings = (changes.mark, clocks.mark)
        self.save, self.end_if_done = watcher.save, watcher.end_if_done

    def attach(self, name: str, module: Any) -> None:
        if name in self._frameworks and self.watcher.watch["wait"]:
            self._frameworks[name].keep_in_step()
        if name in self._frameworks and self.watcher.watch["pending"]:
            self._frameworks[name].hold_results()
        for part in self._parts if name in sys.modules else ():
            part.attach(name, module)
