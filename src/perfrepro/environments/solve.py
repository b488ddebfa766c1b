"""Turns a spec into a lock: rattler solves the conda layer, uv the PyPI layer."""

import contextlib
import functools
import re
import sys
import urllib.request
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import tomllib

from perfrepro.environments import channel, sources
from perfrepro.environments.releases import require_dates
from perfrepro.environments.system import GLIBC_MINOR
from perfrepro.environments.wheels import best_wheel
from perfrepro.errors import BuildError
from perfrepro.model.environment import PLATFORM, Lock, Package, Spec

Entry = dict[str, Any]  # a package of a pylock.toml


@functools.cache
def solve_conda(python: str, others: tuple[str, ...]) -> tuple[Package, ...]:
    packages = map(channel.package_of, channel.solved([f"python={python}", *others]))
    return tuple(sorted(packages, key=lambda package: package.name))


def compiled(requirements: Sequence[str], python: str, options: Sequence[str]) -> list[Entry]:
    solved = sources.run_uv(
        *("pip", "compile", "-", "--format=pylock.toml"),
        f"--python={sys.executable}",
        f"--python-version={python}",
        f"--python-platform=x86_64-manylinux_2_{GLIBC_MINOR}",
        *options,
        stdin="\n".join(requirements),
    )
    return list(tomllib.loads(solved).get("packages", ()))


def _size(url: str) -> int:
    with contextlib.suppress(OSError, ValueError), urllib.request.urlopen(url, timeout=60) as got:
        return int(got.headers.get("Content-Length", 0))
    return 0


def _package(entry: Entry, spec: Spec, source: str) -> Package:
    wheels = {
        sources.file_name(one.get("url") or one["path"]): one for one in entry.get("wheels", [])
    }
    file = wheels.get(best_wheel(wheels, spec.python) or "")
    file = file or (entry.get("sdist") if spec.from_source else None)
    if file is None:
        raise BuildError(
            f"no wheel of {entry['name']} {entry['version']} fits Python {spec.python}"
        )
    # An index that serves plain HTML may state neither hash nor size.
    url, sha256 = file.get("url") or file["path"], file.get("hashes", {}).get("sha256")
    size = file.get("size") or _size(url)
    name, version = entry["name"], entry["version"]
    return Package(
        name,
        version,
        source,
        sources.file_name(url),
        sha256 or sources.hashes_of(url)[0]["sha256"],
        size,
    )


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
    channels = {name: f"pytorch/{build}" for name, build in builds.items()}
    entries = compiled(spec.packages, spec.python, options)
    return tuple(_package(one, spec, channels.get(one["name"], "pypi")) for one in entries)


def _cudnns(pypi: Sequence[Package]) -> list[str]:
    return [found[1] for p in pypi if (found := re.fullmatch(r"nvidia-cudnn-cu(\d+)", p.name))]


def with_one_cuda(spec: Spec, pypi: tuple[Package, ...]) -> tuple[Spec, tuple[Package, ...]]:
    """JAX follows the CUDA of the other packages, since two cuDNNs overwrite each other's files."""
    found = _cudnns(pypi)
    if len(found) < 2:
        return spec, pypi
    for major in found:
        packages = (re.sub(r"^jax\[cuda\d+\]", f"jax[cuda{major}]", p) for p in spec.packages)
        kept = (p for p in packages if int(major) >= 13 or not p.startswith("cuda-toolkit"))
        other = replace(spec, packages=tuple(kept))
        with contextlib.suppress(BuildError):
            pypi = solve_pypi(other) if other != spec else ()
            if _cudnns(pypi) == [major] and any(p.name == f"jax-cuda{major}-plugin" for p in pypi):
                return other, pypi
    raise BuildError(
        f"these packages need cuDNN for CUDA {' and '.join(found)}, which cannot share an "
        "environment; give each framework its own"
    )


def solve(spec: Spec) -> Lock:
    pypi = solve_pypi(spec)
    if not spec.lock_file:  # one that a user wrote is taken at its word
        pypi = with_one_cuda(spec, pypi)[1]
    return Lock(spec.digest, PLATFORM, solve_conda(spec.python, spec.conda), pypi)
