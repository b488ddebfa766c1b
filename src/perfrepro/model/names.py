"""What a reason calls the side that it is about. `report/wording/names.py` has the words."""

from dataclasses import dataclass
from enum import Enum

from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment

SIDES = ("slow", "fast")


class Named(str, Enum):
    SIDE = "side"  # of a comparison of two
    VARIANT = "variant"
    STOPWATCH = "stopwatch"
    SCRIPT = "script"  # the one that holds all sides, and so needs no label


@dataclass(frozen=True)
class SideName:
    kind: Named
    label: str = ""


THE_SCRIPT = SideName(Named.SCRIPT)


@dataclass(frozen=True)
class Contender:
    """A side of `compare`, without folders and secrets. `report/contenders.py` names it."""

    code: str  # a command line, or a statement
    environment: Environment
    asked: str = ""  # how the user named that
    revision: str | None = None
    device: str | None = None
    is_statement: bool = False


def cell_name(cell: Cell) -> SideName:
    return SideName(Named.SIDE if cell.variant in SIDES else Named.VARIANT, cell.label)


def side_name(claim: Claim, side: int) -> SideName:
    """By its stopwatch, where that is what tells the sides apart."""
    cell = claim.sides[side]
    if cell.stopwatch and len({one.stopwatch for one in claim.sides}) > 1:
        return SideName(Named.STOPWATCH, cell.stopwatch)
    return cell_name(cell)


def process_name(claim: Claim, side: int) -> SideName:
    """For what is true of a side's whole process, which stopwatches may share."""
    cell = claim.sides[side]
    if cell.watch and len({one.name for one in claim.sides}) == 1:
        return THE_SCRIPT
    return cell_name(cell)
