"""An environment made of links into another, with some of its files replaced. Nothing is built."""

import csv
import functools
import os
import re
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path, PurePosixPath

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from perfrepro import stored
from perfrepro.environments.bytecode import compile_packages
from perfrepro.environments.readable import readable
from perfrepro.model.environment import Environment

# By its path below site-packages: a file's content, what a link leads to, or None to remove it.
Changes = Mapping[PurePosixPath, bytes | Path | None]
_CACHE, _READY = "__pycache__", "ready"


@dataclass(frozen=True)
class Installed:
    folder: Path
    version: str
    files: tuple[PurePosixPath, ...]
    requires: tuple[str, ...]


def is_below(path: PurePosixPath) -> bool:
    """A stranger may have written it."""
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts


def _site_folders(environment: Environment) -> list[Path]:
    if environment.locked:
        return [environment.prefix / f"lib/python{environment.minor}/site-packages"]
    return [Path(one) for one in readable(environment).listed if one.endswith("-packages")]


@functools.cache
def _installed_in(folder: Path) -> dict[str, Installed]:
    found = {}
    for one in metadata.distributions(path=[str(folder)]):
        rows = csv.reader((one.read_text("RECORD") or "").splitlines())
        files = (PurePosixPath(row[0]) for row in rows if row)
        own = tuple(file for file in files if is_below(file) and _CACHE not in file.parts)
        name = str(canonicalize_name(one.name or ""))
        found[name] = Installed(folder, one.version, own, tuple(one.requires or ()))
    return found


def installed(environment: Environment) -> dict[str, Installed]:
    folders = reversed(_site_folders(environment))
    return {name: one for folder in folders for name, one in _installed_in(folder).items()}


def _needs(one: Installed) -> set[str]:
    """Without those of its extras."""
    names = (re.match(r"[\w.-]*", text) for text in one.requires if "extra" not in text)
    return {canonicalize_name(name[0]) for name in names if name}


def asked_for(environment: Environment) -> set[str]:
    """The packages that no other one brings along."""
    every = installed(environment)
    return every.keys() - {name for one in every.values() for name in _needs(one)}


def _lay(sources: list[Path], target: Path, changes: Changes) -> None:
    """Only a folder with changes is a real one, so nothing is ever written through a link."""
    target.mkdir(parents=True)
    within: dict[str, dict[PurePosixPath, bytes | Path | None]] = {}
    for path, change in changes.items():
        within.setdefault(path.parts[0], {})[PurePosixPath(*path.parts[1:])] = change
    kept = {p.name: p for folder in sources[::-1] if folder.is_dir() for p in folder.iterdir()}
    for name in kept.keys() - within.keys() - {_CACHE}:
        (target / name).symlink_to(kept[name])
    if _CACHE in kept:
        (target / _CACHE).mkdir()
        for file in kept[_CACHE].iterdir():
            if f"{file.name.partition('.')[0]}.py" not in within:
                (target / _CACHE / file.name).symlink_to(file)
    for name, inner in within.items():
        is_replaced = PurePosixPath() in inner
        own = inner.pop(PurePosixPath(), None)
        if inner:
            _lay([] if is_replaced else [one / name for one in sources], target / name, inner)
        elif isinstance(own, bytes):
            (target / name).write_bytes(own)
        elif own:
            (target / name).symlink_to(own)


def overlay(
    base: Environment, name: str, identity: object, changes: Changes, under: Path
) -> Environment:
    """A virtual environment below `under`. `identity` stands for the changes."""
    digest = stored.digest(base.identity, identity)
    prefix, site = under.absolute() / digest, f"lib/python{base.minor}/site-packages"
    sources = {str(one) for one in changes.values() if isinstance(one, Path)}
    borrowed = (str(base.prefix), *base.borrowed, *sorted(sources))
    if not (prefix / _READY).exists():
        shutil.rmtree(prefix, ignore_errors=True)
        python = Path(os.path.realpath(base.interpreter))
        settings = f"home = {python.parent}\ninclude-system-site-packages = false\n"
        own: dict[str, bytes | Path | None] = {
            "pyvenv.cfg": settings.encode(),
            "bin/python": python,
            "lib64": None,
            _READY: None,
            f"lib/python{base.minor}": None,
        }
        own |= {f"lib/{one.name}": None for one in base.prefix.glob("lib/python*")}
        _lay([base.prefix], prefix, {PurePosixPath(path): one for path, one in own.items()})
        _lay(_site_folders(base), prefix / site, {p: c for p, c in changes.items() if is_below(p)})
        if any(isinstance(one, bytes) for one in changes.values()):
            compile_packages(prefix, (*borrowed, str(python.parent.parent)))
        (prefix / _READY).touch()
    interpreter = str(prefix / "bin/python")
    return replace(
        base, name=name, interpreter=interpreter, identity=digest, asked=(), borrowed=borrowed
    )


def roots(environment: Environment, package: str) -> list[PurePosixPath]:
    """The files and folders that are this package's alone."""
    every = installed(environment)
    if package not in every:
        return []
    tops = {file.parts[0] for file in every[package].files}
    shared = Counter(
        folder
        for one in every.values()
        for folder in {p for file in one.files if file.parts[0] in tops for p in file.parents}
    )
    own = (
        next((p for p in file.parents[-2::-1] if shared[p] == 1), file)
        for file in every[package].files
    )
    return list(dict.fromkeys(own))


def _conflicts(chosen: Mapping[str, Installed], python: str) -> set[frozenset[str]]:
    found = set()
    for name, one in chosen.items():
        for text in one.requires:
            try:
                needed = Requirement(text)
            except InvalidRequirement:
                continue
            if needed.marker is None or needed.marker.evaluate({"python_version": python}):
                other = str(canonicalize_name(needed.name))
                if other not in chosen or not needed.specifier.contains(
                    chosen[other].version, True
                ):
                    found.add(frozenset((name, other)))
    return found


def moving_with(base: Environment, donor: Environment, packages: Collection[str]) -> list[str]:
    """These, and all that their requirements, or others' of them, make move too."""
    ours, theirs, moved = installed(base), installed(donor), dict.fromkeys(packages)
    given = _conflicts(ours, base.minor) | _conflicts(theirs, base.minor)
    while True:
        chosen = {name: one for name, one in ours.items() if name not in moved}
        chosen |= {name: theirs[name] for name in moved if name in theirs}
        more = set[str]().union(*_conflicts(chosen, base.minor) - given) - moved.keys()
        if not more:
            return list(moved)
        moved |= dict.fromkeys(sorted(more))


def mixed(
    base: Environment, donor: Environment, packages: Collection[str], name: str, under: Path
) -> Environment:
    """With these packages as the donor has them, or lacks them. Both have the same Python."""
    theirs = installed(donor)
    changes: dict[PurePosixPath, Path | None] = {
        root: None for package in packages for root in roots(base, package)
    }
    for package in (one for one in packages if one in theirs):
        changes |= {root: theirs[package].folder / root for root in roots(donor, package)}
    versions = {name: one for name, one in base.packages.items() if name not in packages}
    versions |= {name: donor.packages[name] for name in packages if name in donor.packages}
    made = overlay(base, name, (donor.identity, sorted(packages)), changes, under)
    return replace(made, packages=versions, borrowed=(*made.borrowed, str(donor.prefix)))
