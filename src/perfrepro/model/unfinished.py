"""Work that a side began or was given, and that was not done when its clock stopped."""

from dataclasses import dataclass
from enum import Enum


class Work(str, Enum):
    THREAD = "thread"  # still at work
    TASK = "task"  # of asyncio or of a pool: still pending, or dropped
    CHILD = "child"  # still running
    COROUTINE = "coroutine"  # never awaited
    LAZY_RESULT = "lazy result"  # computed only when it is read
    LEFT_OUT_LINE = "left-out line"  # of a notebook
    # `what` of these is the exception's class, or the child's program.
    EXCEPTION = "exception"  # caught by a handler
    TRACEBACK = "traceback"  # printed, and not seen otherwise
    FAILED_TASK = "failed task"
    FAILED_CHILD = "failed child"
    ERROR_MESSAGE = "error message"  # the last that a script printed


@dataclass(frozen=True)
class Unfinished:
    kind: Work
    what: str = ""  # the name of its function, program or magic
    where: str = ""  # file:line
    seconds: float | None = None  # that the rest of it took, if it was seen to end
