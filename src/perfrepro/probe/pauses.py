"""A clock that stands still while the run has a script frozen, so that another can run.

The two share a page of numbers, which `engine/child.py` maps too.
"""

from __future__ import annotations

import mmap
import os
from time import perf_counter
from typing import Any, Callable

# The run writes the seconds of all pauses. The probe writes its process group, the moment by `now`
# from which the script's work counts, and whether a library is being imported.
PAUSED, GROUP, ORIGIN, IMPORTING = range(4)
page: Any = [0.0] * 4
now: Callable[[], float] = perf_counter


def share_page(folder: str) -> None:
    global page, now
    os.setpgid(0, 0)  # apart from the keeper, so that the run can freeze all but the keeper
    descriptor = os.open(os.path.join(folder, "page"), os.O_RDWR)
    shared, clock = memoryview(mmap.mmap(descriptor, 0)).cast("d"), perf_counter
    os.close(descriptor)

    def without_pauses() -> float:
        while True:
            paused, moment = shared[0], clock()
            if shared[0] == paused:
                return moment - paused

    shared[GROUP] = os.getpgrp()
    page, now = shared, without_pauses
    os.register_at_fork(after_in_child=_leave_page)


def _leave_page() -> None:
    global page
    page = [0.0] * 4
