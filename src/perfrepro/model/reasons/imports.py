"""What the imports, which times leave out, would do to a verdict."""

from dataclasses import dataclass

from perfrepro.model.names import SideName
from perfrepro.model.reason import Reason


@dataclass(frozen=True)
class WithImports(Reason):
    """Counting them gives another verdict, since `side` has the longer ones."""

    side: SideName
    longer: float  # seconds
    shorter: float
    ratio: float  # of the slow side's time to the fast side's, imports included
