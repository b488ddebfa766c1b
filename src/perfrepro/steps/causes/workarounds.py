"""Chooses from the table of workarounds those that fit a script, and that its releases offer."""

import ctypes.util
import mmap
import os
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from perfrepro import stored
from perfrepro.model.case import Cell
from perfrepro.model.sample import Sample
from perfrepro.model.workaround import ChangeKind

TABLE = Path(__file__).with_name("workarounds.yaml")
_LISTS = {"XLA_FLAGS": " ", "TF_XLA_FLAGS": " ", "LD_PRELOAD": ":", "PYTORCH_CUDA_ALLOC_CONF": ","}
# The reader keeps a cache where no other user can write. A sample's TMPDIR is its own.
_READERS_CACHE, _OUR_CACHE = 'os.path.expanduser("~/.cache")', 'os.environ["TMPDIR"]'


@dataclass(frozen=True)
class Row:
    package: tuple[str, ...] = ()  # the script loads one of these
    device: str | None = None
    compiles: bool = False
    causes: tuple[str, ...] = ()  # one of these was found
    offered: dict[str, str] = field(default_factory=dict)  # files of the package, and a word there
    variables: dict[str, str] = field(default_factory=dict)
    xla: str | None = None
    library: str | None = None
    code: str | None = None
    primed: bool = False
    before: str | None = None  # the first release of the package in which it does nothing
    only_for: str | None = None


@dataclass(frozen=True)
class Change:
    line: str  # to paste
    cell: Cell
    kind: ChangeKind
    only_for: str | None = None


def rows() -> list[Row]:
    return [stored.restore(Row, row) for row in yaml.safe_load(TABLE.read_bytes())]


def _holds(file: Path, word: str) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.find(word.encode()) >= 0


def _numbers(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))


def _is_offered(row: Row, folder: Path) -> bool:
    """XLA aborts at a flag that it does not know, and the others would be ignored."""
    installed = (one.stem.partition("-")[2] for one in folder.parent.glob(f"{folder.name}-*-info"))
    if row.before and any(_numbers(version) >= _numbers(row.before) for version in installed):
        return False
    wanted = {"**/*.so": row.xla[2:].partition("=")[0]} if row.xla else row.offered
    return all(
        any(_holds(file, word) for file in folder.glob(files)) for files, word in wanted.items()
    )


def _change(row: Row, cell: Cell) -> Change | None:
    """None where it would change nothing, or its library is missing."""
    added, before = dict(row.variables), {**os.environ, **cell.variables}
    if row.xla:
        added["XLA_FLAGS"] = row.xla
    if row.library:
        added["LD_PRELOAD"] = ctypes.util.find_library(row.library) or ""
    variables, words = {}, []
    for name, text in added.items():
        own = before.get(name, "")
        if not text or text in (own, *own.split(_LISTS.get(name, "\0"))):
            return None
        is_added = own and name in _LISTS
        variables[name] = f"{own}{_LISTS[name]}{text}" if is_added else text
        # The line gets posted, and the user's own part must not.
        shown = f'"${name}{_LISTS[name]}{text}"' if is_added else shlex.quote(text)
        words.append(f"{name}={shown}")
    kind = ChangeKind.VARIABLES
    if row.code:
        kind = ChangeKind.COMPILE_CACHE if row.primed else ChangeKind.FIRST_LINE
    prelude = row.code and row.code.replace(_READERS_CACHE, _OUR_CACHE)
    changed = replace(cell, variables=cell.variables | variables, prelude=prelude)
    changed = replace(changed, primed=row.primed or cell.primed)
    return Change(row.code or " ".join(words), changed, kind, row.only_for)


def changes(
    cell: Cell, sample: Sample, causes: Collection[str], readable: Path
) -> Iterator[Change]:
    """`sample` shows what the cell loads. Those for a cause that was found come first.

    The sample names the folders of its packages itself, so only those under `readable` count.
    """
    folders = (Path(name) for name in sample.code or () if os.path.isdir(name))
    loaded = {one.name: one for one in folders if one.resolve().is_relative_to(readable.resolve())}
    device = "cuda" if sample.used_gpu else "cpu"
    for row in sorted(rows(), key=lambda row: not row.causes):
        package = next((loaded[name] for name in row.package if name in loaded), None)
        fits = (
            row.device in (None, device)
            and (sample.counters.get("compiles") or not row.compiles)
            and (not row.causes or not set(row.causes).isdisjoint(causes))
            and (not row.package or (package and _is_offered(row, package)))
        )
        if fits and (change := _change(row, cell)):
            yield change
