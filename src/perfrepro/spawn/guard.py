"""Confines the keeper's worker, and then watches over it from outside."""

import contextlib
import ctypes
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

import landlockpy
import seccompy
from seccompy.notify import Listener

from perfrepro.spawn import caps, paths, system_calls
from perfrepro.spawn.policy import Kernel, Met, Policy
from perfrepro.spawn.supervisor import Supervisor

_CAPABILITIES_VERSION = 0x20080522
_DAC_OVERRIDE, _DAC_READ_SEARCH = 1 << 1, 1 << 2


def _drop_capabilities() -> None:
    """Root keeps one with which to read an environment that another user owns."""
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_VERSION, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    kept = sets[1] & _DAC_READ_SEARCH or sets[1] & _DAC_OVERRIDE
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capabilities cannot be dropped")


class Guard:
    def __init__(self, policy: dict[str, Any], lifeline: int) -> None:
        self._policy = Policy(Kernel(**policy.pop("kernel")), **policy)
        self._lifeline = lifeline
        self._told: set[Met] = set()
        self._keepers, self._workers = socket.socketpair()
        self._caps = caps.Caps(self._policy)
        # Each library starts `ldconfig` on first use, which must not pass for the worker's child.
        for library in (landlockpy, seccompy):
            with contextlib.suppress(OSError):
                library.supported()

    def confine_this_process(self) -> None:
        """Before the command starts, since even a package's `.pth` file is its code."""
        os.setpgid(0, 0)
        self._caps.limit_this_process()
        _drop_capabilities()
        if self._policy.kernel.landlock:
            paths.restrict(self._policy)
        if self._policy.kernel.filters and (listener := system_calls.restrict(self._policy)):
            socket.send_fds(self._workers, [b"."], [listener.fileno()])

    def _tell(self, met: Met) -> None:
        if met not in self._told:
            self._told.add(met)
            os.write(self._lifeline, f"{met.value} ".encode())

    def _supervise(self) -> None:
        for descriptor in socket.recv_fds(self._keepers, 1, 1)[1]:
            Supervisor(self._policy, Listener(descriptor), self._tell).serve()

    def watch(self, worker: int, stop: Callable[[], None]) -> None:
        """In the keeper. If watching fails, the worker is stopped too."""

        def hold_to_caps() -> None:
            try:
                self._tell(self._caps.wait_for_excess(worker))
            finally:
                stop()

        self._workers.close()
        with contextlib.suppress(PermissionError):  # only root may, and only root needs to
            os.nice(-20)
        for work in (self._supervise, hold_to_caps):
            threading.Thread(target=work, daemon=True).start()
