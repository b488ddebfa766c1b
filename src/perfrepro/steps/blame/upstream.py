"""A package's repository: its tags, its trees and the contents of its files."""

import contextlib
import os
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from perfrepro.environments import clones
from perfrepro.steps.git_history import GitHistory
from perfrepro.steps.releases import Supplier

_PLAIN_PREFIXES = ("", "release", "releases", "rel", "version")
_FILE_MODES = ("100644", "100755")  # no link, and no submodule


class Upstream(GitHistory):
    def __init__(self, repository: str, supplier: Supplier) -> None:
        self._repository, self._supplier = repository, supplier
        self._folder = Path(supplier.cloned(repository))
        super().__init__(self.text)

    def text(self, *words: str, given: str = "") -> str:
        found = clones.git(self._folder, *words, given=given)
        return found.decode(errors="replace").removesuffix("\n")

    def _tagged(self, package: str, release: str) -> str | None:
        """A repository may hold several packages, so a tag with this one's name comes first."""
        found = {}
        for tag in self.text("tag").splitlines():
            prefix, number = re.findall(r"^(.*?)[-_/@=]*[vV]?(\d+(?:[._]\d.*)?|)$", tag)[0]
            with contextlib.suppress(InvalidVersion):
                if Version(number.replace("_", ".")) == Version(release):
                    found[str(canonicalize_name(prefix))] = tag
        return next((found[one] for one in (package, *_PLAIN_PREFIXES) if one in found), None)

    def commit_of(self, package: str, release: str) -> str | None:
        if not (tag := self._tagged(package, release)):
            self._supplier.cloned(self._repository, [clones.TAGS])
            tag = self._tagged(package, release)
        return tag and self.text("rev-parse", "--verify", f"refs/tags/{tag}^{{commit}}")

    def height(self, commit: str) -> int:
        return int(self.text("rev-list", "--count", commit))

    def tree(self, commit: str) -> dict[PurePosixPath, str]:
        """Its files, with the hashes of their contents."""
        rows = self.text("ls-tree", "-r", "-z", commit).split("\0")[:-1]
        found = (row.replace("\t", " ", 1).split(" ", 3) for row in rows)
        return {PurePosixPath(path): blob for mode, _, blob, path in found if mode in _FILE_MODES}

    def fetch(self, blobs: Collection[str]) -> None:
        """In one request."""
        self._supplier.cloned(self._repository, sorted(blobs))

    def contents(self, blobs: Collection[str]) -> dict[str, bytes]:
        self.fetch(blobs)
        given, found, start = "".join(f"{blob}\n" for blob in blobs), {}, 0
        data = clones.git(self._folder, "cat-file", "--batch", given=given)
        while start < len(data):
            end = data.index(b"\n", start)
            blob, *rest = os.fsdecode(data[start:end]).split()
            size = int(rest[1]) if len(rest) > 1 else -1  # it is missing
            if size >= 0:
                found[blob] = data[end + 1 : end + 1 + size]
            start = end + size + 2
        return found
