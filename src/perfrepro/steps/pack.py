"""A folder that is carried to a host with only its own Python, and the file that comes back.

This module and all that it imports need nothing but the standard library and what it carries.
"""

import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import landlockpy
import pynvml
import seccompy

from perfrepro import bundle, output_lock, stored
from perfrepro.engine import casefiles, layout
from perfrepro.errors import InputError
from perfrepro.model.case import Block, Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.measured import Measured
from perfrepro.owned import OwnedFolder

RESULTS = "results/pack.results.json"
_PACK = "pack.json"
_START = '''"""Measures the packed cases with this Python. Run it again to go on after a cut."""

import os
import sys

if sys.version_info < (3, 10):
    sys.exit("measuring needs Python 3.10 or newer")
here = os.path.dirname(os.path.abspath(__file__))
sys.path.insert(0, os.path.join(here, "code"))

from perfrepro.cli.packed import main

sys.exit(main(here, sys.argv[1:]))
'''


@dataclass(frozen=True)
class Pack:
    conditions: Conditions
    command: str
    cases: tuple[Case, ...]  # with their folders relative to the pack's
    others: tuple["Pack", ...] = ()  # the same at the other scales
    identity: str = ""  # of its cases and their files, which its results carry too

    def at(self, scale: str | None) -> "Pack":
        every = {one.conditions.scale: one for one in (self, *self.others)}
        if scale and scale not in every:
            raise InputError(f"this pack has no scale {scale}, only {', '.join(every)}")
        return every.get(scale or "", self)

    @property
    def blocks(self) -> list[Block]:
        return [block for case in self.cases for block in case.blocks]


def _carried(pack: Pack) -> Pack:
    cases = tuple(
        replace(case, blocks=tuple(replace(b, folder=f"cases/{case.slug}") for b in case.blocks))
        for case in pack.cases
    )
    firsts = (case.blocks[0] for case in pack.cases if case.blocks)
    files = [casefiles.digests(Path(block.folder), block.workloads) for block in firsts]
    identity = stored.digest(cases, files, pack.conditions)
    return replace(pack, cases=cases, others=tuple(map(_carried, pack.others)), identity=identity)


def write_pack(folder: Path, pack: Pack) -> None:
    """Keeps the results of an earlier pack in this folder."""
    if folder.exists() and not output_lock.is_empty(folder) and not (folder / _PACK).exists():
        raise InputError(f"{folder}: holds other files; name a new folder")
    ours = OwnedFolder(folder)
    with tempfile.TemporaryDirectory() as made:
        unneeded = shutil.ignore_patterns("__pycache__", "bundled", "*.md")
        shutil.copytree(bundle.PACKAGE, Path(made, "code/perfrepro"), ignore=unneeded)
        shutil.copy(pynvml.__file__, Path(made, "code"))
        for library in (landlockpy, seccompy):
            copy = Path(made, "code", library.__name__)
            shutil.copytree(library.__path__[0], copy, ignore=unneeded)
        Path(made, "cases").mkdir()
        for case in (case for case in pack.cases if case.blocks):
            casefiles.copy_case(Path(case.blocks[0].folder), Path(made, "cases", case.slug))
        ours.write(_PACK, stored.encode(_carried(pack)) + "\n")
        for name in ("code", "cases"):
            ours.replace_folder(name, Path(made, name))
    ours.write("measure.py", _START)
    for record in folder.glob(layout.record_of("*/*")):
        record.unlink()  # it is made again from the journal


def read_pack(folder: Path) -> Pack:
    if not (folder / _PACK).exists():
        raise InputError(f"{folder}: is not a folder that `perfrepro pack` made")
    return stored.load(Pack, folder / _PACK)


@dataclass(frozen=True)
class Results:
    """All that must come back from the host."""

    pack: str  # its digest
    scale: str
    records: dict[str, Measured] = field(default_factory=dict)  # by block
    self_test: tuple[str, ...] = ()


def read_results(folder: Path, file: Path | None) -> tuple[Pack, Results]:
    """With the pack at their scale. One of release 3aa1e40 has a file for each block."""
    pack = read_pack(folder)
    if not (file or (folder / RESULTS).exists()):
        files = {block.name: folder / layout.record_of(block.name) for block in pack.blocks}
        records = {name: stored.load(Measured, one) for name, one in files.items() if one.exists()}
        return pack, Results("", pack.conditions.scale, records)
    file = file or folder / RESULTS
    results = stored.load(Results, file)
    pack = pack.at(results.scale)
    if results.pack != pack.identity:
        raise InputError(
            f"{file}: holds the results of another pack than {folder}, or of earlier cases"
        )
    return pack, results
