"""The compile caches of a block's samples.

A cache never moves, because compilers write its path into its entries.
"""

import itertools
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from perfrepro.model.case import Cell


def _entries(folder: Path) -> int:
    return sum(len(files) for _, _, files in os.walk(folder))


class Caches:
    def __init__(self, scratch: Path, shared: bool) -> None:
        self._scratch, self._shared = scratch, shared
        self._numbers = itertools.count()
        self._warm: dict[tuple[str, str], Path] = {}

    def _owner(self, cell: Cell) -> tuple[str, str]:
        return cell.environment, "" if self._shared and not cell.primed else cell.label

    def empty(self) -> Path:
        folder = self._scratch / str(next(self._numbers))
        folder.mkdir()
        return folder

    def has_warm(self, cell: Cell) -> bool:
        return self._owner(cell) in self._warm

    def is_shared(self, cell: Cell, among: Sequence[Cell]) -> bool:
        return sum(self._owner(other) == self._owner(cell) for other in among) > 1

    def warm(self, cell: Cell) -> Path:
        """Empty the first time."""
        if not self.has_warm(cell):
            self._warm[self._owner(cell)] = self.empty()
        return self._warm[self._owner(cell)]

    def hand_on(self, cell: Cell, used: Path) -> None:
        """What a cold sample compiled serves warm ones, if they have no fuller cache."""
        kept = self._warm.setdefault(self._owner(cell), used)
        if kept != used:
            self._warm[self._owner(cell)], spare = sorted((kept, used), key=_entries, reverse=True)
            shutil.rmtree(spare, ignore_errors=True)
