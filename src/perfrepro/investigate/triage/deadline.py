"""A time limit that also ends a download, a wait, or a process that is being measured."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class OutOfTime(BaseException):
    """Cleans up as Ctrl-C does, and no handler of ordinary errors takes it."""


def _strike(*_: object) -> None:
    raise OutOfTime


@contextmanager
def within(seconds: float) -> Iterator[None]:
    if seconds <= 0:
        raise OutOfTime
    before = signal.signal(signal.SIGALRM, _strike)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
