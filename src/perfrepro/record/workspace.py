"""Where a block's samples run, and which file each one starts."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perfrepro.host.privacy import scrub
from perfrepro.inputs import scripts
from perfrepro.model.case import Block, Cell
from perfrepro.record import casefiles
from perfrepro.record.child import PROBE
from perfrepro.stored import digest


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Call with the node's turn held: then other folders like it are left from killed runs."""
    prefix = f"perfrepro-{os.getuid()}-{digest(os.uname().nodename)[:6]}-"
    for stale in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
        shutil.rmtree(stale, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class Workspace:
    """Each cell of a case has its own copy of the folder. Loose scripts run in place."""

    def __init__(self, block: Block, scratch: Path) -> None:
        self._scratch = scratch
        self._case = scratch / "case" if block.folder else None
        if self._case and block.folder:
            casefiles.stage(Path(block.folder), self._case)
            self.digests = casefiles.digests(self._case, block.workloads)
        else:
            self.digests = {name: casefiles.script_digest(Path(name)) for name in block.workloads}

    def folder(self, cell: Cell) -> Path:
        """Apart from other cells', so that none reads the data that another has written."""
        if not self._case:
            return Path.cwd()
        own = self._scratch / f"case-{digest(cell.name)[:12]}"
        if not own.exists():
            shutil.copytree(self._case, own, symlinks=True)
        return own

    def file(self, cell: Cell) -> Path:
        """A notebook, or a script in an encoding that Python refuses, runs from a plain copy."""
        path = self.folder(cell) / cell.workload
        if path.suffix.lower() != ".ipynb" and scripts.parse(path.read_bytes()):
            return path
        copy = self._scratch / digest(str(path))[:8] / f"{path.stem}.py"
        copy.parent.mkdir(exist_ok=True)
        copy.write_text(scripts.source(path), encoding="utf-8")
        for neighbour in path.parent.iterdir():
            if not os.path.lexists(copy.with_name(neighbour.name)):
                copy.with_name(neighbour.name).symlink_to(neighbour)
        return copy

    def postable(self, text: str, cell: Cell) -> str:
        ours = rf'(?m)^  File "{re.escape(str(PROBE))}.*\n(?:    .*\n)*'
        text = re.sub(ours, "", text)
        for folder in (self.file(cell).parent, self.folder(cell)):
            if len(folder.parts) > 1:
                text = text.replace(f"{folder}/", "")
        return scrub(text)
