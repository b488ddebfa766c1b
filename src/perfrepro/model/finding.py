"""Causes of lost time, as `diagnose` names them."""

from dataclasses import dataclass

from perfrepro.model.reason import Reason
from perfrepro.model.reasons.diagnosis import NoFramework

NO_FRAMEWORK = NoFramework()


@dataclass(frozen=True)
class Finding:
    """`share` is of the time outside imports. `ratio` is the time with the cause over without."""

    cause: str
    share: float
    file: str | None
    line: int | None
    evidence: Reason
    remedy: Reason
    confirmed: bool = False
    ratio: float | None = None


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...] = ()  # largest first
    not_observed: tuple[Reason, ...] = ()  # why certain causes could not be looked for
    seconds: float = 0.0  # under observation, outside imports
    failure: Reason | None = None
    busiest: str | None = None  # the line with the most time that no known cause explains


@dataclass(frozen=True)
class Operator:
    """Its own seconds on each side."""

    name: str
    slow: float
    fast: float
    on_gpu: bool = False  # they are the GPU's seconds, which hold most of the gap
