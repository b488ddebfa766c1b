"""The one lock of an output folder, which every command that writes there holds."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from perfrepro.files import acquire, make_folder

LOCK = ".perfrepro.lock"  # there only while it is held, or after a kill


def _acquired(folder: Path) -> FileIO:
    """Its last holder removes the file, so one that was waited for may no longer be the lock."""
    path = folder / LOCK
    waiting = f"waiting for another run in this folder ({folder}); another --out need not wait"
    while True:
        make_folder(folder)
        try:
            file = acquire(path, waiting=waiting)
        except FileNotFoundError:
            if path.is_symlink():
                raise
            continue
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()


@contextmanager
def output_lock(folder: Path) -> Iterator[None]:
    """Makes the folder, and leaves none behind if nothing was written."""
    is_new, absolute = not folder.exists(), folder.absolute()
    with _acquired(folder):
        try:
            yield
        finally:
            with suppress(OSError):
                (absolute / LOCK).unlink()
                if is_new:
                    absolute.rmdir()


def is_empty(folder: Path) -> bool:
    return all(path.name == LOCK for path in folder.iterdir())
