"""conda-forge, through the user's mirror of it."""

import asyncio
from collections.abc import Coroutine, Iterable, Sequence
from datetime import datetime
from typing import Any, TypeVar

import rattler

from perfrepro import deadline
from perfrepro.environments import sources
from perfrepro.environments.cache import cache_folder
from perfrepro.environments.system import GLIBC_MINOR
from perfrepro.errors import BuildError
from perfrepro.model.environment import Package

T = TypeVar("T")
Record = rattler.RepoDataRecord
# Fixed in place of this machine's own, so that a lock holds on others.
SYSTEM = {"__glibc": f"2.{GLIBC_MINOR}", "__linux": "4.18", "__unix": "0"}


def awaited(work: Coroutine[Any, Any, T], failure: str) -> T:
    try:
        with deadline.timeout() as seconds:
            return asyncio.run(asyncio.wait_for(work, seconds))
    except Exception as error:  # rattler's errors share no base class
        raise BuildError(f"{failure}: {error}") from None


def _gateway() -> rattler.Gateway:
    return rattler.Gateway(cache_dir=cache_folder() / "repodata")


def solved(specs: Sequence[str], as_of: datetime | None = None) -> list[Record]:
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in SYSTEM.items()
    ]
    work = rattler.solve(
        [sources.conda_channel_url()],
        specs,
        gateway=_gateway(),
        platforms=["linux-64", "noarch"],
        virtual_packages=system,
        exclude_newer=as_of,
    )
    return list(awaited(work, "the conda layer cannot be solved"))


def records(names: Iterable[str]) -> dict[str, Record]:
    """Every build of these packages, by its file's name."""
    channels = [sources.conda_channel_url()]
    work = _gateway().query(channels, ["linux-64", "noarch"], sorted(set(names)), recursive=False)
    found = awaited(work, "conda-forge cannot be reached")
    return {record.file_name: record for subdir in found for record in subdir}


def package_of(record: Record) -> Package:
    return Package(
        name=record.name.normalized,
        version=str(record.version),
        channel=f"{sources.CONDA_CHANNEL}/{record.subdir}",
        file=record.file_name,
        sha256=(record.sha256 or b"").hex(),
        size=record.size or 0,
    )


def address(package: Package) -> str:
    subdir = package.channel.partition("/")[2]
    return package.url or f"{sources.conda_channel_url()}/{subdir}/{package.file}"
