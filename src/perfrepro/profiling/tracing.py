"""Stops one thread for a look at its registers, as a debugger does. Its ancestors may, unaided."""

import contextlib
import ctypes
import errno
import os
from collections.abc import Iterator
from dataclasses import dataclass

_GETREGS, _DETACH, _SEIZE, _INTERRUPT = 12, 17, 0x4206, 0x4207
_ANY_THREAD = 0x40000000  # __WALL
# Places in the kernel's list of registers, in the order in which DWARF numbers them.
_GENERAL = (10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0)
_RESULT, _CALL, _COUNTER, _THREAD_POINTER, _REGISTERS = 10, 15, 16, 21, 27
# EINTR, and the kernel's own numbers for a call that it will start again.
_INTERRUPTED = (-4, -512, -513, -514, -516)

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


@dataclass(frozen=True)
class Registers:
    counter: int
    general: tuple[int, ...]
    ident: int  # as `threading.get_ident` has it
    call: int | None  # the number of the system call that it is in
    is_blocked: bool  # in that call


def _registers(thread: int) -> Registers:
    found = (ctypes.c_int64 * _REGISTERS)()
    if _ptrace(_GETREGS, thread, None, found):
        raise ProcessLookupError(thread)
    call = found[_CALL] if found[_CALL] >= 0 else None
    return Registers(
        found[_COUNTER],
        tuple(found[place] for place in _GENERAL),
        found[_THREAD_POINTER],
        call,
        call is not None and found[_RESULT] in _INTERRUPTED,
    )


@contextlib.contextmanager
def stopped(thread: int) -> Iterator[Registers]:
    """Raises OSError if it has ended, and PermissionError if it may not be stopped."""
    if _ptrace(_SEIZE, thread, None, None):
        number = ctypes.get_errno()
        raise OSError(errno.EPERM if number == errno.ENOSYS else number, os.strerror(number))
    _ptrace(_INTERRUPT, thread, None, None)
    status = os.waitpid(thread, _ANY_THREAD)[1]
    if not os.WIFSTOPPED(status):
        raise ProcessLookupError(thread)
    try:
        yield _registers(thread)
    finally:
        signal = 0 if status >> 16 else os.WSTOPSIG(status)  # one that came first is passed on
        if _ptrace(_DETACH, thread, None, signal):
            os.waitpid(thread, _ANY_THREAD)  # it was killed, and its parent hears only after us
