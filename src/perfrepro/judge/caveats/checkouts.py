"""Two sides that stand for two checkouts, and load their code from one."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.model.case import Cell
from perfrepro.model.reasons.caveats import SameCodeLoaded


def _loaded(grounds: Grounds, side: int) -> dict[str, str]:
    """Modules, libraries and input files, without the lists of folders."""
    code = grounds.samples(side)[0].code or {}
    return {path: stamp for path, stamp in code.items() if not path.endswith("/")}


def _placeless(cell: Cell) -> Cell:
    variables = {name: value for name, value in cell.variables.items() if name != "PYTHONPATH"}
    cell = replace(cell, workload=os.path.basename(cell.workload), variables=variables)
    return replace(cell, variant="", environment="", directory=None, span=None)


def _differ_in_place_alone(grounds: Grounds) -> bool:
    """So that only what they find there can tell them apart. The same side twice is no fault."""
    ours, theirs = cells = grounds.claim.sides
    a, b = (grounds.environments[cell.environment] for cell in cells)
    is_alike = a == b or (not a.locked and (a.python, a.packages) == (b.python, b.packages))
    places = {
        (c.workload, c.directory, c.variables.get("PYTHONPATH"), c.environment) for c in cells
    }
    return is_alike and len(places) > 1 and _placeless(ours) == _placeless(theirs)


def _checkouts(scripts: list[str]) -> list[PurePath]:
    """The folders in which the two have the same path."""
    ours, theirs = map(PurePath, scripts)
    while ours.name == theirs.name and ours != theirs:
        ours, theirs = ours.parent, theirs.parent
    return [ours, theirs]


def _package(path: str, among: list[str]) -> str:
    """The top-level name of a loaded file or library."""
    top = PurePath(path)
    while str(top.parent / "__init__.py") in among:
        top = top.parent
    return top.name.removesuffix(".py")


def same_code(grounds: Grounds) -> Iterator[Caveat]:
    """It overturns all but a gap, which shows that something else does differ."""
    if not (grounds.claim.fast and _differ_in_place_alone(grounds)):
        return
    scripts = [cell.workload for cell in grounds.claim.sides]
    ours, theirs = (_loaded(grounds, side) for side in (0, 1))
    shared = sorted(ours.keys() & theirs.keys() - {*scripts})
    modules = [path for path in shared if path.endswith(".py") and "-packages/" not in path]
    folders = _checkouts(scripts)
    borrowed = [m for m in modules if sum(map(PurePath(m).is_relative_to, folders)) == 1]
    libraries = [path for path in shared if "-packages/" in path]
    has_own = (ours.keys() ^ theirs.keys()) - {*scripts}
    is_same = ours.get(scripts[0]) == theirs.get(scripts[1]) and not has_own
    packages = [path for path in borrowed if path.endswith("/__init__.py")]
    if found := (borrowed or modules or libraries) if is_same else packages:
        is_gap = grounds.judged.verdict != "inconclusive" and not grounds.finds_no_gap
        if not (is_gap and is_same):
            yield Caveat(SameCodeLoaded(_package(found[0], shared)), overturns=not is_gap)
