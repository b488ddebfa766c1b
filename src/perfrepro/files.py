"""Whole-file writes, and locks that die with their process."""

import fcntl
import hashlib
import os
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
    except FileExistsError:
        # Linux refuses O_CREAT on another user's file in /tmp, so this open goes without it.
        return os.open(path, os.O_RDWR if os.access(path, os.W_OK) else os.O_RDONLY)
    os.fchmod(descriptor, 0o666)
    return descriptor


def acquire(path: Path, *, shared: bool = False, waiting: Waiting = None) -> int:
    """Lock `path` until the returned descriptor is closed.

    If it is taken, print `waiting` unless it is empty, and wait; if it is None, raise
    BlockingIOError.
    """
    descriptor = _open_lock(path)
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        if waiting is None:
            os.close(descriptor)
            raise
        if waiting:
            print(waiting() if callable(waiting) else waiting, file=sys.stderr, flush=True)
        try:
            fcntl.flock(descriptor, mode)
        except BaseException:
            os.close(descriptor)
            raise
    return descriptor


@contextmanager
def locked(path: Path, *, shared: bool = False, waiting: Waiting = None) -> Iterator[int]:
    descriptor = acquire(path, shared=shared, waiting=waiting)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot be made a folder: {error.strerror}") from None


def content_hash(path: Path | str) -> str:
    content = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            content.update(chunk)
    return content.hexdigest()
