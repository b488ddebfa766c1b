"""A release's wheel, and what must change in it to give it another tree's Python and data files."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from perfrepro.environments.overlay import installed
from perfrepro.model.environment import Environment

Tree = Mapping[PurePosixPath, str]  # files, with git's hashes of their contents
COMPILED = re.compile(r"\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|inc|pyx|pxd|pxi|f|f90|rs)(?:\.\w+)?$")
_NO_DATA = ("", ".so", ".a", ".pyc", ".pyi")


def blob_hash(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%s" % (len(content), content), usedforsecurity=False).hexdigest()


def is_test(path: PurePosixPath) -> bool:
    return "tests" in path.parts or path.name.startswith("test_") or path.stem.endswith("_test")


def is_plain(path: PurePosixPath) -> bool:
    """Python or data, which takes effect without a build."""
    is_built = ".so" in path.suffixes or COMPILED.search(path.name)
    return not (is_built or path.suffix in _NO_DATA or is_test(path))


class Wheel:
    def __init__(self, environment: Environment, package: str) -> None:
        self.environment, every = environment, installed(environment)
        own = every.get(package) or every.get(f"{package}-cpu")
        self._hashes: dict[PurePosixPath, set[str]] = {}
        files = [path for path in (own.files if own else ()) if is_plain(path)]
        self.tops = {path.parts[0] for path in files if path.suffix == ".py"}
        for path in files:
            if own and path.parts[0] in self.tops and (own.folder / path).is_file():
                content = (own.folder / path).read_bytes()
                self._hashes[path] = set(map(blob_hash, (content, content.replace(b"\r\n", b"\n"))))
        self.suffixes = {path.suffix for path in self._hashes}

    def source_folder(self, files: Collection[PurePosixPath]) -> PurePosixPath | None:
        """Where a repository keeps what the wheel has at its top, such as `src`."""
        folders = Counter(
            PurePosixPath(*path.parts[:cut])
            for path in files
            for cut, part in enumerate(path.parts)
            if part in self.tops and PurePosixPath(*path.parts[cut:]) in self._hashes
        )
        return min(folders, key=lambda one: (-folders[one], len(one.parts)), default=None)

    def own_files(self, tree: Tree) -> Tree:
        """A repository's files of the kinds that this wheel has, by their paths in it."""
        folder = self.source_folder(tree)
        inside = (
            p for p in tree if folder and p.suffix in self.suffixes and p.is_relative_to(folder)
        )
        found = {path.relative_to(folder or ""): tree[path] for path in inside}
        return {p: blob for p, blob in found.items() if p.parts[0] in self.tops and is_plain(p)}

    def likeness(self, files: Tree) -> int:
        return sum(blob in self._hashes.get(path, ()) for path, blob in files.items())

    def changes(self, files: Tree, released: Tree | None) -> dict[PurePosixPath, str | None]:
        """What its build made, changed or left out stays so. `released` is its own tag's tree."""
        if released is None:
            return {p: blob for p, blob in files.items() if blob not in self._hashes.get(p, ())}
        built = {
            path
            for path in self._hashes.keys() | released.keys()
            if released.get(path) not in self._hashes.get(path, ())
        }
        paths = sorted((files.keys() | released.keys()) - built)
        return {path: files.get(path) for path in paths if files.get(path) != released.get(path)}
