"""The folder in which a block's samples keep their copies, caches and temporary files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from perfrepro.stored import digest

_MARK = "perfrepro-scratch"
_SHORT = Path("/tmp")
_LONGEST_PARENT = len("/var/tmp")


@dataclass(frozen=True)
class Scratch:
    folder: Path
    # The same by a short path: a Unix socket's may have 107 bytes, and libraries add up to 80.
    short: Path


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """Call with the node's turn held: then other folders like it are left from killed runs."""
    prefix = f"pr{os.getuid()}-{digest(os.uname().nodename)[:4]}-"
    for mark in Path(tempfile.gettempdir()).glob(f"{prefix}*/{_MARK}"):
        shutil.rmtree(mark.parent, ignore_errors=True)
    for link in _SHORT.glob(f"{prefix}*"):
        if link.is_symlink() and link.readlink().name == link.name:
            link.unlink()
    with ExitStack() as stack:
        made = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
        folder = short = Path(stack.enter_context(made)).resolve()
        (folder / _MARK).touch()
        if len(str(folder.parent)) > _LONGEST_PARENT:
            with suppress(OSError):  # where /tmp is closed, the long path must do
                (_SHORT / folder.name).symlink_to(folder)
                short = _SHORT / folder.name
                stack.callback(short.unlink, missing_ok=True)
        yield Scratch(folder, short)
