"""A file for each job that holds all that its result depends on.

An order is rewritten only when it changes, which is how Snakemake knows what to run again. Cluster
nodes read their orders and never plan, so what hardware they see cannot change the work.
"""

import contextlib
import os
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
from perfrepro.owned import OwnedFolder, claim_folder, keep_aside
from perfrepro.pipeline.plan import Plan
from perfrepro.record import casefiles, layout
from perfrepro.record.recorder import probe_digest
from perfrepro.record.stamps import Stamps
from perfrepro.record.variables import Variables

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
    retry: int = 0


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


def _keep_foreign(order: str, *others: str) -> None:
    """Snakemake wipes a job's files. They are ours if the job had an order, or else the user's."""
    claim_folder(Path(order).parent)
    with contextlib.suppress(OSError):
        if Path(order).read_bytes().startswith(b'{"format": '):
            return
    for path in filter(os.path.lexists, (order, *others)):
        keep_aside(Path(path))


def _place(path: str, order: BuildOrder | BlockOrder | ReportOrder, stands: bool) -> None:
    """A result that does not stand gets a changed order, so that its job runs again."""
    previous = _stored(type(order), path)
    retry = previous.retry if previous else 0
    _write(path, replace(order, retry=retry + (not stands)))


def make_way_for_report() -> None:
    """Call before Snakemake starts the last two rules, whose outputs it deletes."""
    claim_folder(Path(layout.REPORT))
    for path in layout.REPORT_OUTPUTS:
        OwnedFolder(Path(layout.REPORT)).make_way(Path(path).name)
    passed = Path(layout.PASSED)
    if os.path.lexists(passed) and not (passed.is_file() and passed.stat().st_size == 0):
        keep_aside(passed)


def _order_build(spec: Spec, check_driver: bool) -> str:
    files = layout.BUILD.of(environment=f"{spec.name}.{spec.digest[:8]}")
    locks = [Path(one.lock_file) for one in (spec, spec.stand_in) if one]
    inputs = stored.digest([path.exists() and path.read_text() for path in locks])
    built = _stored(Environment, files.record)
    stands = built is not None and built.interpreter.startswith(str(cache.cache_folder()))
    _keep_foreign(files.order, files.record, files.log)
    _place(
        files.order,
        BuildOrder(spec, check_driver, inputs),
        stands=stands and built is not None and cache.is_built(built.identity),
    )
    return files.record


def write_orders(plan: Plan, elsewhere: bool) -> None:
    conditions = plan.conditions
    local_gpu = conditions.device == "cuda" and not elsewhere
    surroundings = (
        machine.describe(conditions.threads, find_gpu() if local_gpu else None),
        Variables(conditions, whole_shell=False).identity(locked=plan.own is None),
        _code("measure.py", "record/*", "judge/**/*", "host/*", "model/*", "diagnose/*"),
        probe_digest(),
    )
    builds: dict[Spec, str] = {}
    records, stamps = [], Stamps()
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
            _keep_foreign(files.order, files.record, files.log)
            stands = measured and not measured.again and all(map(stamps.hold_for, measured.samples))
            _place(files.order, order, bool(stands))
            records.append(files.record)
    _keep_foreign(layout.REPORT_ORDER, layout.REPORT_LOG, layout.CHECK_LOG, layout.PLOT_COPIES)
    report = OwnedFolder(Path(layout.REPORT))
    _place(
        layout.REPORT_ORDER,
        ReportOrder(conditions, plan.command, plan.cases, tuple(records), _code("report/**/*")),
        report.is_whole and all(report.is_ours(Path(path).name) for path in layout.REPORT_OUTPUTS),
    )
