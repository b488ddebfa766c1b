"""From a spec to an environment: its lock, made on first use, and its build."""

from dataclasses import dataclass

from perfrepro.environments import cache, sources
from perfrepro.environments.foreign.resolve import resolve
from perfrepro.environments.install import Say, install
from perfrepro.environments.locks import find_lock, first_use_file, write_lock
from perfrepro.environments.solve import solve
from perfrepro.environments.system import require_system
from perfrepro.errors import BuildError
from perfrepro.model.environment import Environment, GpuCheck, Lock, Spec


@dataclass(frozen=True)
class Locked:
    spec: Spec  # the one that was asked for, or its stand-in
    lock: Lock
    stand_in: str | None = None


def _lock_for(spec: Spec, say: Say) -> Lock:
    lock = find_lock(spec)
    if lock is None:
        lock = resolve(spec, say) if spec.file else solve(spec)
        write_lock(first_use_file(spec), lock)
        if spec.lock_file:
            say(f"locked on first use; `perfrepro env lock {spec.name}` keeps it beside its spec")
    return lock


def locked(spec: Spec, say: Say) -> Locked:
    try:
        return Locked(spec, _lock_for(spec, say))
    except sources.Unreachable as error:
        if spec.stand_in is None:
            raise
        remark = f"{spec.stand_in.name} stood in, because {error}"
        say(remark)
        return Locked(spec.stand_in, _lock_for(spec.stand_in, say), remark)


def build(spec: Spec, say: Say, check: GpuCheck | None = None) -> Environment:
    """The environment for a spec, or its stand-in. A failure is a part of the answer."""
    try:
        require_system()
        found = locked(spec, say)
        lock, cuda = found.lock, found.spec.cuda or found.lock.cuda
        if check:
            check(cuda, lock.versions)
        try:
            prefix = install(lock, say)
        finally:
            if spec.file and not cache.is_built(lock.digest):
                first_use_file(spec).unlink(missing_ok=True)
    except (BuildError, OSError) as error:
        say(f"failed: {error}")
        return Environment(spec.name, failure=str(error))
    return Environment(
        name=spec.name,
        interpreter=str(prefix / "bin/python"),
        identity=lock.digest,
        python=lock.python,
        cuda=cuda,
        packages=lock.versions,
        stand_in=found.stand_in,
        asked=found.spec.asked,
    )
