"""Lock files: finding the one that fits a spec, and writing one."""

import json
from pathlib import Path

from perfrepro import stored
from perfrepro.environments.cache import cache_folder
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.model.environment import Lock, Package, Spec


def first_use_file(spec: Spec) -> Path:
    """Where the lock goes that a run makes for a spec with no lock beside it."""
    return cache_folder() / "locks" / f"{spec.digest}.lock.json"


def find_lock(spec: Spec) -> Lock | None:
    path = Path(spec.lock_file) if Path(spec.lock_file).is_file() else first_use_file(spec)
    if not path.exists():
        return None
    lock = stored.load(Lock, path)
    if lock.spec != spec.digest:
        raise InputError(
            f"{path}: this lock no longer fits spec.yaml beside it; renew it with "
            f"`./run nox -s lock -- {spec.name}` or `perfrepro env lock {spec.name}`"
        )
    return lock


def hashed_requirement(package: Package) -> str:
    which = f" @ {package.url}" if package.url else f"=={package.version}"
    return f"{package.name}{which} --hash=sha256:{package.sha256}"


def write_lock(path: Path, lock: Lock) -> None:
    """One package a line, so that a renewal reads well as a diff."""

    def rows(packages: tuple[Package, ...]) -> str:
        stated = ({k: v for k, v in vars(one).items() if v is not None} for one in packages)
        return ",".join(f"\n  {json.dumps(row)}" for row in stated)

    write_whole(
        path,
        f'{{"format": {stored.FORMAT}, "spec": "{lock.spec}", "platform": "{lock.platform}",\n'
        f' "conda": [{rows(lock.conda)}\n ],\n "pypi": [{rows(lock.pypi)}\n ]}}\n',
    )
