"""What each job's result depends on, and whether the one on disk still stands."""

import contextlib
import functools
from pathlib import Path
from typing import TypeVar

from perfrepro import bundle, stored
from perfrepro.engine import casefiles
from perfrepro.engine.host import machine
from perfrepro.engine.host.gpu import find_gpu
from perfrepro.engine.recorder import probe_digest
from perfrepro.engine.stamps import Stamps
from perfrepro.engine.variables import Variables
from perfrepro.environments import cache
from perfrepro.environments.locks import find_lock
from perfrepro.errors import InputError
from perfrepro.model.case import Block
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.measured import Measured
from perfrepro.workflow.plan import Plan

T = TypeVar("T")


@functools.cache
def code_digest(*patterns: str) -> str:
    paths = (path for pattern in patterns for path in sorted(bundle.PACKAGE.glob(pattern)))
    return stored.digest(
        [path.read_text("utf-8") for path in paths if path.suffix not in ("", ".pyc", ".md")]
    )


def record_at(kind: type[T], path: str) -> T | None:
    with contextlib.suppress(InputError):
        return stored.load(kind, Path(path))
    return None


class Work:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._stamps = plan, Stamps()
        conditions = plan.conditions
        self.gpu = find_gpu() if conditions.device == "cuda" and not plan.elsewhere else None
        self._surroundings = (
            conditions,
            plan.own,
            machine.describe(conditions.threads, self.gpu),
            Variables(conditions, whole_shell=False).identity(locked=plan.own is None),
            code_digest("engine/**/*", "judge/**/*", "model/**/*", "steps/**/*"),
            probe_digest(),
        )

    def of_build(self, spec: Spec) -> str:
        """Without a lock that the build itself makes, or it would outdate its own result."""
        kept = [one for one in (spec, spec.stand_in) if one and Path(one.lock_file).is_file()]
        return stored.digest(spec, list(map(find_lock, kept)), self.gpu and self.gpu.driver)

    def of_block(self, block: Block) -> str:
        files = casefiles.digests(Path(block.folder), block.workloads)
        return stored.digest(block, files, self._surroundings)

    def build_stands(self, record: str) -> bool:
        """It succeeded, and the cache still has it."""
        built = record_at(Environment, record)
        if built is None or not built.interpreter.startswith(str(cache.cache_folder())):
            return False
        return cache.is_built(built.identity)

    def block_stands(self, record: str) -> bool:
        """Nothing failed, and no module or input outside the case has changed."""
        measured = record_at(Measured, record)
        if measured is None or measured.again:
            return False
        return all(map(self._stamps.hold_for, measured.samples))
