"""Answers the calls that the filter hands to the keeper, because they turn on whose a thing is.

A caller's other threads can change its memory and its descriptors while it waits. So a call that
names a file or an address is never let through: the keeper makes it itself, on what it has checked.
"""

import contextlib
import ctypes
import errno
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Sequence

import seccompy
from seccompy.notify import AddFdFlag, Listener, Notification, RespFlag

from perfrepro.spawn.policy import SHARED_MEMORY, Met, Policy
from perfrepro.spawn.process_tree import process_tree
from perfrepro.spawn.procfs import system_file
from perfrepro.spawn.system_calls import SETTINGS, SIGNALS

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_LONGEST_PATH, _LONGEST_ADDRESS, _TWO_TIMESPECS = 4096, 128, 32  # bytes
_PROTOCOLS = {
    b"TCP": (socket.AF_INET, socket.SOCK_STREAM),
    b"UDP": (socket.AF_INET, socket.SOCK_DGRAM),
    b"TCPv6": (socket.AF_INET6, socket.SOCK_STREAM),
    b"UDPv6": (socket.AF_INET6, socket.SOCK_DGRAM),
}
_libc = ctypes.CDLL(None, use_errno=True)


def _refusal(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def _signed(argument: int) -> int:
    return ctypes.c_int(argument).value


def _is_ours(task: int) -> bool:
    """Whether this process or thread descends from the keeper."""
    while task > 1:
        status = system_file(f"/proc/{task}/stat")
        if not status:
            raise _refusal(errno.ESRCH)
        task = int(status.rpartition(")")[2].split()[1])
        if task == os.getpid():
            return True
    return False


class _Call:
    def __init__(self, notice: Notification, listener: Listener) -> None:
        self.name, self.arguments = seccompy.syscall_name(notice.nr), notice.args
        self.caller, self.id, self.listener = notice.pid, notice.id, listener

    def memory(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self.caller}/mem", "rb", buffering=0) as file:
            return os.pread(file.fileno(), size, address)

    def path(self, address: int) -> str:
        return os.fsdecode(self.memory(address, _LONGEST_PATH).partition(b"\0")[0])

    @contextlib.contextmanager
    def own_file(
        self, path: str, within: Sequence[str], start: int = _AT_FDCWD, follow: bool = True
    ) -> Iterator[str]:
        """A name for that very file, whatever becomes of `path`. An empty one means `start`."""
        own = f"/proc/{self.caller}"
        place = f"{own}/cwd" if start == _AT_FDCWD else f"{own}/fd/{start}"
        if path:
            place = os.path.join(place, re.sub("^/proc/(thread-)?self/", f"{own}/", path))
        descriptor = os.open(place, os.O_PATH | (0 if follow or not path else os.O_NOFOLLOW))
        try:
            held = f"/proc/self/fd/{descriptor}"
            if not os.readlink(held).startswith(tuple(f"{folder}/" for folder in within)):
                raise _refusal(errno.EACCES)
            yield held
        finally:
            os.close(descriptor)

    def replace_socket(self, family: int, kind: int, address: bytes) -> int:
        """Connects a new one, and puts it in the place of the caller's. Gives the error number.

        Docker forbids taking the caller's own, with `pidfd_getfd`.
        """
        number = _signed(self.arguments[0])
        found = re.search(r"flags:\s*(\d+)", system_file(f"/proc/{self.caller}/fdinfo/{number}"))
        flags = int(found[1], 8) if found else 0
        with socket.socket(family, kind) as made:
            made.setblocking(not flags & os.O_NONBLOCK)
            failed = _libc.connect(made.fileno(), address, len(address))
            error = ctypes.get_errno() if failed else 0
            if error in (0, errno.EINPROGRESS):
                self.listener.addfd(
                    self.id,
                    made.fileno(),
                    flags=AddFdFlag.SETFD,
                    newfd=number,
                    newfd_flags=flags & os.O_CLOEXEC,
                )
        return error


class Supervisor:
    def __init__(self, policy: Policy, listener: Listener, tell: Callable[[Met], None]) -> None:
        self._listener, self._tell, self._has_network = listener, tell, policy.network
        self._folders = [os.path.realpath(folder) for folder in policy.folders]
        self._writable = [*self._folders, os.path.realpath(SHARED_MEMORY)]

    def _connect(self, call: _Call) -> int:
        number, pointer, size = call.arguments[:3]
        address = call.memory(pointer, min(size & 0xFFFFFFFF, _LONGEST_ADDRESS))
        name = os.getxattr(f"/proc/{call.caller}/fd/{_signed(number)}", "system.sockprotoname")
        if self._has_network and (protocol := _PROTOCOLS.get(name.rstrip(b"\0"))):
            return call.replace_socket(*protocol, address)
        path = os.fsdecode(address[2:].partition(b"\0")[0])
        if not (path and name.startswith(b"UNIX")):  # an abstract socket may be anyone's
            return errno.EACCES
        with call.own_file(path, self._folders) as held:
            address = struct.pack("H", socket.AF_UNIX) + held.encode()
            error = call.replace_socket(socket.AF_UNIX, socket.SOCK_STREAM, address)
            if error == errno.EPROTOTYPE:
                return call.replace_socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, address)
        return error

    def _change_file(self, call: _Call) -> int:
        arguments = list(call.arguments)
        start = _AT_FDCWD if call.name in ("chmod", "truncate") else _signed(arguments.pop(0))
        pointer = 0 if call.name == "fchmod" else arguments.pop(0)
        value, flags = arguments[:2]
        follow = not (call.name == "utimensat" and flags & _AT_SYMLINK_NOFOLLOW)
        path = call.path(pointer) if pointer else ""
        with call.own_file(path, self._writable, start, follow) as held:
            if call.name == "truncate":
                os.truncate(held, value)
            elif call.name != "utimensat":
                os.chmod(held, value & 0o777)
            else:
                times = call.memory(value, _TWO_TIMESPECS).ljust(_TWO_TIMESPECS) if value else None
                if _libc.utimensat(_AT_FDCWD, held.encode(), times, 0):
                    return ctypes.get_errno()
        return 0

    def _reach(self, call: _Call) -> int | None:
        """The target is a number in a register, which the caller cannot change any more."""
        target = _signed(call.arguments[(SIGNALS | SETTINGS)[call.name]])
        if call.name == "setpriority" and _signed(call.arguments[0]) != os.PRIO_PROCESS:
            return errno.EPERM
        if call.name != "kill" or target > 0:
            return None if _is_ours(target) else errno.EPERM
        # A group lies within one session, and only the keeper shares a session with the worker.
        group = -target or os.getpgid(call.caller)
        if group == os.getpgrp():
            return errno.EPERM
        if group not in {process.group for process in process_tree([os.getpid()])}:
            return errno.ESRCH
        os.killpg(group, _signed(call.arguments[1]))
        return 0

    def _error_of(self, call: _Call) -> int | None:
        """0 if the keeper has made the call, and None if the kernel may."""
        if call.name == "socket":
            self._tell(Met.NETWORK)
            return errno.EACCES
        if call.name in SIGNALS or call.name in SETTINGS:
            return self._reach(call)
        return self._connect(call) if call.name == "connect" else self._change_file(call)

    def _answer(self, call: _Call) -> None:
        error: int | None = errno.EINVAL
        try:
            error = self._error_of(call)
        except (OSError, ValueError, OverflowError) as failure:
            error = getattr(failure, "errno", None) or errno.EINVAL
        finally:
            with contextlib.suppress(OSError):  # the caller is gone
                flags = RespFlag.CONTINUE if error is None else RespFlag.NONE
                self._listener.respond(call.id, error=error or 0, flags=flags)

    def serve(self) -> None:
        """Until no confined process is left."""
        waiting = select.poll()
        waiting.register(self._listener, select.POLLIN)
        while not waiting.poll()[0][1] & select.POLLHUP:
            with contextlib.suppress(OSError):  # the caller is gone
                call = _Call(self._listener.recv(), self._listener)
                if call.name == "connect":  # which may wait
                    threading.Thread(target=self._answer, args=(call,), daemon=True).start()
                else:
                    self._answer(call)
