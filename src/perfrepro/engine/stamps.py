"""Stamps of what a sample loaded. It is reused only while all of them stay the same.

A name is a file, the folder of a library or of code that children may have loaded, or, with a slash
at its end, the list of modules in a folder where a new one could take the place of another.
"""

import contextlib
import os
import time
from collections.abc import Iterable

from perfrepro.engine.snapshots import snapshot
from perfrepro.files import content_hash
from perfrepro.model.sample import Sample
from perfrepro.stored import digest

_CODE = (".py", ".so", ".sh")
_MOST_ENTRIES = 50_000
_NO_CODE = (".git", "include", "node_modules", "site-packages", "third_party")


def _modules_in(folder: str) -> list[str]:
    def is_module(name: str) -> bool:
        return name.endswith(_CODE) or os.path.exists(os.path.join(folder, name, "__init__.py"))

    return sorted(filter(is_module, os.listdir(folder)))


class Stamps:
    """Looks at each folder once, since a framework has thousands of files."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}

    def _of(self, name: str) -> str:
        with contextlib.suppress(OSError):
            if name.endswith("/"):
                return digest(_modules_in(name))
            if not os.path.isdir(name):
                status = os.stat(name)
                is_source = name.endswith((".py", ".sh"))
                return digest(
                    content_hash(name) if is_source else (status.st_size, status.st_mtime)
                )
            if name not in self._folders:
                files = snapshot(name, _MOST_ENTRIES, _NO_CODE).items()
                self._folders[name] = digest(sorted(f for f in files if f[0].endswith(_CODE)))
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
