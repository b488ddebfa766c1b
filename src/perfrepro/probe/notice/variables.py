"""Notices when the user's code asks for a variable that was held back."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..events import Events
from ..origins import asking


def watch_variables(withheld: dict[str, bool], events: Events) -> None:
    names = {os.fsencode(name): name for name in withheld}

    class Watched(dict):  # type: ignore[type-arg]
        def __missing__(self, key: bytes) -> bytes:
            if key in names and asking(sys._getframe(1)):
                name = names.pop(key)
                events.note("withheld", **{name: withheld[name]})
            raise KeyError(key)

        def __reduce__(self) -> Any:
            return dict, (dict(self),)

    if withheld:
        vars(os.environ)["_data"] = vars(os.environb)["_data"] = Watched(vars(os.environ)["_data"])
