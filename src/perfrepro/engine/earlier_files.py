"""Remembers, from one command to the next, which files a script made and how long it then took.

Without that, a cache that an earlier measurement left looks like any input file.
"""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.environments.cache import cache_folder
from perfrepro.errors import InputError
from perfrepro.model.case import Block, Cell
from perfrepro.model.facts import Inherited
from perfrepro.model.stopwatch import Stopwatch

_MOST_SCRIPTS = 1000  # the oldest are forgotten


@dataclass(frozen=True)
class Making:
    """A process that wrote files."""

    version: str  # of its script and environment
    seconds: float
    stopwatches: dict[str, float]
    written: int  # files
    files: dict[str, str]  # a stamp of each, as a sample last left it


def _stamp(path: str) -> str:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def _save(record: Path, making: Making) -> None:
    stored.save(record, making)
    for old in sorted(record.parent.glob("*.json"), key=os.path.getmtime)[:-_MOST_SCRIPTS]:
        old.unlink(missing_ok=True)


class EarlierFiles:
    """Where the cache folder cannot be used, nothing is remembered."""

    def __init__(self, block: Block, digests: Mapping[str, str]) -> None:
        self._block, self._digests = block, digests

    def _record(self, cell: Cell) -> Path:
        """With other arguments a script is another program, which may well prepare the input."""
        script = os.path.abspath(os.path.join(self._block.folder, cell.workload))
        name = stored.digest(script, cell.module, cell.arguments, cell.params, cell.variables)
        return cache_folder() / "written" / f"{name}.json"

    def left_for(self, cell: Cell) -> Making | None:
        """With only those of its files that are still as a sample left them."""
        try:
            making = stored.load(Making, self._record(cell))
        except InputError:
            return None
        return replace(making, files={p: s for p, s in making.files.items() if _stamp(p) == s})

    def account(
        self,
        cell: Cell,
        left: Making | None,
        touched: Mapping[str, Mapping[str, Any]],
        facts: Mapping[str, Any],
    ) -> Inherited | None:
        """Notes what a sample wrote, unless a file that was `left` may have spared it work."""
        if self._block.untrusted or facts["status"] != "ok":  # the first can leave nothing behind
            return None
        version = stored.digest(self._digests.get(cell.workload), cell.environment)
        written = {
            p: stamp for p, how in touched.items() if how["written"] and (stamp := _stamp(p))
        }
        read = {path for path, how in touched.items() if how.get("read")}
        spared = sorted(left.files.keys() & read - written.keys()) if left else []
        if left and not spared and left.version == version:
            # It may write its cache back, or only look whether the file is there.
            spared = sorted(left.files.keys() & read)
            if len(written) < left.written:
                spared += sorted(left.files.keys() - written.keys())
        with contextlib.suppress(OSError, InputError):
            if left and spared:
                if again := {path: written[path] for path in left.files if path in written}:
                    _save(self._record(cell), replace(left, files=left.files | again))
            elif written:
                seconds = facts.get("setup", 0.0) + sum(facts["calls"])
                stopwatches = stored.restore(tuple[Stopwatch, ...], facts.get("stopwatches", ()))
                totals = {one.id: one.total for one in stopwatches}
                _save(self._record(cell), Making(version, seconds, totals, len(written), written))
        return Inherited(spared[0], left.seconds, left.stopwatches) if left and spared else None
