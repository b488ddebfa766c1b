"""Turns an environment file into a lock. What the file has locked already is not solved."""

import contextlib
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from perfrepro.environments import channel, index, sources
from perfrepro.environments.foreign import condalock, pylock
from perfrepro.environments.foreign.read import read_file
from perfrepro.environments.foreign.wanted import Pinned, Wanted
from perfrepro.environments.install import Say
from perfrepro.environments.solve import Entry, compiled, solve_conda
from perfrepro.errors import BuildError
from perfrepro.model.environment import PLATFORM, Lock, Package, Spec

_AT_ONCE = 8


def _wrong_hash(file: str) -> BuildError:
    return BuildError(f"the hash of {file} is wrong: the lock's is not the file's; lock it again")


def _from_its_address(one: Pinned, source: str) -> Package:
    sha256, size = one.sha256, 0
    if sha256 is None:
        found, size = sources.hashes_of(one.url, *one.others)
        if not one.others.items() <= found.items():
            raise _wrong_hash(one.file)
        sha256 = found["sha256"]
    return Package(one.name, one.version, source, one.file, sha256, size, one.url)


def _conda_packages(files: Sequence[Pinned]) -> tuple[Package, ...]:
    """The user's own conda-forge serves where it has the very file: the lock's may be private."""
    known, found = channel.records(one.name for one in files), []
    for one in files:
        name, subdir = one.url.split("/")[-3:-1]
        record = known.get(one.file)
        stated = (
            ((one.sha256, record.sha256), (one.others.get("md5"), record.md5)) if record else ()
        )
        agree = [ours == theirs.hex() for ours, theirs in stated if ours and theirs]
        if record and agree and all(agree):
            found.append(channel.package_of(record))
        elif agree and name == sources.CONDA_CHANNEL:
            raise _wrong_hash(one.file)
        else:
            found.append(_from_its_address(one, f"{name}/{subdir}"))
    return tuple(found)


def _pypi_package(one: Pinned) -> Package:
    """Likewise the user's own index."""
    package = _from_its_address(one, "url")
    with contextlib.suppress(sources.Unreachable):
        file = index.listed(package)
        if file and file.sha256 == package.sha256:
            return replace(package, channel="pypi", size=file.size, url=None)
        if file and file.sha256 and file.url == one.url:
            raise _wrong_hash(one.file)
    return package


def _entries(wanted: Wanted, python: str, **lists: Sequence[str]) -> list[Entry]:
    """`lists` are uv's options that take a file of requirements."""
    options = [f"{name}={sources.mirrored(address)}" for name, address in wanted.index_options]
    options += ["--index-strategy=unsafe-best-match"] * bool(options)  # as pip has it
    options.append("--no-deps" if wanted.hashes else "--only-binary=:all:")
    for name, build in filter(None, map(sources.pytorch_build, wanted.requirements)):
        if not wanted.index_options:
            sources.require_reachable(sources.pytorch_page(name, build))
            options.append(f"--find-links={sources.pytorch_page(name, build)}")
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in lists.items():
            Path(folder, name).write_text("\n".join(lines))
            options.append(f"--{name}={Path(folder, name).as_uri()}")
        return compiled(wanted.requirements, python, options)


def _beside_conda(wanted: Wanted, python: str, held: dict[str, str]) -> list[Entry]:
    """As pip would do it: what conda has installed stays, unless a requirement needs another."""
    if wanted.hashes or not held:
        return _entries(wanted, python, constraints=wanted.constraints)
    named = {canonicalize_name(Requirement(text).name) for text in wanted.requirements}
    kept = {
        canonicalize_name(name): v
        for name, v in held.items()
        if canonicalize_name(name) not in named
    }
    try:
        pins = [f"{name}=={version}" for name, version in kept.items()]
        entries = _entries(wanted, python, constraints=[*wanted.constraints, *pins])
    except BuildError:
        entries = _entries(wanted, python, constraints=wanted.constraints)
        kept = {
            one["name"]: one["version"]
            for one in entries
            if kept.get(one["name"]) == one["version"]
        }
    pins = [f"{one['name']}=={one['version']}" for one in entries if "version" in one]
    return _entries(wanted, python, constraints=pins, excludes=list(kept))


def _file_of(entry: Entry, python: str, hashes: Sequence[str]) -> Pinned:
    files = list(pylock.files_of(entry, Path("/")))
    if hashes and all(one.sha256 for one in files):
        files = [one for one in files if one.sha256 in hashes]
        if not files:
            raise BuildError(
                f"no file of {entry['name']} {entry.get('version', '')} for Python {python} on "
                "Linux x86-64 has one of its hashes: they are wrong, or for another platform"
            )
    try:
        file = pylock.chosen(entry["name"], files, python)
    except pylock.Misfit as misfit:
        raise BuildError(f"it does not fit this platform: {misfit}") from None
    if hashes and not file.sha256:
        file = replace(file, sha256=sources.hashes_of(file.url)[0]["sha256"])
        if file.sha256 not in hashes:
            raise _wrong_hash(file.file)
    return file


def _pypi_files(
    wanted: Wanted, pythons: Sequence[str], held: dict[str, str]
) -> tuple[str, Sequence[Pinned]]:
    """With the first Python that they can be had for."""
    if not wanted.requirements:
        return pythons[0], wanted.pypi_files
    failures = []
    for python in pythons:
        try:
            entries = _beside_conda(wanted, python, held)
            return python, [_file_of(entry, python, wanted.hashes) for entry in entries]
        except sources.Unreachable:
            raise
        except BuildError as error:
            failures.append(error)
    raise failures[0]


def resolve(spec: Spec, say: Say) -> Lock:
    wanted = read_file(Path(str(spec.file)))
    files = condalock.solve_layer(wanted, say) if wanted.conda_specs else wanted.conda_files
    layer = Lock(spec.digest, PLATFORM, _conda_packages(files) if files else (), ())
    pythons = sorted(wanted.pythons, key=lambda one: one != spec.python)
    python, pinned = _pypi_files(wanted, [layer.python] if files else pythons, layer.versions)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        pypi = tuple(pool.map(_pypi_package, pinned))
    compiler = ("cxx-compiler",) * any(package.name == "torch" for package in pypi)
    return replace(layer, conda=layer.conda or solve_conda(python, compiler), pypi=pypi)
