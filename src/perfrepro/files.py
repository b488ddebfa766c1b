"""Whole-file writes, and locks that die with their process."""

import fcntl
import hashlib
import os
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from perfrepro.errors import InputError

Waiting = str | Callable[[], str] | None


def write_whole(path: Path, content: str | bytes) -> None:
    """Readers see the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        with partial.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _open_lock(path: Path) -> int:
    with suppress(FileExistsError):  # another run has just removed the folder, as opening will tell
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        # Linux refuses O_CREAT on another user's file in /tmp, so this open goes without it.
        return os.open(path, os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY)
    os.fchmod(descriptor, 0o666)
    return descriptor


def acquire(path: Path, *, shared: bool = False, waiting: Waiting = None) -> FileIO:
    """Lock `path` until the returned file is closed or dropped.

    So a time limit that strikes between any two lines leaves no lock behind. If it is taken, print
    `waiting` unless it is empty, and wait; if it is None, raise BlockingIOError.
    """
    file = FileIO(_open_lock(path))
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        if waiting is None:
            file.close()
            raise
        if waiting:
            print(waiting() if callable(waiting) else waiting, file=sys.stderr, flush=True)
        fcntl.flock(file, mode)
    return file


def lock_until_exit(path: Path, *, shared: bool = False, waiting: Waiting = None) -> None:
    with locked(path, shared=shared, waiting=waiting) as descriptor:
        os.dup(descriptor)


@contextmanager
def locked(path: Path, *, shared: bool = False, waiting: Waiting = None) -> Iterator[int]:
    with acquire(path, shared=shared, waiting=waiting) as file:
        yield file.fileno()


def make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if isinstance(error, FileExistsError) and not (out.is_file() or out.is_symlink()):
            return  # another run has just removed it, and whoever needs it makes it again
        raise InputError(f"{out}: cannot be made a folder: {error.strerror}") from None


def content_hash(path: Path | str) -> str:
    content = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            content.update(chunk)
    return content.hexdigest()
