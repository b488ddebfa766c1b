"""The addresses that a sample listens on or connects to, which another could use too."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from ..events import Events
from ..hooks import wrap

_MOST_NOTED = 50


class Sockets:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._seen: set[str] = set()

    def _use(self, real: Any, socket: Any, address: Any) -> Any:
        name = None
        with contextlib.suppress(TypeError, IndexError):
            if isinstance(address, tuple):
                name = address[1] and f"port {address[1]}"  # 0 asks for a free one
            else:
                name = f'the socket "{os.path.basename(os.fsdecode(address)).strip(chr(0))}"'
        if name and name not in self._seen and len(self._seen) < _MOST_NOTED:
            self._seen.add(name)
            self._events.note("uses", name=name)
        return real(socket, address)

    def attach(self, name: str, module: Any) -> None:
        if name == "socket":
            for method in ("bind", "connect", "connect_ex"):
                wrap(getattr(module, "socket", None), method, self._use)
