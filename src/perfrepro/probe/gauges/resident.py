"""The memory of this process, above what the import of libraries brought."""

from __future__ import annotations

import os

_open = os.open  # bound now, since `notice/files.py` wraps it


def _status() -> tuple[int, int]:
    """Resident bytes, and their peak so far."""
    descriptor = _open("/proc/self/status", os.O_RDONLY)
    text = os.read(descriptor, 1 << 16)
    os.close(descriptor)
    now, peak = (int(text.partition(key)[2].split()[0]) for key in (b"VmRSS:", b"VmHWM:"))
    return now * 1024, peak * 1024


class Resident:
    def __init__(self) -> None:
        self.left_out, self._highest = _status()
        self._before, self.peak = self.left_out, 0

    def now(self) -> int:
        """The kernel's peak counts only if it has risen since the last import."""
        self._before, highest = _status()
        self.peak = max(
            self.peak, (highest if highest > self._highest else self._before) - self.left_out
        )
        self._highest = highest
        return self._before - self.left_out

    def leave_out(self, has_ended: bool) -> None:
        """Call before an import, and after it."""
        if not has_ended:
            self.now()
            return
        after, self._highest = _status()
        self.left_out += after - self._before
