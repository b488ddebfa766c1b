"""A file for each job that holds all that its result depends on.

An order is rewritten only when it changes, which is how Snakemake knows what to run again. Cluster
nodes read their orders and never plan, so what hardware they see cannot change the work.
"""

from dataclasses import dataclass

from perfrepro.cases.blocks import Block, Case
from perfrepro.environments.records import Environment, Spec
from perfrepro.measure.bench import Conditions


@dataclass(frozen=True)
class BuildOrder:
    spec: Spec
    check_driver: bool
    inputs: str
    retry: int = 0


@dataclass(frozen=True)
class BlockOrder:
    block: Block
    conditions: Conditions
    builds: dict[str, str]  # each environment's record
    own: Environment | None
    inputs: str
    retry: int = 0


@dataclass(frozen=True)
class ReportOrder:
    conditions: Conditions
    command: str
    cases: tuple[Case, ...]
    records: tuple[str, ...]
    inputs: str
