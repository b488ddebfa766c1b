"""What the disk says about a sample: what it loaded, touched and inherited, and if that changed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from perfrepro.engine.earlier_files import EarlierFiles, Making
from perfrepro.engine.named_paths import named_paths
from perfrepro.engine.sample_facts import Events
from perfrepro.engine.snapshots import Snapshot
from perfrepro.engine.stamps import LISTING, Stamps
from perfrepro.engine.workspace import Workspace
from perfrepro.model.case import Block, Cell
from perfrepro.model.sample import Sample
from perfrepro.stored import digest


@dataclass(frozen=True)
class Before:
    """The disk as a sample finds it."""

    folder: Snapshot
    left: Making | None


class SampleFiles:
    def __init__(self, block: Block, workspace: Workspace, shell: Mapping[str, str]) -> None:
        """`shell` holds the shell's variables that samples get."""
        self._block, self._workspace, self._shell = block, workspace, shell
        self._stamps, self._earlier = Stamps(), EarlierFiles(block, workspace.digests)

    def prepare(self, cell: Cell) -> Before:
        """Call before each sample."""
        return Before(self._workspace.prepare(cell), self._earlier.left_for(cell))

    def _named(self, cell: Cell, written: set[str]) -> str:
        """A file that it writes is no input. One digest, since a value may be a secret."""
        folder = None if self._block.folder else self._workspace.folder(cell)
        return digest(
            {
                path: self._stamps.of_data(path, most)
                for path, most in named_paths(cell, self._shell, folder).items()
                if self._workspace.shortened(path, cell) not in written
            }
        )

    def _loaded(self, events: Events, touched: dict[str, dict[str, Any]]) -> list[str]:
        """The names to stamp. A case's own files are in its key."""
        is_copy = self._workspace.is_copy
        folders = [folder for folder in events.search_path if not is_copy(folder)]
        written = {path for path, how in touched.items() if how["written"]}
        names = {*events.code, *touched} - written
        if events.had_children:
            names.update(folders)
        # What it lists among its own outputs would differ in every run.
        listed = (one for one in events.listed if not any(w.startswith(one) for w in written))
        return [
            *(name for name in names if not is_copy(name)),
            *(f"{folder}/" for folder in folders),
            *(folder + LISTING for folder in listed if not is_copy(folder)),
        ]

    def facts(self, cell: Cell, before: Before, events: Events, begun: float) -> dict[str, Any]:
        """Call after each sample, for these of its fields."""
        workspace = self._workspace
        touched = workspace.touched(cell, before.folder, events.files)
        files = [how | {"path": workspace.shortened(path, cell)} for path, how in touched.items()]
        lasting = {path: how for path, how in touched.items() if not workspace.is_copy(path)}
        inherited = self._earlier.account(cell, before.left, lasting, events.facts)
        return {
            "code": self._stamps.take(self._loaded(events, touched), begun),
            "named": self._named(cell, {file["path"] for file in files if file["written"]}),
            "files": files,
            "inherited": inherited
            and asdict(inherited) | {"path": workspace.shortened(inherited.path, cell)},
        }

    def are_unchanged(self, sample: Sample) -> bool:
        """Of a sample of one of the block's cells."""
        written = {file.path for file in sample.files if file.written}
        named = self._named(self._block.cells[sample.cell], written)
        return sample.named == named and self._stamps.hold_for(sample)
