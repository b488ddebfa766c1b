"""The functions that the Snakefiles name."""

import math
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from perfrepro import stored
from perfrepro.environments import cache
from perfrepro.environments.locks import find_lock
from perfrepro.errors import BuildError, InputError
from perfrepro.files import acquire
from perfrepro.host.gpu import find_gpu
from perfrepro.model.environment import Lock, Spec
from perfrepro.owned import claim_folder
from perfrepro.pipeline.config import read_config
from perfrepro.pipeline.orders import BlockOrder, ReportOrder, make_way_for_report, write_orders
from perfrepro.pipeline.plan import make_plan
from perfrepro.record import layout

_SPARE_MINUTES = 15


@contextmanager
def _without_traceback() -> Iterator[None]:
    """Snakemake would print one, and make every exit status 1."""
    try:
        yield
    except (InputError, BuildError, OSError) as error:
        print(f"perfrepro: {error}", file=sys.stderr, flush=True)
        os._exit(2 if isinstance(error, InputError) else 1)


class Steps:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        """Plans the run, in the process that the user started and in no other."""
        self.specs: list[Spec] = []
        if not workflow.is_main_process:
            return
        # Snakemake limits the number of jobs only where they run on other machines.
        cluster = workflow.resource_settings.nodes is not None
        with _without_traceback():
            if cluster and " " in sys.executable:
                raise InputError(
                    f"{sys.executable}: Snakemake cannot start cluster jobs from a path with a "
                    "space; install perfrepro under one without"
                )
            plan = make_plan(read_config(config), elsewhere=cluster)
            claim_folder(Path(layout.RESULTS))
            acquire(Path(layout.FOLDER_LOCK), waiting="waiting for another run in this folder")
            write_orders(plan, elsewhere=cluster)
        self.specs = [spec for specs in plan.specs.values() for spec in specs.values()]
        self.gpu = find_gpu() if plan.conditions.device == "cuda" and not cluster else None

    def _locks(self) -> Iterator[Lock]:
        for spec in self.specs:
            for candidate in filter(None, (spec, spec.stand_in)):
                if lock := find_lock(candidate):
                    if self.gpu is None or not self.gpu.objection(candidate.cuda, lock.versions):
                        yield lock
                    break

    def announce(self) -> None:
        """Says what must be downloaded, and keeps all that the run needs from being pruned."""
        with _without_traceback():
            make_way_for_report()
            locks = list(self._locks())
            for lock in locks:
                cache.hold(lock.digest)
            if download := cache.download_size(locks):
                print(f"perfrepro: {cache.require_room(download)}", file=sys.stderr)


def _order(wildcards: Any) -> BlockOrder:
    return stored.load(BlockOrder, Path(layout.BLOCK.of(block=wildcards.block).order))


def environments(wildcards: Any) -> list[str]:
    return list(_order(wildcards).builds.values())


def gpus(wildcards: Any) -> int:
    return int(_order(wildcards).conditions.device == "cuda")


def minutes(wildcards: Any, attempt: int) -> int:
    """The first look may overrun the budget, so each new attempt gets longer."""
    return (math.ceil(_order(wildcards).block.budget / 60) * 2 + _SPARE_MINUTES) * attempt


def blocks(wildcards: Any) -> list[str]:
    return list(stored.load(ReportOrder, Path(layout.REPORT_ORDER)).records)


def start(job: str, inputs: Any, outputs: Any, logs: Any) -> None:
    """In a process of its own, which Ctrl-C can stop and which dies with this one."""
    command = [sys.executable, "-P", "-m", "perfrepro.pipeline.jobs", job, str(os.getpid())]
    status = subprocess.run([*command, inputs.order, outputs.record, logs[0]]).returncode
    if status in (128 + signal.SIGINT, -signal.SIGINT):
        raise KeyboardInterrupt
    if status:
        raise WorkflowError(f"the step `{job}` did not succeed; the reason is above")
