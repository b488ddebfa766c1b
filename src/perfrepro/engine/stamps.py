"""Stamps of what a sample loaded. It is reused only while all of them stay the same.

A name is a file, the folder of a library or of code that children may have loaded, or, with a slash
at its end, the list of modules in a folder where a new one could take the place of another. With
`LISTING` at its end, it is the list of all that a folder holds.
"""

import contextlib
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from perfrepro.engine import layout
from perfrepro.engine.snapshots import snapshot
from perfrepro.files import content_hash
from perfrepro.model.sample import Sample
from perfrepro.owned import MANIFEST
from perfrepro.stored import digest

LISTING = "/*/"
_CODE = (".py", ".so", ".sh")
_MOST_ENTRIES = 50_000
_NO_CODE = (".git", "include", "node_modules", "site-packages", "third_party")


def _modules_in(folder: str) -> list[str]:
    def is_module(name: str) -> bool:
        return name.endswith(_CODE) or os.path.exists(os.path.join(folder, name, "__init__.py"))

    return sorted(filter(is_module, os.listdir(folder)))


def _is_ours(folder: str) -> bool:
    """perfrepro's own output, which changes with every run."""
    if os.path.basename(folder) in (".git", ".snakemake", "__pycache__"):
        return True
    is_result = Path(folder).parent.name == layout.RESULTS and layout.is_result(Path(folder))
    return is_result or os.path.exists(os.path.join(folder, MANIFEST))


def _data_in(top: str, most: int) -> list[tuple[str, int, int]]:
    """The size and time of each file, nearest first. The user's own links are followed."""
    found = []
    waiting, seen = [top], set()
    for looked_at, path in enumerate(waiting):
        if looked_at == most:
            break
        with contextlib.suppress(OSError):
            status = os.stat(path)
            if stat.S_ISREG(status.st_mode):
                found.append((path, status.st_size, status.st_mtime_ns))
            elif stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in seen:
                seen.add((status.st_dev, status.st_ino))
                if path == top or not _is_ours(path):
                    waiting += (os.path.join(path, name) for name in sorted(os.listdir(path)))
    # Of what lies past the limit, the names that are known still count.
    return found + [(path, 0, 0) for path in waiting[most:]]


class Stamps:
    """Looks at each folder once, since a framework has thousands of files."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}
        self._data: dict[tuple[str, int], str] = {}

    def of_data(self, path: str, most: int) -> str:
        """Of a file, or of up to `most` entries of a folder."""
        if (path, most) not in self._data:
            self._data[path, most] = digest(_data_in(path, most))
        return self._data[path, most]

    def _of(self, name: str) -> str:
        with contextlib.suppress(OSError, ValueError):
            if name.endswith(LISTING):
                return digest(sorted(os.listdir(name.removesuffix(LISTING) or "/")))
            if name.endswith("/"):
                return digest(_modules_in(name))
            if not os.path.isdir(name):
                status = os.stat(name)
                is_source = name.endswith((".py", ".sh")) and stat.S_ISREG(status.st_mode)
                return digest(
                    content_hash(name) if is_source else (status.st_size, status.st_mtime)
                )
            if name not in self._folders:
                paths = sorted(snapshot(name, _MOST_ENTRIES, _NO_CODE).items())
                code = [(path, state) for path, state in paths if path.endswith(_CODE)]
                linked = [_data_in(path, 1) for path, _ in code if os.path.islink(path)]
                self._folders[name] = digest(code, linked)
            return self._folders[name]
        return "absent"

    def take(self, names: Iterable[str], begun: float) -> dict[str, str]:
        """A file that changed after the sample had `begun` is no longer what it loaded."""

        def edited(name: str) -> bool:
            return os.path.isfile(name) and begun < os.path.getmtime(name) <= time.time()

        return {name: "edited" if edited(name) else self._of(name) for name in sorted(names)}

    def hold_for(self, sample: Sample) -> bool:
        """The first release listed nothing, so nothing is known of its samples."""
        code = sample.code
        return code is not None and all(self._of(name) == stamp for name, stamp in code.items())
