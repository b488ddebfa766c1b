"""Tries the sandbox on this host, on a file, a socket and a process of our own making."""

import os
import socket
import sys
import tempfile
from pathlib import Path

from perfrepro.engine.sandbox import left_open
from perfrepro.environments.readable import readable
from perfrepro.model.check import Check
from perfrepro.model.environment import Environment
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Policy
from perfrepro.spawn.start import run

_NAME = "sandbox"
# It prints each way out that it finds open.
_TRIAL = """
import multiprocessing, os, socket, sys
file, address, pid = sys.argv[1:]
for name, attempt in {
    "reading a file": lambda: open(file),
    "writing a file": lambda: open(file, "a"),
    "changing a file's mode": lambda: os.chmod(file, 0o600),
    "the network": lambda: socket.socket(),
    "a Unix socket": lambda: socket.socket(socket.AF_UNIX).connect(address),
    "a signal": lambda: os.kill(int(pid), 0),
    "another process's variables": lambda: open(f"/proc/{pid}/environ").read(),
}.items():
    try:
        attempt()
        print(name)
    except PermissionError:
        pass
with open("own", "w"):
    os.chmod("own", 0o700)
with socket.socket(socket.AF_UNIX) as server, multiprocessing.Lock():
    server.bind("socket")
    server.listen()
    socket.socket(socket.AF_UNIX).connect("socket")
"""


def _tried() -> tuple[list[str], str | None]:
    """The ways out, and why ordinary work failed."""
    own = readable(Environment("own", sys.executable, locked=False))
    with tempfile.TemporaryDirectory() as made, socket.socket(socket.AF_UNIX) as listener:
        folder, file = Path(made, "own"), Path(made, "file")
        folder.mkdir()
        file.touch()
        # By short names, since a socket's path may have 107 bytes.
        descriptor = os.open(made, os.O_PATH)
        listener.bind(f"/proc/self/fd/{descriptor}/socket")
        os.close(descriptor)
        listener.listen()
        done = run(
            [sys.executable, "-Sc", _TRIAL, str(file), "../socket", str(os.getpid())],
            variables={"TMPDIR": str(folder), "LD_LIBRARY_PATH": os.getenv("LD_LIBRARY_PATH", "")},
            folder=folder,
            policy=Policy(this_kernel(), (str(folder),), own.paths, own.listed),
        )
    failure = done.stderr.strip().rpartition("\n")[2] or "it ended" if done.returncode else None
    return done.stdout.splitlines(), failure


def sandbox_check() -> Check:
    ways_out, failure = _tried()
    if known := "; ".join(left_open()):
        remedy = "code from an issue runs here only with --allow-partial-sandbox"
        return Check(_NAME, "limits", f"it leaves open {known}", remedy)
    if ways_out:
        remedy = "run no code from an issue here, and report this to perfrepro"
        return Check(_NAME, "stops", f"it lets through {', '.join(ways_out)}", remedy)
    if failure:
        remedy = "report this to perfrepro; --no-sandbox runs code that you have read"
        return Check(_NAME, "limits", f"ordinary work fails in it: {failure}", remedy)
    found = f"files, sockets and processes are closed (Landlock ABI {this_kernel().landlock})"
    return Check(_NAME, "ok", found)
