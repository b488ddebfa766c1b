"""Installs exactly a lock into the cache."""

import asyncio
import shutil
from collections.abc import Callable
from pathlib import Path

import rattler

from perfrepro.environments import cache, sources
from perfrepro.environments.locks import find_lock, first_use_file, write_lock
from perfrepro.environments.solve import solve
from perfrepro.environments.system import require_system
from perfrepro.errors import BuildError
from perfrepro.files import locked
from perfrepro.model.environment import Environment, GpuCheck, Lock, Package, Spec

Say = Callable[[str], None]


def _conda_record(package: Package, channel: str) -> rattler.RepoDataRecord:
    subdir = package.channel.partition("/")[2]
    build = package.file.removesuffix(".conda").removesuffix(".tar.bz2").rpartition("-")[2]
    record = rattler.PackageRecord(
        name=package.name,
        version=package.version,
        build=rattler.BuildString(build),
        build_number=0,
        subdir=subdir,
        sha256=bytes.fromhex(package.sha256),
        size=package.size,
    )
    return rattler.RepoDataRecord(
        record, package.file, f"{channel}/{subdir}/{package.file}", channel
    )


def _install_conda(packages: tuple[Package, ...], prefix: Path) -> None:
    channel = sources.conda_channel_url()
    try:
        asyncio.run(
            rattler.install(
                [_conda_record(package, channel) for package in packages],
                prefix,
                cache_dir=cache.cache_folder() / "conda",
                show_progress=False,
            )
        )
    except Exception as error:  # rattler's errors share no base class
        raise BuildError(f"the conda layer cannot be installed: {error}") from None


def _install_pypi(packages: tuple[Package, ...], prefix: Path, building: int) -> None:
    pages = [
        f"--find-links={sources.pytorch_page(package.name, package.channel.partition('/')[2])}"
        for package in packages
        if package.channel != "pypi"
    ]
    built = [f"--no-binary={p.name}" for p in packages if not p.file.endswith(".whl")]
    sources.run_uv(
        *("pip", "install", "--requirements=-", "--require-hashes", "--no-deps"),
        *(built or ["--only-binary=:all:"]),
        *("--compile-bytecode", f"--python={prefix}/bin/python", *pages),
        stdin="\n".join(f"{p.name}=={p.version} --hash=sha256:{p.sha256}" for p in packages),
        keep=(building,),
    )


def install(lock: Lock, say: Say) -> Path:
    """The lock's prefix, built now unless the cache has it."""
    prefix = cache.prefix(lock.digest)
    with (
        cache.in_use(lock.digest),
        locked(
            cache.cache_folder() / cache.DOWNLOADS_LOCK, shared=True, waiting="waiting for a prune"
        ),
        locked(prefix.with_suffix(".build"), waiting="another run is building this") as building,
    ):
        if cache.is_built(lock.digest):
            return prefix
        shutil.rmtree(prefix, ignore_errors=True)
        download = cache.download_size([lock])
        say(cache.require_room(download) if download else "building from cached downloads")
        try:
            _install_conda(lock.conda, prefix)
            if lock.pypi:
                _install_pypi(lock.pypi, prefix, building)
            cache.note_downloaded(lock)
            write_lock(prefix / cache.MARKER, lock)
        finally:
            if not cache.is_built(lock.digest):
                shutil.rmtree(prefix, ignore_errors=True)
        say("built")
    return prefix


def _lock_for(spec: Spec, say: Say) -> Lock:
    lock = find_lock(spec)
    if lock is None:
        lock = solve(spec)
        write_lock(first_use_file(spec), lock)
        say(f"locked on first use; `perfrepro env lock {spec.name}` keeps a lock beside its spec")
    return lock


def build(spec: Spec, say: Say, check: GpuCheck | None = None) -> Environment:
    """The environment for a spec, or its stand-in. `check` may refuse a CUDA version."""
    built, stand_in = spec, None
    try:
        require_system()
        try:
            lock = _lock_for(spec, say)
        except sources.Unreachable as error:
            if spec.stand_in is None:
                raise
            built = spec.stand_in
            stand_in = f"{built.name} stood in, because {error}"
            say(stand_in)
            lock = _lock_for(built, say)
        if check:
            check(built.cuda, lock.versions)
        prefix = install(lock, say)
    except (BuildError, OSError) as error:
        say(f"failed: {error}")
        return Environment(spec.name, failure=str(error))
    return Environment(
        name=spec.name,
        interpreter=str(prefix / "bin/python"),
        identity=lock.digest,
        python=next(package.version for package in lock.conda if package.name == "python"),
        cuda=built.cuda,
        packages=lock.versions,
        stand_in=stand_in,
    )
