"""Causes of lost time, as `diagnose` names them."""

from dataclasses import dataclass

NO_FRAMEWORK = "all causes: it uses none of torch, JAX and TensorFlow"


@dataclass(frozen=True)
class Finding:
    """`share` is of the time outside imports. `ratio` is the time with the cause over without."""

    cause: str
    share: float
    file: str | None
    line: int | None
    evidence: str
    remedy: str
    confirmed: bool = False
    ratio: float | None = None


@dataclass(frozen=True)
class Diagnosis:
    findings: tuple[Finding, ...] = ()  # largest first
    not_observed: tuple[str, ...] = ()  # causes that could not be looked for, each with its reason
    seconds: float = 0.0  # under observation, outside imports
    failure: str | None = None
    busiest: str | None = None  # the line with the most time that no known cause explains


@dataclass(frozen=True)
class Operator:
    """Its own seconds on each side."""

    name: str
    slow: float
    fast: float
