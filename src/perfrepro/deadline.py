"""A time limit for all that a step calls. Whatever waits for a process or a download asks it."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace


class OutOfTime(BaseException):
    """Cleans up as Ctrl-C does, and no handler of ordinary errors takes it."""


@dataclass(frozen=True)
class Deadline:
    end: float
    clock: Callable[[], float]

    @property
    def left(self) -> float:
        return self.end - self.clock()


_CURRENT: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


@contextmanager
def within(deadline: Deadline | None) -> Iterator[None]:
    token = _CURRENT.set(deadline)
    try:
        check()
        yield
    finally:
        _CURRENT.reset(token)


def check() -> float | None:
    """The seconds that are left, or None where there is no limit. Raises if none are left."""
    deadline = _CURRENT.get()
    left = deadline.left if deadline else None
    if left is not None and left <= 0:
        raise OutOfTime
    return left


@contextmanager
def timeout() -> Iterator[float | None]:
    """For the `timeout` of `subprocess.run`, `Popen.wait` or `asyncio.wait_for`."""
    try:
        yield check()
    except (subprocess.TimeoutExpired, TimeoutError):
        check()
        raise


@contextmanager
def part(share: float) -> Iterator[None]:
    """Allows the body that share of the time that is left."""
    deadline = _CURRENT.get()
    with within(deadline and replace(deadline, end=deadline.end - deadline.left * (1 - share))):
        yield
