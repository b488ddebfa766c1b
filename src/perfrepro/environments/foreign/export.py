"""A lock as a `conda-lock.yml` and a hashed `requirements.txt`, with the user's addresses."""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import yaml

from perfrepro.environments import channel, index, sources
from perfrepro.environments.locks import hashed_requirement
from perfrepro.errors import BuildError
from perfrepro.model.environment import Lock, Package

_AT_ONCE = 8


def _public(text: str) -> str:
    """These files get shared, so a mirror's password or token stays out."""
    return re.sub(r"(?<=://)[^/\s]+@|/t/[\w-]+(?=/)", "", text)


def _entry(package: Package, manager: str, url: str, lock: Lock) -> dict[str, Any]:
    return {
        "name": package.name,
        "version": package.version,
        "manager": manager,
        "platform": lock.platform,
        "dependencies": {},
        "url": _public(url),
        "hash": {"sha256": package.sha256},
        "category": "main",
        "optional": False,
    }


def _with_pip(lock: Lock) -> list[Package]:
    """`conda-lock install` runs the environment's own pip."""
    if not lock.pypi or any(package.name == "pip" for package in lock.conda):
        return list(lock.conda)
    minor = ".".join(lock.python.split(".")[:2])
    found = map(channel.package_of, channel.solved([f"python={minor}", "pip"]))
    return [*lock.conda, *(package for package in found if package.name == "pip")]


def _conda_entries(lock: Lock) -> list[dict[str, Any]]:
    packages = _with_pip(lock)
    names = {package.name for package in packages}
    known, entries = channel.records(names), []
    for package in packages:
        entry = _entry(package, "conda", channel.address(package), lock)
        record = known.get(package.file)
        if record and record.md5 and channel.package_of(record).sha256 == package.sha256:
            needs = (need.partition(" ") for need in record.depends)
            entry["dependencies"] = {name: rule for name, _, rule in needs if name in names}
            md5 = record.md5.hex()
        else:  # conda-forge's list drops a withdrawn build, and keeps its file
            md5 = sources.hashes_of(channel.address(package), "md5")[0]["md5"]
        entries.append(entry | {"hash": {"md5": md5, **entry["hash"]}})
    return entries


def _address(package: Package) -> str:
    if package.url:
        return package.url
    if (file := index.listed(package)) is None:
        raise BuildError(f"the package index no longer lists {package.file}")
    return file.url


def conda_lock(lock: Lock, name: str) -> str:
    conda = _conda_entries(lock)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        addresses = pool.map(_address, lock.pypi)
    pip = [_entry(one, "pip", url, lock) for one, url in zip(lock.pypi, addresses, strict=True)]
    channels = dict.fromkeys(entry["url"].rsplit("/", 2)[0] for entry in conda)
    metadata = {
        "content_hash": {lock.platform: hashlib.sha256(lock.digest.encode()).hexdigest()},
        "channels": [{"url": url, "used_env_vars": []} for url in channels],
        "platforms": [lock.platform],
        "sources": [],
        "custom_metadata": {"perfrepro": name},
    }
    data = {"version": 1, "metadata": metadata, "package": [*conda, *pip]}
    header = "# Build it with: conda-lock install --prefix ./env conda-lock.yml\n"
    return header + yaml.safe_dump(data, sort_keys=False, width=1000)


def requirements(lock: Lock) -> str:
    lines = [
        f"# For Python {lock.python} on Linux x86-64.",
        "# Install it with: pip install --no-deps -r requirements.txt",
    ]
    if left_out := sorted(lock.versions.keys() - {package.name for package in lock.pypi}):
        lines.append(
            f"# These come from conda, and are in conda-lock.yml alone: {' '.join(left_out)}"
        )
    lines += [f"--find-links {page}" for page in filter(None, map(index.own_page, lock.pypi))]
    return _public("\n".join([*lines, *map(hashed_requirement, lock.pypi), ""]))
