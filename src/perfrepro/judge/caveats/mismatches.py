"""Sides that are not what the claim takes them for."""

import os
from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.model.names import process_name
from perfrepro.model.reasons.caveats import DataOutOfReach, LockedPackageHidden, VariableHeldBack


def shadowed_packages(grounds: Grounds) -> Iterator[Caveat]:
    """A package on PYTHONPATH, or beside the script, wins against the one that was locked."""
    for side, cell in enumerate(grounds.claim.sides):
        environment = grounds.environments[cell.environment]
        prefix = os.path.dirname(os.path.dirname(environment.interpreter))
        for path in (grounds.samples(side)[0].code or ()) if environment.locked else ():
            name = os.path.basename(path.removesuffix("/__init__.py")).removesuffix(".py")
            beside = f"{os.path.dirname(path)}/__init__.py" in (grounds.samples(side)[0].code or ())
            inner = beside and not path.endswith("/__init__.py")
            is_main = os.path.basename(path) == os.path.basename(cell.workload)
            if (
                name in environment.packages
                and not (inner or is_main)
                and os.path.basename(prefix) not in path
            ):
                yield Caveat(LockedPackageHidden(grounds.name(side), name), overturns=True)


def withheld_variables(grounds: Grounds) -> Iterator[Caveat]:
    for side in range(len(grounds.claim.sides)):
        for name, is_sure in grounds.samples(side)[0].withheld.items():
            yield Caveat(VariableHeldBack(grounds.name(side), name), overturns=not is_sure)


def data_out_of_reach(grounds: Grounds) -> Iterator[Caveat]:
    for side in range(len(grounds.claim.sides)):
        missed = (one for sample in grounds.samples(side) for one in sample.missed)
        if found := next((one for one in missed if one.own and not one.written), None):
            name = process_name(grounds.claim, side)
            yield Caveat(DataOutOfReach(name, found.path, found.is_there), overturns=True)
