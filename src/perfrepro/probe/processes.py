"""The machine's processes."""

from __future__ import annotations

import contextlib
import os


def processes() -> dict[int, tuple[int, str, int]]:
    """Each one's parent, state and ticks."""
    found = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{entry}/stat", "rb") as file:
            row = file.read().rpartition(b")")[2].split()
            found[int(entry)] = int(row[1]), row[0].decode(), int(row[11]) + int(row[12])
    return found
