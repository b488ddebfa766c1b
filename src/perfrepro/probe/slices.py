"""Hands the machine back between calls, so that the calls of several processes can alternate."""

from __future__ import annotations

import os
import time

# Refilling the processor's caches after a pause takes a few milliseconds at most.
_SLICE_SECONDS = 0.1


class Slices:
    def __init__(self, folder: str) -> None:
        # A group apart from the keeper's, so that the run can freeze all but the keeper.
        os.setpgid(0, 0)
        self._pauses = os.open(os.path.join(folder, "pauses"), os.O_WRONLY)
        self._resumes = os.open(os.path.join(folder, "resumes"), os.O_RDONLY)
        self._due = 0.0

    def is_due(self) -> bool:
        """The first pause is due at once."""
        return time.monotonic() >= self._due

    def pause(self, calls: int) -> None:
        os.write(self._pauses, b"%d %d" % (os.getpgrp(), calls))
        os.read(self._resumes, 1)
        self._due = time.monotonic() + _SLICE_SECONDS
