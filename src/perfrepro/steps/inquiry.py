"""What every step is given: a case, and the means to build and to measure."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from perfrepro.inputs import scripts
from perfrepro.model.case import Case, Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.reason import Reason
from perfrepro.steps.releases import Supplier
from perfrepro.steps.session import Session


class NoAnswer(Exception):
    """A step cannot answer, and would fare no better if it were taken again."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Inquiry:
    case: Case
    session: Session
    journals: Path
    environment: Callable[[str], Environment]  # one of the case's, ready to use
    supplier: Supplier
    locks: str | None = None  # the folder that keeps those of other releases
    records: tuple[Measured, ...] = ()  # of the case's blocks, if a run has measured them
    # A package's, where only those may be read that the user has agreed to.
    repository: Callable[[str], str | None] | None = None
    against: str | None = None  # a checkout, a wheel or an interpreter of the user's
    on_firsts: Callable[[Measured], None] = lambda firsts: None  # of the main claim

    @property
    def folder(self) -> Path:
        return Path(self.case.blocks[0].folder)

    def environments(self, claim: Claim) -> dict[str, Environment]:
        names = dict.fromkeys(cell.environment for cell in claim.cells)
        return {name: self.environment(name) for name in names}

    def libraries(self, cell: Cell) -> list[str]:
        """Those that a cell's file imports, itself or through the case's modules."""
        files, found = [self.folder / cell.workload], []
        for file in files:
            code = scripts.source(file)
            found += scripts.needed_packages(code, self.folder, cell.variables.get("KERAS_BACKEND"))
            for name in scripts.imported(code):
                own = [*self.folder.glob(f"{name}.py"), *self.folder.glob(f"{name}/**/*.py")]
                files += [path for path in own if path not in files]
        return list(dict.fromkeys(found))
