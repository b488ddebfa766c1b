"""Keeps the cache below a size, by removing the environments that were used longest ago."""

import os
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from perfrepro.environments import cache
from perfrepro.errors import BuildError
from perfrepro.files import locked
from perfrepro.model.environment import Lock

_OWN_SHARE = 0.5  # of a download's size, which each environment adds as bytecode


@dataclass(frozen=True)
class Bound:
    size: int  # bytes
    awaited: Callable[[], Collection[str]]  # the environments that pending jobs need


_bounds: list[Bound] = []


def bound_cache(bound: Bound) -> None:
    """For all later builds of this process."""
    _bounds[:] = [bound]


def cache_size() -> int:
    """A file that environments share counts once."""
    command = ["du", "--summarize", "--block-size=1", "--", f"{cache.cache_folder()}/"]
    return int((subprocess.run(command, capture_output=True).stdout or b"0").split()[0])


def default_size() -> int:
    """Half of what the cache could grow to."""
    folder = cache.cache_folder()
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    return (cache_size() + shutil.disk_usage(existing).free) // 2


def _is_linked(folder: Path) -> bool:
    files = (Path(top, name) for top, _, names in os.walk(folder) for name in names)
    return any(file.lstat().st_nlink > 1 for file in files)


def _drop_unused_downloads() -> None:
    """Environments hold links to the unpacked downloads, so only this frees their space."""
    root = cache.cache_folder()
    with locked(root / cache.DOWNLOADS_LOCK, waiting="waiting for another run's build"):
        for folder in (*root.glob("uv/archive-*/*/"), *root.glob("conda/*/")):
            if not _is_linked(folder):
                shutil.rmtree(folder, ignore_errors=True)
        for note in root.glob("downloaded/*"):
            if not cache.is_built(note.name):
                note.unlink()


def _needed(lock: Lock) -> int:
    own = sum(package.size for package in lock.packages) * _OWN_SHARE
    return int(max(cache.download_size([lock]) * cache.DISK_PER_DOWNLOADED_BYTE, own))


def _evict(bound: Bound, more: Callable[[], int]) -> bool:
    """Whether `more` bytes fit afterwards. An awaited environment goes last, and is built again."""
    if cache_size() + more() <= bound.size:
        return True
    awaited = bound.awaited()
    built = [path.name for path in cache.cache_folder().glob("envs/*/")]
    for identity in (None, *sorted(built, key=lambda one: (one in awaited, cache.last_used(one)))):
        if identity is None or cache.remove(identity):
            _drop_unused_downloads()
            if cache_size() + more() <= bound.size:
                return True
    return False


@contextmanager
def room_for(lock: Lock) -> Iterator[None]:
    """Under a bound, builds take turns, or each would count on the same free space."""
    if not _bounds or cache.is_built(lock.digest):
        yield
        return
    bound = _bounds[0]
    with locked(cache.cache_folder() / "room.lock", waiting="waiting for another build"):
        if _needed(lock) > bound.size or not _evict(bound, lambda: _needed(lock)):
            raise BuildError(
                f"it needs about {cache.gigabytes(_needed(lock))} beside the environments in use, "
                f"and --disk allows {cache.gigabytes(bound.size)} in all"
            )
        yield
        _evict(bound, int)  # it may have come out larger than its estimate
