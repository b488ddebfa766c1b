"""A time limit that also ends a download, or a process that is being measured."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from perfrepro.engine.host.turns import working_time

_LOOK_SECONDS = 0.2


class OutOfTime(BaseException):
    """Cleans up as Ctrl-C does, and no handler of ordinary errors takes it."""


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Time spent waiting for a turn does not count."""
    end = working_time() + seconds

    def strike(*_: object) -> None:
        if (left := end - working_time()) <= 0:
            raise OutOfTime
        signal.setitimer(signal.ITIMER_REAL, max(left, _LOOK_SECONDS))

    if seconds <= 0:
        raise OutOfTime
    before = signal.signal(signal.SIGALRM, strike)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
