"""The one function that starts a user's or an issue's code, or code of their packages."""

import contextlib
import dataclasses
import functools
import marshal
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import IO, Any

from perfrepro import deadline
from perfrepro.spawn.policy import Met, Policy

_KEEPER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "keeper.py")
# The keeper's own Python may need these. It gets no others, and none of the command's.
_FOR_THE_KEEPER = ("LD_LIBRARY_PATH",)
Stream = int | IO[Any]


class Started(subprocess.Popen[bytes]):
    """The keeper of a command: its status is the command's, and it outlives all that it started."""

    lifeline: socket.socket

    def stop(self) -> None:
        """Has the keeper kill them all, frozen or not."""
        with contextlib.suppress(OSError):
            self.lifeline.shutdown(socket.SHUT_WR)

    @functools.cached_property
    def _last_words(self) -> list[str]:
        """Ask only after it has ended."""
        with contextlib.suppress(OSError):
            return self.lifeline.recv(999, socket.MSG_DONTWAIT).decode().split()
        return []

    def met(self) -> frozenset[Met]:
        return frozenset(Met(word) for word in self._last_words if not word.isdigit())

    def peak_memory(self) -> int:
        """Bytes, of the largest of its processes; 0 if the keeper was killed."""
        return next((int(word) * 1024 for word in self._last_words if word.isdigit()), 0)

    def __exit__(self, *error: Any) -> None:
        self.stop()
        super().__exit__(None, None, None)
        self.lifeline.close()


def start(
    command: Sequence[str],
    *,
    variables: Mapping[str, str],
    folder: str | os.PathLike[str] | None = None,
    policy: Policy | None = None,
    keep: Sequence[int] = (),
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.PIPE,
    stderr: Stream = subprocess.PIPE,
) -> Started:
    """Confined if there is a policy. Nothing of it outlives its `with` block, or this process.

    `keep` are locks that stay held until it is gone, even if this process dies first.
    """
    request = {
        "command": list(command),
        "variables": dict(variables),
        "policy": policy and dataclasses.asdict(policy),
        "search_path": [os.path.abspath(entry) for entry in sys.path if entry],
    }
    ours, theirs = socket.socketpair()
    with theirs, tempfile.TemporaryFile(buffering=0) as file:  # conda's Python has no memfd
        marshal.dump(request, file)
        file.seek(0)
        passed = (file.fileno(), theirs.fileno())
        started = Started(
            [sys.executable, "-IS", _KEEPER, *map(str, passed)],
            bufsize=0,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            cwd=folder,
            env={name: os.environ[name] for name in _FOR_THE_KEEPER if name in os.environ},
            start_new_session=True,
            pass_fds=(*passed, *keep),
        )
    started.lifeline = ours
    return started


def run(
    command: Sequence[str], *, text: str = "", timeout: float | None = None, **how: Any
) -> subprocess.CompletedProcess[str]:
    """To its end, with `text` as its input. It takes what `start` takes."""
    with deadline.timeout() as left, start(command, stdin=subprocess.PIPE, **how) as started:
        streams = started.communicate(
            text.encode(), min(filter(None, (left, timeout)), default=None)
        )
    stdout, stderr = ((stream or b"").decode(errors="replace") for stream in streams)
    return subprocess.CompletedProcess(command, started.returncode, stdout, stderr)
