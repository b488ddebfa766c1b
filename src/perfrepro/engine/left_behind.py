"""Handles what a sample left on disk, without following its links or blocking on its pipes.

The run has the user's rights, which a confined sample must not be able to borrow.
"""

import contextlib
import errno
import hashlib
import json
import os
import shutil
import stat
import uuid
from pathlib import Path
from typing import BinaryIO, TypeVar, cast

from perfrepro import stored

T = TypeVar("T")
_MOST_BYTES = 64_000_000


def is_direct(path: Path | str) -> bool:
    """Whether no part of this absolute path is a link."""
    return os.path.realpath(path) == os.path.normpath(path)


def open_plain(path: Path | str) -> BinaryIO:
    """Raises OSError for a link, and for all that is no plain file."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise OSError(errno.EINVAL, "Not a plain file", str(path))
    return open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")


def read_observed(kind: type[T], path: Path) -> T | None:
    """The observed code wrote it, so it may be anything."""
    unreadable = (OSError, ValueError, TypeError, AttributeError, RecursionError)
    with contextlib.suppress(*unreadable), open_plain(path) as file:
        return cast(T, stored.restore(kind, json.loads(file.read(_MOST_BYTES))))
    return None


def checksum(path: Path | str) -> str:
    content = hashlib.sha256()
    with open_plain(path) as file:
        while chunk := file.read(1 << 20):
            content.update(chunk)
    return content.hexdigest()[:16]


def discard(path: Path) -> None:
    """Frees this name, also of a folder whose rights keep it from being emptied."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
    else:
        shutil.rmtree(path.rename(path.with_name(uuid.uuid4().hex)), ignore_errors=True)
