"""The folder of built environments, which runs share."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from perfrepro import stored
from perfrepro.errors import BuildError, InputError
from perfrepro.files import lock_until_exit, locked
from perfrepro.model.environment import Lock

# Written last. A conda prefix cannot be renamed into place, so this file makes a build atomic.
MARKER = "perfrepro-lock.json"
DOWNLOADS_LOCK = "downloads.lock"
DISK_PER_DOWNLOADED_BYTE = 2.5


def cache_folder() -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("PERFREPRO_CACHE") or home / "perfrepro").expanduser().absolute()
    if any(character.isspace() for character in str(folder)):
        raise InputError(
            f"{folder}: conda's C++ compiler fails under a path with a space; "
            "set PERFREPRO_CACHE to a folder without one"
        )
    return folder


def prefix(identity: str) -> Path:
    return cache_folder() / "envs" / identity


def is_built(identity: str) -> bool:
    return (prefix(identity) / MARKER).exists()


@contextmanager
def in_use(identity: str) -> Iterator[None]:
    """Keeps an environment from being pruned."""
    with locked(prefix(identity).with_suffix(".use"), shared=True, waiting="waiting for a prune"):
        with suppress(OSError):  # the file may be another user's
            prefix(identity).with_suffix(".use").touch()
        yield


def last_used(identity: str) -> float:
    mark = prefix(identity).with_suffix(".use")
    return mark.stat().st_mtime if mark.exists() else 0


def hold(identity: str) -> None:
    """Keeps an environment from being pruned for as long as this process lives."""
    lock_until_exit(
        prefix(identity).with_suffix(".use"), shared=True, waiting="waiting for a prune"
    )


def note_downloaded(lock: Lock) -> None:
    stored.save(cache_folder() / "downloaded" / lock.digest, lock)


def download_size(locks: Iterable[Lock]) -> int:
    """Bytes of the files that no build has brought into the cache yet."""
    missing = [lock for lock in locks if not is_built(lock.digest)]
    if not missing:
        return 0
    notes = [stored.load(Lock, path) for path in cache_folder().glob("downloaded/[!.]*")]
    cached = {package.sha256 for lock in notes for package in lock.packages}
    sizes = {package.sha256: package.size for lock in missing for package in lock.packages}
    return sum(size for sha256, size in sizes.items() if sha256 not in cached)


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def require_room(download: int) -> str:
    """Says what a download will take, or raises if the disk cannot hold it."""
    folder = cache_folder()
    folder.mkdir(parents=True, exist_ok=True)
    needed, free = download * DISK_PER_DOWNLOADED_BYTE, shutil.disk_usage(folder).free
    notice = (
        f"downloading up to {gigabytes(download)}, about {gigabytes(needed)} once unpacked "
        f"in {folder} ({gigabytes(free)} free)"
    )
    if needed > free:
        raise BuildError(
            f"not enough disk for {notice}; free some with `perfrepro env prune`, "
            "or set PERFREPRO_CACHE to a folder on a larger disk"
        )
    return notice


def remove(identity: str) -> bool:
    """False if a run is using or building it."""
    try:
        with locked(prefix(identity).with_suffix(".use")):
            (prefix(identity) / MARKER).unlink(missing_ok=True)
            shutil.rmtree(prefix(identity), ignore_errors=True)
    except BlockingIOError:
        return False
    return True


def is_in_use(identity: str) -> bool:
    try:
        with locked(prefix(identity).with_suffix(".use")):
            return False
    except BlockingIOError:
        return True


def clear_downloads() -> bool:
    """False while a build needs them. Built environments keep their own links to the files."""
    try:
        with locked(cache_folder() / DOWNLOADS_LOCK):
            for name in ("conda", "uv", "repodata", "clones"):
                shutil.rmtree(cache_folder() / name, ignore_errors=True)
            for note in cache_folder().glob("downloaded/*"):
                note.unlink()
    except BlockingIOError:
        return False
    return True
