"""Where a block's samples run, which file each one starts, and which files it touches."""

import contextlib
import os
import re
import shutil
from pathlib import Path
from typing import Any

from perfrepro.engine import casefiles
from perfrepro.engine.child import PROBE
from perfrepro.engine.left_behind import checksum, discard, is_direct
from perfrepro.engine.snapshots import FOLDER, Snapshot, snapshot
from perfrepro.files import content_hash
from perfrepro.model.case import Block, Cell
from perfrepro.model.privacy import scrub
from perfrepro.stored import digest

_MOST_ENTRIES = 2000  # of a working directory, which may be a home folder on a slow server
_MOST_TOUCHED = 200
_MOST_HASHED, _MOST_HASHED_BYTES = 20, 50_000_000
_NOT_THE_SCRIPTS = (".git", "node_modules", "site-packages")


class Workspace:
    """Each sample of a case starts from a clean copy of the folder. Loose scripts run in place."""

    def __init__(self, block: Block, scratch: Path) -> None:
        self._scratch, self._sources = scratch, block.sources
        self._untrusted = block.untrusted
        self._case = scratch / "case" if block.folder else None
        self._soiled: set[str] = set()
        if self._case:
            casefiles.copy_case(Path(block.folder), self._case)
            self.digests = casefiles.digests(self._case, block.workloads)
        else:
            self.digests = {name: content_hash(name) for name in block.workloads}

    def folder(self, cell: Cell) -> Path:
        """Apart from other cells', so that none reads the data that another has written."""
        if self._case:
            return self._scratch / f"case-{digest(cell.name)[:12]}"
        return Path(cell.directory) if cell.directory else Path.cwd()

    def file(self, cell: Cell) -> Path:
        """A notebook, or a script in an encoding that Python refuses, runs from a plain copy."""
        path = self.folder(cell) / cell.workload
        if cell.workload in self._sources:
            return self._scratch / digest(str(path))[:8] / f"{path.stem}.py"
        return path

    def _snapshot(self, cell: Cell) -> Snapshot:
        if self._case:
            return snapshot(self.folder(cell)) if is_direct(self.folder(cell)) else {}
        folders = dict.fromkeys((self.folder(cell), Path(cell.workload).parent))
        looks = (snapshot(folder, _MOST_ENTRIES, _NOT_THE_SCRIPTS) for folder in folders)
        return {path: state for look in looks for path, state in look.items()}

    def prepare(self, cell: Cell) -> Snapshot:
        """Call before each sample. A primed cell keeps what the process before it left."""
        folder = self.folder(cell)
        home = (folder / cell.workload).parent
        is_soiled = cell.name in self._soiled and not cell.primed
        if self._case and (is_soiled or not (is_direct(home) and home.is_dir())):
            self._soiled.discard(cell.name)
            discard(folder)
            shutil.copytree(self._case, folder, symlinks=True)
        if cell.workload in self._sources:
            copy = self.file(cell)
            discard(copy.parent)
            copy.parent.mkdir()
            copy.write_text(self._sources[cell.workload], encoding="utf-8")
            for neighbour in home.iterdir():
                if neighbour.name != copy.name:
                    copy.with_name(neighbour.name).symlink_to(neighbour)
        return self._snapshot(cell)

    def _keep_new_files(self, cell: Cell) -> None:
        """What a script writes beside its plain copy belongs beside the original."""
        copy, home = self.file(cell), (self.folder(cell) / cell.workload).parent
        if not is_direct(copy.parent) or (self._case and not is_direct(home)):
            return
        with contextlib.suppress(OSError):
            for path in list(copy.parent.iterdir()):
                is_plain = not path.is_symlink() and (path.is_file() or path.is_dir())
                if is_plain and path != copy and path.name != "__pycache__":
                    if (home / path.name).is_symlink():  # the script put a file in its place
                        (home / path.name).unlink()
                    (os.replace if self._case else shutil.move)(path, home / path.name)

    def _checksum(self, path: str) -> str:
        """A confined sample can have written only in its copy, whatever its events say."""
        if self._untrusted and not (self.is_copy(path) and is_direct(path)):
            return ""
        with contextlib.suppress(OSError):
            if 0 < os.path.getsize(path) < _MOST_HASHED_BYTES:
                return checksum(os.path.realpath(path))
        return ""

    def touched(
        self, cell: Cell, before: Snapshot, opened: list[dict[str, Any]]
    ) -> dict[str, dict[str, Any]]:
        """Call after each sample. By their paths, the files that it read or changed."""
        if cell.workload in self._sources:
            self._keep_new_files(cell)
        after = self._snapshot(cell)
        if self._case and after != before:
            self._soiled.add(cell.name)
        found: dict[str, dict[str, Any]] = {}
        for one in opened:
            # What it reads back after writing it is its own.
            first = found.setdefault(one["path"], one)
            first["written"] |= one["written"]
            first["appended"] &= one["appended"]
            first["would_make"] = first.get("would_make") or one.get("would_make", False)
        for path, state in after.items():
            if state not in (before.get(path), FOLDER):
                found.setdefault(path, {})["written"] = True
        changed_first = sorted(found.items(), key=lambda entry: not entry[1]["written"])
        found = dict(changed_first[:_MOST_TOUCHED])
        for path in [path for path, how in found.items() if how["written"]][:_MOST_HASHED]:
            found[path]["checksum"] = self._checksum(path)
        return found

    def is_copy(self, path: str) -> bool:
        """Whether the cell's key covers this file, or nothing needs to.

        A link there is the sample's own, and a confined one's is not followed.
        """
        if self._untrusted and Path(path).is_relative_to(self._scratch):
            return True
        return Path(os.path.realpath(path)).is_relative_to(self._scratch)

    def shortened(self, path: str, cell: Cell) -> str:
        for folder, short in ((self.folder(cell), ""), (Path.home(), "~/")):
            if Path(path).is_relative_to(folder):
                return f"{short}{Path(path).relative_to(folder)}"
        return path

    def postable(self, text: str, cell: Cell) -> str:
        ours = rf'(?m)^  File "({re.escape(str(PROBE))}|<frozen importlib).*\n(?:    .*\n)*'
        text = re.sub(ours, "", text)
        for folder in (self.file(cell).parent, self.folder(cell)):
            if len(folder.parts) > 1:
                text = text.replace(f"{folder}/", "")
        return scrub(text)
