"""Output folders that may hold the user's files too. Only what perfrepro wrote is ever replaced."""

import contextlib
import hashlib
import itertools
import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from perfrepro.files import content_hash, write_whole

MANIFEST = ".perfrepro-written.json"


def keep_aside(path: Path) -> None:
    """Gives a file or a folder of the user's a free name, and says so."""
    marks = (f"kept-{number}" if number > 1 else "kept" for number in itertools.count(1))
    names = (path.with_name(f"{path.stem}.{mark}{path.suffix}") for mark in marks)
    free = next(name for name in names if not os.path.lexists(name))
    with contextlib.suppress(FileNotFoundError):  # another job of this run was quicker
        path.rename(free)
        print(f"perfrepro: {path} is not as perfrepro wrote it; kept as {free}", file=sys.stderr)


def claim_folder(folder: Path) -> None:
    """Makes it, though files may have its name or that of a folder above it."""
    for path in (*reversed(folder.parents), folder):
        if os.path.lexists(path) and not path.is_dir():
            keep_aside(path)
    folder.mkdir(parents=True, exist_ok=True)


class OwnedFolder:
    """A manifest holds the hash of each file that was written, so an edited one is the user's."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._hashes: dict[str, list[str]] = {}
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._hashes = dict(json.loads((root / MANIFEST).read_bytes()))

    def is_ours(self, name: str) -> bool:
        path = self.root / name
        if name not in self._hashes or path.is_symlink() or not path.is_file():
            return False
        return content_hash(path) in self._hashes[name]

    @property
    def names(self) -> list[str]:
        return list(self._hashes)

    def make_way(self, name: str) -> None:
        if os.path.lexists(self.root / name) and not self.is_ours(name):
            keep_aside(self.root / name)

    def _save(self) -> None:
        write_whole(self.root / MANIFEST, json.dumps(self._hashes))

    def write_all(self, files: Mapping[str, str | bytes]) -> None:
        contents = {
            n: c.encode(errors="replace") if isinstance(c, str) else c for n, c in files.items()
        }
        for name, content in contents.items():
            path = self.root / name
            claim_folder(path.parent)
            if not (path.is_file() and path.read_bytes() == content):
                self.make_way(name)
            # Both hashes, and before the file, so that it is known as ours after any kill.
            earlier = [content_hash(path)] if path.exists() else []
            self._hashes[name] = [*earlier, hashlib.sha256(content).hexdigest()]
        self._save()
        for name, content in contents.items():
            write_whole(self.root / name, content)

    def write(self, name: str, content: str | bytes) -> None:
        self.write_all({name: content})

    def _files_under(self, name: str) -> list[str]:
        paths = (path for path in (self.root / name).rglob("*") if "__pycache__" not in path.parts)
        return [str(path.relative_to(self.root)) for path in paths if not path.is_dir()]

    def replace_folder(self, name: str, made: Path) -> None:
        """Moves `made` to `name`. An earlier one that the user has changed is kept whole."""
        path = self.root / name
        plain = path.is_dir() and not path.is_symlink()
        if plain and all(map(self.is_ours, self._files_under(name))):
            shutil.rmtree(path)
        self.make_way(name)
        claim_folder(path.parent)
        shutil.move(made, path)
        self._hashes = {n: h for n, h in self._hashes.items() if not n.startswith(f"{name}/")}
        for file in self._files_under(name):
            self._hashes[file] = [content_hash(self.root / file)]
        self._save()

    def remove(self, names: Iterable[str]) -> None:
        """Those that are still as they were written."""
        listed = [name for name in names if name in self._hashes and ".." not in Path(name).parts]
        for name in listed:
            if self.is_ours(name):
                (self.root / name).unlink()
                with contextlib.suppress(OSError):
                    (self.root / name).parent.rmdir()
            del self._hashes[name]
        if listed:
            self._save()
