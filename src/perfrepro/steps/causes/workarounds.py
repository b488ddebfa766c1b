"""Chooses from the table of workarounds those that fit a script, and that its releases offer."""

import ctypes.util
import mmap
import os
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


@dataclass(frozen=True)
class Change:
    line: str  # to paste
    cell: Cell
    kind: ChangeKind


def rows() -> list[Row]:
    return [stored.restore(Row, row) for row in yaml.safe_load(TABLE.read_bytes())]


def _holds(file: Path, word: str) -> bool:
    if not file.stat().st_size:
        return False
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as content:
        return content.find(word.encode()) >= 0


def _is_offered(row: Row, folder: Path) -> bool:
    """XLA aborts at a flag that it does not know, and the others would be ignored."""
    wanted = {"**/*.so": row.xla[2:].partition("=")[0]} if row.xla else row.offered
    return all(
        any(_holds(file, word) for file in folder.glob(files)) for files, word in wanted.items()
    )


def _change(row: Row, cell: Cell) -> Change | None:
    """None where it would change nothing, or its library is missing."""
    variables, before = dict(row.variables), {**os.environ, **cell.variables}
    if row.xla:
        variables["XLA_FLAGS"] = f"{before.get('XLA_FLAGS', '')} {row.xla}".strip()
    if row.library:
        variables["LD_PRELOAD"] = ctypes.util.find_library(row.library) or ""
    if not all(variables.values()) or (variables and variables.items() <= before.items()):
        return None
    line = row.code or " ".join(f"{name}={shlex.quote(text)}" for name, text in variables.items())
    if row.xla and before.get("XLA_FLAGS"):  # the line gets posted, and the user's flags must not
        line = f'XLA_FLAGS="$XLA_FLAGS {row.xla}"'
    kind = ChangeKind.VARIABLES
    if row.code:
        kind = ChangeKind.COMPILE_CACHE if row.primed else ChangeKind.FIRST_LINE
    changed = replace(cell, variables=cell.variables | variables, prelude=row.code)
    return Change(line, replace(changed, primed=row.primed or cell.primed), kind)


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
