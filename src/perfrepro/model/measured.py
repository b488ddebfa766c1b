"""What came of measuring a block."""

from dataclasses import dataclass, field

from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.finding import Diagnosis, Operator
from perfrepro.model.judgement import Judgement
from perfrepro.model.machine import Machine
from perfrepro.model.profile import Account
from perfrepro.model.sample import Sample
from perfrepro.model.timing import Calls, Timing


@dataclass(frozen=True)
class Measured:
    """A block's record: all that its part of the report is made from."""

    judgements: dict[str, Judgement]  # by the claim's name
    samples: tuple[Sample, ...]
    machine: Machine
    variables: dict[str, str]
    environments: dict[str, Environment]
    used: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each claim's rounds
    trouble: bool = False
    again: bool = False
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict)  # by cell
    operators: tuple[Operator, ...] = ()
    account: Account | None = None  # of its first claim, if that is a slowdown
    # Where the block is about stopwatches: its claims as they were fixed, and for each script's
    # cell the names of all its stopwatches, with their seconds in the first process.
    claims: tuple[Claim, ...] = ()
    stopwatches: dict[str, dict[str, float]] = field(default_factory=dict)
    calls: dict[str, dict[str, Calls]] = field(default_factory=dict)  # as `stopwatches`
    timings: tuple[Timing, ...] = ()
