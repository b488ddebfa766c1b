"""Only one block measures on a machine at a time."""

import contextlib
import os
import pwd
import re
from pathlib import Path

from perfrepro.files import locked
from perfrepro.host.machine import system_file

# One for all users and runs of a node. Not under TMPDIR, which may differ from job to job.
TURN = Path("/tmp/perfrepro-turn.lock")


def _described(pid: str) -> str:
    words = system_file(f"/proc/{pid}/cmdline").split("\0")
    start = next((i for i, word in enumerate(words) if "perfrepro" in os.path.basename(word)), 0)
    command = " ".join([os.path.basename(words[start]), *words[start + 1 :]]).strip()
    about = f"process {pid}"
    with contextlib.suppress(OSError, KeyError):
        about += f" of {pwd.getpwuid(os.stat(f'/proc/{pid}').st_uid).pw_name}"
        about += f" in {os.readlink(f'/proc/{pid}/cwd')}"
    return "".join(c if c.isprintable() else " " for c in f"{about}: {command[:150]}")


def _waiting() -> str:
    """The kernel knows who holds a lock, unless that process is in another container."""
    pattern = rf"(?m)^\d+: FLOCK +\w+ +\w+ +([1-9]\d*) \w+:\w+:{TURN.stat().st_ino} "
    holders = map(_described, re.findall(pattern, system_file("/proc/locks")))
    held = "; ".join(holders) or "a process that cannot be seen from here"
    return f"waiting for the turn to measure on this machine, which is held by {held}"


def turn() -> contextlib.AbstractContextManager[int]:
    return locked(TURN, waiting=_waiting)


def between_turns() -> contextlib.AbstractContextManager[int]:
    """For heavy work that is no measuring, and must not disturb another run's."""
    return locked(TURN, shared=True, waiting=_waiting)
