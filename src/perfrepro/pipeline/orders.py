"""A file for each job that holds all that its result depends on.

An order is rewritten only when it changes, which is how Snakemake knows what to run again. Cluster
nodes read their orders and never plan, so what hardware they see cannot change the work.
"""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from perfrepro import bundle, stored
from perfrepro.environments import cache
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.host import machine
from perfrepro.host.gpu import find_gpu
from perfrepro.model.case import Block, Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.measured import Measured
from perfrepro.pipeline.plan import Plan
from perfrepro.record import casefiles, layout, variables
from perfrepro.record.recorder import probe_digest

T = TypeVar("T")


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


def _code(*patterns: str) -> str:
    paths = (path for pattern in patterns for path in sorted(bundle.PACKAGE.glob(pattern)))
    return stored.digest(
        [path.read_text("utf-8") for path in paths if path.suffix not in ("", ".pyc")]
    )


def _stored(kind: type[T], path: str) -> T | None:
    with contextlib.suppress(InputError):
        return stored.load(kind, Path(path))
    return None


def _write(path: str, order: object) -> None:
    text = stored.encode(order)
    if not Path(path).exists() or Path(path).read_text() != text:
        write_whole(Path(path), text)


def _place(files: layout.JobFiles, order: BuildOrder | BlockOrder, stands: bool) -> None:
    """A record that does not stand gets a changed order, so that its job runs again."""
    previous = _stored(type(order), files.order)
    retry = previous.retry if previous else 0
    _write(files.order, replace(order, retry=retry + (not stands)))


def _order_build(spec: Spec, check_driver: bool) -> str:
    files = layout.BUILD.of(environment=f"{spec.name}.{spec.digest[:8]}")
    locks = [Path(one.lock_file) for one in (spec, spec.stand_in) if one]
    inputs = stored.digest([path.exists() and path.read_text() for path in locks])
    built = _stored(Environment, files.record)
    stands = built is not None and built.interpreter.startswith(str(cache.cache_folder()))
    _place(
        files,
        BuildOrder(spec, check_driver, inputs),
        stands=stands and built is not None and cache.is_built(built.identity),
    )
    return files.record


def write_orders(plan: Plan, elsewhere: bool) -> None:
    conditions = plan.conditions
    local_gpu = conditions.device == "cuda" and not elsewhere
    surroundings = (
        machine.describe(conditions.threads, find_gpu() if local_gpu else None),
        variables.inherited(conditions.pass_variables),
        _code("measure.py", "record/*", "judge/**/*", "host/*", "model/*", "diagnose/*"),
        probe_digest(),
    )
    builds: dict[Spec, str] = {}
    records = []
    for case in plan.cases:
        specs = plan.specs[case.name]
        for spec in set(specs.values()) - set(builds):
            builds[spec] = _order_build(spec, local_gpu)
        for block in case.blocks:
            files = layout.BLOCK.of(block=block.name)
            order = BlockOrder(
                block=block,
                conditions=conditions,
                builds={name: builds[specs[name]] for name in block.environments if name in specs},
                own=plan.own,
                inputs=stored.digest(
                    casefiles.digests(Path(block.folder), block.workloads), surroundings
                ),
            )
            measured = _stored(Measured, files.record)
            _place(files, order, stands=measured is not None and not measured.again)
            records.append(files.record)
    _write(
        layout.REPORT_ORDER,
        ReportOrder(conditions, plan.command, plan.cases, tuple(records), _code("report/**/*")),
    )
