"""Makes sure that nothing of a sample outlives it, or the run that started it.

The first process stays behind as keeper. Its standard input is a pipe from the run, which closes
when the run gives up on the sample or dies, even by SIGKILL.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import threading

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def _kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def processes() -> dict[int, tuple[int, str, int]]:
    """Each one's parent, state and ticks."""
    found = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{entry}/stat", "rb") as file:
            row = file.read().rpartition(b")")[2].split()
            found[int(entry)] = int(row[1]), row[0].decode(), int(row[11]) + int(row[12])
    return found


def _keep(worker: int) -> int:
    def stop_with_the_run() -> None:
        os.read(0, 1)
        _kill(worker)

    signal.signal(signal.SIGTERM, lambda *_: _kill(worker))
    threading.Thread(target=stop_with_the_run, daemon=True).start()
    pid = status = 0
    while pid != worker:
        pid, status = os.wait()
    # Orphans come to us, also those that left the process group; each death may bring more.
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child, (parent, _, _) in processes().items():
                    if parent == os.getpid():
                        _kill(child)
                os.wait()
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def fork_worker() -> None:
    """Returns in the worker alone."""
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    worker = os.fork()
    if worker:
        os._exit(_keep(worker))
    prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.closerange(3, 1024)
