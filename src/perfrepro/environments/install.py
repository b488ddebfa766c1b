"""Installs exactly a lock into the cache."""

import shutil
from collections.abc import Callable
from pathlib import Path

import rattler

from perfrepro.environments import cache, channel, index, sources
from perfrepro.environments.bytecode import compile_packages
from perfrepro.environments.locks import hashed_requirement, write_lock
from perfrepro.environments.room import room_for
from perfrepro.files import locked
from perfrepro.model.environment import Lock, Package
from perfrepro.model.progress import ONGOING

Say = Callable[[str], None]


def _conda_record(package: Package) -> rattler.RepoDataRecord:
    record = rattler.PackageRecord(
        name=package.name,
        version=package.version,
        build=rattler.BuildString(package.build),
        build_number=0,
        subdir=package.channel.partition("/")[2],
        sha256=bytes.fromhex(package.sha256),
        size=package.size or None,
    )
    url = channel.address(package)
    return rattler.RepoDataRecord(record, package.file, url, url.rsplit("/", 2)[0])


def _install_conda(packages: tuple[Package, ...], prefix: Path) -> None:
    async def work() -> None:
        records, downloads = list(map(_conda_record, packages)), cache.cache_folder() / "conda"
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False)

    channel.awaited(work(), "the conda layer cannot be installed")


def _install_pypi(packages: tuple[Package, ...], prefix: Path, building: int) -> None:
    pages = [f"--find-links={page}" for page in filter(None, map(index.own_page, packages))]
    built = [f"--no-binary={p.name}" for p in packages if not p.file.endswith(".whl")]
    sources.run_uv(
        *("pip", "install", "--requirements=-", "--require-hashes", "--no-deps"),
        *(built or ["--only-binary=:all:"]),
        *(f"--python={prefix}/bin/python", *pages),
        stdin="\n".join(map(hashed_requirement, packages)),
        keep=(building,),
    )
    compile_packages(prefix)


def install(lock: Lock, say: Say) -> Path:
    """The lock's prefix, built now unless the cache has it."""
    prefix = cache.prefix(lock.digest)
    with (
        cache.in_use(lock.digest),
        room_for(lock),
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
            layers = 1 + bool(lock.pypi)
            say(f"layer 1 of {layers}: {len(lock.conda)} conda packages{ONGOING}")
            _install_conda(lock.conda, prefix)
            if lock.pypi:
                size = cache.gigabytes(sum(package.size for package in lock.pypi))
                say(f"layer 2 of 2: {size} from PyPI{ONGOING}")
                _install_pypi(lock.pypi, prefix, building)
            cache.note_downloaded(lock)
            write_lock(prefix / cache.MARKER, lock)
        finally:
            if not cache.is_built(lock.digest):
                shutil.rmtree(prefix, ignore_errors=True)
        say("built")
    return prefix
