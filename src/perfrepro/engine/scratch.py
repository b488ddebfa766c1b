"""The folder in which a block's samples keep their copies, caches and temporary files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from perfrepro.files import locked
from perfrepro.stored import digest

_MARK = "perfrepro-scratch"
_SHORT = Path("/tmp")
_LONGEST_PARENT = len("/var/tmp")


@dataclass(frozen=True)
class Scratch:
    folder: Path
    # The same by a short path: a Unix socket's may have 107 bytes, and libraries add up to 80.
    short: Path


def _sweep(prefix: str) -> None:
    """Removes what killed runs left. A living run holds the lock on its mark."""
    for mark in Path(tempfile.gettempdir()).glob(f"{prefix}*/{_MARK}"):
        with suppress(OSError), locked(mark):
            shutil.rmtree(mark.parent, ignore_errors=True)
    for link in _SHORT.glob(f"{prefix}*"):
        if link.is_symlink() and link.readlink().name == link.name and not link.exists():
            link.unlink(missing_ok=True)


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    prefix = f"pr{os.getuid()}-{digest(os.uname().nodename)[:4]}-"
    _sweep(prefix)
    with ExitStack() as stack:
        # Not TemporaryDirectory, whose cleaning up follows a sample's links in older Pythons.
        folder = short = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        stack.enter_context(locked(folder / "lock"))
        (folder / "lock").rename(folder / _MARK)  # so that no sweep meets it unlocked
        if len(str(folder.parent)) > _LONGEST_PARENT:
            with suppress(OSError):  # where /tmp is closed, the long path must do
                (_SHORT / folder.name).symlink_to(folder)
                short = _SHORT / folder.name
                stack.callback(short.unlink, missing_ok=True)
        yield Scratch(folder, short)
