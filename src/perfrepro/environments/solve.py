"""Turns a spec into a lock: rattler solves the conda layer, uv the PyPI layer."""

import asyncio
import functools
import hashlib
import sys
import urllib.parse
import urllib.request
from typing import Any

import rattler
import tomllib
from packaging.utils import parse_wheel_filename

from perfrepro.environments import sources
from perfrepro.environments.cache import cache_folder
from perfrepro.environments.releases import require_dates
from perfrepro.environments.system import GLIBC_MINOR
from perfrepro.environments.wheels import fitting_tags
from perfrepro.errors import BuildError
from perfrepro.model.environment import PLATFORM, Lock, Package, Spec


@functools.cache
def solve_conda(python: str, others: tuple[str, ...]) -> tuple[Package, ...]:
    # Fixed in place of this machine's own, so that the lock holds on others.
    system = [
        rattler.GenericVirtualPackage(
            rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
        )
        for name, version in (
            ("__glibc", f"2.{GLIBC_MINOR}"),
            ("__linux", "4.18"),
            ("__unix", "0"),
        )
    ]
    try:
        records = asyncio.run(
            rattler.solve(
                [sources.conda_channel_url()],
                [f"python={python}", *others],
                gateway=rattler.Gateway(cache_dir=cache_folder() / "repodata"),
                platforms=["linux-64", "noarch"],
                virtual_packages=system,
            )
        )
    except Exception as error:  # rattler's errors share no base class
        raise BuildError(f"the conda layer cannot be solved: {error}") from None
    packages = (
        Package(
            name=record.name.normalized,
            version=str(record.version),
            channel=f"{sources.CONDA_CHANNEL}/{record.subdir}",
            file=record.file_name,
            sha256=(record.sha256 or b"").hex(),
            size=record.size or 0,
        )
        for record in records
    )
    return tuple(sorted(packages, key=lambda package: package.name))


def _file_name(wheel: dict[str, Any]) -> str:
    path = urllib.parse.urlsplit(wheel.get("url") or wheel["path"]).path
    return urllib.parse.unquote(path.rpartition("/")[2])


def _best_file(entry: dict[str, Any], spec: Spec) -> dict[str, Any]:
    """The file that an installer on the oldest supported system would pick."""
    wheels: list[dict[str, Any]] = entry.get("wheels", [])
    for tag in fitting_tags(spec.python):
        for wheel in wheels:
            if tag in parse_wheel_filename(_file_name(wheel))[3]:
                return wheel
    if spec.from_source and "sdist" in entry:
        return dict(entry["sdist"])
    raise BuildError(f"no wheel of {entry['name']} {entry['version']} fits Python {spec.python}")


def _hash_and_size(wheel: dict[str, Any]) -> tuple[str, int]:
    """An index that serves plain HTML may state neither."""
    sha256, size = wheel.get("hashes", {}).get("sha256"), wheel.get("size")
    if sha256 and size:
        return sha256, size
    try:
        with urllib.request.urlopen(wheel["url"], timeout=60) as response:
            size = int(response.headers.get("Content-Length", 0))
            return sha256 or hashlib.file_digest(response, "sha256").hexdigest(), size
    except OSError as error:
        if sha256:
            return sha256, 0
        raise BuildError(f"{_file_name(wheel)} cannot be fetched for its hash: {error}") from None


def solve_pypi(spec: Spec) -> tuple[Package, ...]:
    if not spec.packages:
        return ()
    if spec.as_of:
        require_dates(spec.packages, spec.as_of)
    builds = dict(filter(None, map(sources.pytorch_build, spec.packages)))
    options = [f"--exclude-newer={spec.as_of}T23:59:59Z"] if spec.as_of else []
    options += [f"--exclude-newer-package={name}=false" for name in spec.undated]
    if not spec.from_source:
        options.append("--only-binary=:all:")
    for name, build in builds.items():
        page = sources.pytorch_page(name, build)
        sources.require_reachable(page)
        # That index dates no file, and the pin is exact anyway.
        options += [f"--find-links={page}", f"--exclude-newer-package={name}=false"]
    solved = sources.run_uv(
        *("pip", "compile", "-", "--format=pylock.toml"),
        f"--python={sys.executable}",
        f"--python-version={spec.python}",
        f"--python-platform=x86_64-manylinux_2_{GLIBC_MINOR}",
        *options,
        stdin="\n".join(spec.packages),
    )
    packages = []
    for entry in tomllib.loads(solved)["packages"]:
        name, wheel = entry["name"], _best_file(entry, spec)
        channel = f"pytorch/{builds[name]}" if name in builds else "pypi"
        packages.append(
            Package(name, entry["version"], channel, _file_name(wheel), *_hash_and_size(wheel))
        )
    return tuple(packages)


def solve(spec: Spec) -> Lock:
    pypi = solve_pypi(spec)
    return Lock(spec.digest, PLATFORM, solve_conda(spec.python, spec.conda), pypi)
