"""Tells the user's frames from the frameworks' and our own."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Iterator, Optional, Tuple

from ..origins import PROBE

Site = Tuple[Optional[str], Optional[int]]  # a file, relative to the script's folder, and a line
NOWHERE: Site = (None, None)


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def library_path(frame: FrameType) -> str:
    """Such as torch/nn/init.py, wherever the package is installed."""
    module: str = frame.f_globals.get("__name__") or ""
    return module.replace(".", "/")


class Places:
    def __init__(self, folder: str) -> None:
        self._folder = os.path.join(folder, "")
        self._known: dict[str, str | None] = {}

    def own(self, file: str) -> str | None:
        """The file's name within the script's folder, if it is the user's."""
        if file not in self._known:
            foreign = (PROBE, os.path.dirname(os.__file__))
            inside = file.startswith(self._folder) and not file.startswith(foreign)
            installed = "site-packages" in file or "dist-packages" in file
            self._known[file] = file[len(self._folder) :] if inside and not installed else None
        return self._known[file]

    def site(self, frame: FrameType | None = None) -> Site:
        """The innermost line of the user's."""
        for outer in outwards(frame or sys._getframe(1)):
            file = self.own(outer.f_code.co_filename)
            if file:
                return file, outer.f_lineno
        return NOWHERE
