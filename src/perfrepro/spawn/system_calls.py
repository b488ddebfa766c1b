"""The seccomp filter, which closes what Landlock leaves open.

A call is allowed, refused, or handed to the keeper's supervisor. Where there can be no supervisor,
what would go to it is left open, and `engine/sandbox.py` says so.
"""

import contextlib
import errno
import os
import socket
from collections.abc import Iterable

import seccompy
from seccompy import ArgCmp, CmpOp, Filter, FilterFlag
from seccompy.notify import Listener

from perfrepro.spawn.policy import SIGNALS_ABI, SOCKETS_ABI, TRUNCATING_ABI, Policy

# For each call that acts on another process, the argument that names it.
SIGNALS = dict.fromkeys(("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"), 0)
SETTINGS = {
    **dict.fromkeys(("prlimit64", "sched_setaffinity", "sched_setscheduler"), 0),
    **dict.fromkeys(("sched_setparam", "sched_setattr"), 0),
    "setpriority": 1,
}
_METADATA = ("chmod", "fchmod", "fchmodat", "utimensat")
_REFUSED = {
    # Callers of these fall back on a call that is guarded.
    errno.ENOSYS: ("io_uring_setup", "openat2", "fchmodat2", "pidfd_send_signal", "file_setattr"),
    errno.EOPNOTSUPP: (
        *("setxattr", "lsetxattr", "fsetxattr", "setxattrat"),
        *("removexattr", "lremovexattr", "fremovexattr", "removexattrat"),
    ),
    errno.EPERM: (
        *("chown", "lchown", "fchown", "fchownat", "utime", "utimes", "futimesat"),
        *("shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl"),
        *("msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink"),
        *("keyctl", "add_key", "request_key", "inotify_add_watch", "fanotify_init", "syslog"),
        *("open_by_handle_at", "bpf", "ioprio_set", "ptrace", "process_vm_writev"),
    ),
}
# FS_IOC_SETFLAGS and FS_IOC_FSSETXATTR; FIOSETOWN and SIOCSPGRP, which aim SIGIO.
_REFUSED_IOCTLS = (0x40086602, 0x401C5820, 0x8901, 0x8902)
_AIMING_FCNTLS = (8, 15)  # F_SETOWN and F_SETOWN_EX
_SOCKET_TYPE = 0xF
# x86-64 takes every call under a second number too, and has some more under those alone.
_X32, _X32_ALONE = 0x40000000, range(512, 548)


def _is(index: int, value: int, mask: int = 0xFFFFFFFF) -> ArgCmp:
    """The kernel ignores the upper half of an `int`, so the filter must too."""
    return ArgCmp(index, CmpOp.MASKED_EQ, value, mask)


class _Rules:
    """The first rule that fits a call decides."""

    def __init__(self, supervises: bool) -> None:
        flags = FilterFlag.SPEC_ALLOW  # or older kernels turn on mitigations, which change times
        if supervises:
            flags |= FilterFlag.NEW_LISTENER
            # Otherwise a pause between slices makes it repeat a call that the keeper has made.
            if seccompy.flag_supported(flags | FilterFlag.WAIT_KILLABLE_RECV):
                flags |= FilterFlag.WAIT_KILLABLE_RECV
        self._filter, self._supervises = Filter(flags=flags), supervises
        self._numbers = set(_X32_ALONE)

    def _known(self, names: Iterable[str]) -> list[int]:
        """ARM lacks the older ones."""
        found = []
        for name in names:
            with contextlib.suppress(ValueError):
                found.append(seccompy.syscall_nr(name))
        self._numbers.update(found)
        return found

    def allow(self, name: str, *conditions: ArgCmp) -> None:
        for number in self._known([name]):
            self._filter.allow(number, args=conditions)

    def refuse(self, names: Iterable[str], error: int, *conditions: ArgCmp) -> None:
        for number in self._known(names):
            self._filter.errno(number, error, args=conditions)

    def supervise(self, names: Iterable[str], *conditions: ArgCmp) -> None:
        for number in self._known(names if self._supervises else ()):
            self._filter.notify(number, args=conditions)

    def load(self) -> Listener | None:
        for number in self._numbers:
            self._filter.errno(number | _X32, errno.ENOSYS)
        return self._filter.load()


def _sockets(rules: _Rules, policy: Policy) -> None:
    types = [socket.SOCK_STREAM, socket.SOCK_SEQPACKET]
    if policy.kernel.landlock >= SOCKETS_ABI:
        types.append(socket.SOCK_DGRAM)  # which can send to any socket without connecting
    else:
        rules.supervise(["connect"])
    for name in ("socket", "socketpair"):
        for kind in types:
            rules.allow(name, _is(0, socket.AF_UNIX), _is(1, kind, _SOCKET_TYPE))
    if policy.network:
        rules.allow("socket", _is(0, socket.AF_INET))
        rules.allow("socket", _is(0, socket.AF_INET6))
        rules.allow("socket", _is(0, socket.AF_NETLINK), _is(2, socket.NETLINK_ROUTE))
    # To be noted and refused. IPv6 is not noted, since urllib3 tries it as it is imported.
    rules.supervise(["socket"], _is(0, socket.AF_INET))
    rules.refuse(["socket", "socketpair"], errno.EACCES)


def _processes(rules: _Rules, policy: Policy) -> None:
    rules.allow("setpriority", _is(0, os.PRIO_PROCESS), _is(1, 0))
    for name in (name for name, index in SETTINGS.items() if index == 0):
        rules.allow(name, _is(0, 0))
    rules.supervise(SETTINGS)
    if policy.kernel.landlock < SIGNALS_ABI:
        rules.supervise(SIGNALS)
        for command in _AIMING_FCNTLS:
            rules.refuse(["fcntl"], errno.EPERM, _is(1, command))


def _files(rules: _Rules, policy: Policy) -> None:
    rules.supervise(_METADATA)
    if policy.kernel.landlock < TRUNCATING_ABI:
        rules.supervise(["truncate"])
        for name, index in (("open", 1), ("openat", 2)):
            for mode in (os.O_RDONLY, os.O_ACCMODE):  # for which Landlock asks no right to write
                flags = _is(index, os.O_TRUNC | mode, os.O_TRUNC | os.O_ACCMODE)
                rules.refuse([name], errno.EACCES, flags)


def restrict(policy: Policy) -> Listener | None:
    rules = _Rules(policy.kernel.supervises)
    for part in (_sockets, _processes, _files):
        part(rules, policy)
    for error, names in _REFUSED.items():
        rules.refuse(names, error)
    for request in _REFUSED_IOCTLS:
        rules.refuse(["ioctl"], errno.EPERM, _is(1, request))
    return rules.load()
