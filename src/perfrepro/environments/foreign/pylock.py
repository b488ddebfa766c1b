"""Reads a `pylock.toml`, as PEP 751 defines it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomllib
from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from perfrepro.environments.foreign.wanted import LIMIT_MB, Pinned, Wanted
from perfrepro.environments.releases import PYTHONS
from perfrepro.environments.solve import Entry
from perfrepro.environments.system import GLIBC_MINOR, glibc_minor
from perfrepro.environments.wheels import best_wheel
from perfrepro.errors import InputError
from perfrepro.inputs.text import read_text

_HASHES = hashlib.algorithms_guaranteed - {"shake_128", "shake_256"}


class Misfit(Exception):
    """A lock has nothing for this Python on this platform."""


def _holds(marker: str, python: str, groups: Sequence[str]) -> bool:
    minor = ".".join(python.split(".")[:2])
    values: dict[str, Any] = {
        "python_version": minor,
        **dict.fromkeys(("python_full_version", "implementation_version"), f"{minor}.99"),
        "extras": frozenset(),
        "dependency_groups": frozenset(groups),
    }
    return Marker(marker).evaluate(values, "lock_file")


def files_of(entry: Entry, folder: Path) -> Iterator[Pinned]:
    """Its wheels, and then its source."""
    for file in filter(None, (*entry.get("wheels", ()), entry.get("archive"), entry.get("sdist"))):
        url = file.get("url") or (folder / file["path"]).resolve().as_uri()
        stated = {kind.lower(): text.lower() for kind, text in file.get("hashes", {}).items()}
        known = {kind: text for kind, text in stated.items() if kind in _HASHES}
        name = canonicalize_name(entry["name"], validate=True)
        if stated and not known:
            raise Misfit(f"{name} has only hashes that cannot be checked: {', '.join(stated)}")
        yield Pinned(name, entry.get("version", ""), url, known.pop("sha256", None), known)


def chosen(name: str, files: Sequence[Pinned], python: str) -> Pinned:
    """A source serves only a package that has no wheels at all."""
    by_name = {one.file: one for one in files}
    if best := best_wheel(by_name, python, max(glibc_minor(), GLIBC_MINOR)):
        return by_name[best]
    if not files:
        raise Misfit(f"{name} comes from a repository or a folder, not from a file with a hash")
    if any(file.endswith(".whl") for file in by_name):
        raise Misfit(
            f"no wheel of {name} fits Python {python} on Linux x86-64, only {files[0].file}"
        )
    return files[0]


def _for_python(data: dict[str, Any], python: str, folder: Path) -> Wanted:
    groups = data.get("default-groups", ())
    if not any(
        _holds(one, python, groups) for one in data.get("environments") or ["os_name != ''"]
    ):
        raise Misfit(f"it is locked only for {' or '.join(data['environments'])}")
    files = [
        chosen(entry["name"], list(files_of(entry, folder)), python)
        for entry in data.get("packages", ())
        if "marker" not in entry or _holds(entry["marker"], python, groups)
    ]
    return Wanted(pythons=(python,), pypi_files=tuple(files))


def _pythons(requirement: str) -> list[str]:
    """Tools write the Python that they locked for as the least, so that one comes first."""
    allowed = SpecifierSet(requirement)
    named = re.findall(r"(?:>=|==|~=)\s*(3\.\d+)", requirement)
    exact = re.findall(r"==\s*(3\.\d+\.\d+)", requirement)
    fitting = [python for python in PYTHONS if f"{python}.99" in allowed]
    return exact or sorted(fitting, key=lambda python: python not in named)


def read_pylock(path: Path) -> Wanted:
    text = re.sub(r"(?m)^```.*", "", read_text(path, LIMIT_MB).replace("\xa0", " "))
    text = re.sub(r"\A[^=\[]*\n", lambda title: "\n" * title[0].count("\n"), text)
    misfits = []
    try:
        data = tomllib.loads(text)
        if not str(data.get("lock-version")).startswith("1."):
            raise InputError(
                f"{path}: is no pylock.toml of lock-version 1; `uv export -o pylock.toml` makes one"
            )
        for python in _pythons(data.get("requires-python", "")):
            try:
                return _for_python(data, python, path.parent)
            except Misfit as misfit:
                misfits.append(str(misfit))
    except KeyError as error:
        raise InputError(f"{path}: a package or one of its files lacks {error}") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: is not a valid pylock.toml: {error}") from None
    why = misfits[0] if misfits else f"it needs Python {data['requires-python']}"
    raise InputError(f"{path}: does not fit this platform: {why}")
