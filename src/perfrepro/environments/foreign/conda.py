"""Reads a `conda-lock.yml` or an `environment.yml`."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from packaging.utils import canonicalize_name
from pydantic import BaseModel, Field

from perfrepro.environments.foreign import requirements
from perfrepro.environments.foreign.pylock import Misfit, chosen
from perfrepro.environments.foreign.wanted import LIMIT_MB, Pinned, Wanted
from perfrepro.environments.releases import PYTHONS
from perfrepro.errors import InputError
from perfrepro.inputs.document import Document
from perfrepro.inputs.schema import check, choice
from perfrepro.inputs.text import read_text
from perfrepro.model.environment import PLATFORM

_FIRST_KEY = re.compile(r"(?im)^(version|metadata|package|name|channels|dependencies|platforms):")
_SELECTOR = re.compile(
    r"(?m)^.*#\s*\[(win\w*|osx\w*|arm64|aarch64|ppc64le|not (linux|unix)\w*)\]\s*$"
)


class _Hashes(BaseModel):
    md5: Annotated[str, Field(pattern=r"^([0-9a-fA-F]{32})?$")] = ""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{0,64}$")] = ""


class _Entry(BaseModel):
    name: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    version: str
    manager: Annotated[str, choice("conda", "pip")]
    platform: str
    url: Annotated[str, Field(pattern=r"^\S+$")]
    hash: _Hashes
    category: str = "main"


class _LockFile(BaseModel):
    version: Literal["1"] = "1"
    package: list[_Entry]


class _EnvironmentFile(BaseModel):
    channels: list[str] = Field(default_factory=list)
    platforms: list[str] = Field(default_factory=list)
    dependencies: Annotated[
        list[str | dict[Literal["pip"], list[str] | Literal[""]]], Field(min_length=1)
    ]


def _load(text: str, path: Path) -> Document:
    """By libyaml, since a lock for several platforms is too long for `read_yaml`."""
    first = _FIRST_KEY.search(text)
    start = first.start() if first else 0
    text = "\n" * text.count("\n", 0, start) + re.sub(r"(?m)^```.*", "", text[start:])
    text = _SELECTOR.sub(
        "", re.sub(r"(?m)^[ \t]+", lambda m: m[0].expandtabs(4), text.replace("\xa0", " "))
    )
    text = re.sub(r"(?m)^[ -]*[A-Za-z_]+:(?=\s)", lambda key: key[0].lower(), text)
    try:
        data: Any = yaml.load(text, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", error)
        raise InputError(
            f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}"
        ) from None
    return Document(str(path), data)


def _pinned(entry: _Entry, path: Path) -> Pinned:
    name = entry.name.lower() if entry.manager == "conda" else canonicalize_name(entry.name)
    url, hashes = os.path.expandvars(entry.url).partition("#")[0], entry.hash
    if not re.match(r"(https?|file)://", url, re.I):
        raise InputError(f"{path}: {name} comes from a repository or a folder, not from a file")
    if len(hashes.sha256) != 64 and (hashes.sha256 or not hashes.md5):
        raise InputError(f"{path}: the hash of {name} is missing or cut short")
    others = {"md5": hashes.md5.lower()} if hashes.md5 else {}
    return Pinned(name, entry.version, url, hashes.sha256.lower() or None, others)


def _from_lock(file: _LockFile, path: Path) -> Wanted:
    # `conda-lock install` takes these two categories unless told otherwise.
    here = [
        one for one in file.package if one.platform == PLATFORM and one.category in ("main", "dev")
    ]
    if not here:
        platforms = ", ".join(sorted({one.platform for one in file.package})) or "no platform"
        raise InputError(
            f"{path}: is locked for {platforms}, and this platform is {PLATFORM}; lock it again "
            f"with `conda-lock -p {PLATFORM}`, or take its versions with `perfrepro env read`"
        )
    conda, pypi = (
        tuple(
            dict.fromkeys(
                _pinned(one, path)
                for one in here
                if one.manager == manager and not one.name.startswith("__")
            )
        )
        for manager in ("conda", "pip")
    )
    python = next((one.version for one in conda if one.name == "python"), "")
    if not re.match(r"3\.([89]|\d\d)\.", python):
        raise InputError(f"{path}: holds no Python 3.8 or newer for {PLATFORM}")
    for one in conda:
        if one.url.split("/")[-2] not in (PLATFORM, "noarch"):
            raise InputError(
                f"{path}: does not fit this platform: {one.file} is not for {PLATFORM}"
            )
    try:
        pypi = tuple(chosen(one.name, [one], python) for one in pypi)
    except Misfit as misfit:
        raise InputError(f"{path}: does not fit this platform: {misfit}") from None
    return Wanted(pythons=(python,), conda_files=conda, pypi_files=pypi)


def _from_environment(file: _EnvironmentFile, path: Path) -> Wanted:
    if file.platforms and PLATFORM not in file.platforms:
        raise InputError(
            f"{path}: is for {', '.join(file.platforms)}, and this platform is {PLATFORM}"
        )
    specs = [one for one in file.dependencies if isinstance(one, str) and one]
    lines = [line for one in file.dependencies if isinstance(one, dict) for line in one["pip"]]
    wanted = requirements.from_lines(((str(path), line) for line in lines), path.parent)
    named = [
        found
        for one in specs
        if (found := re.match(r"(?i)(?:\S+::)?python\b(?![-_.])(?:[ =]+(3\.\d+))?", one))
    ]
    if not named:
        specs.append(f"python={PYTHONS[0]}" if lines else "python")
    return replace(
        wanted,
        pythons=tuple(found[1] for found in named if found[1]),
        conda_specs=tuple(specs),
        channels=tuple(one for one in file.channels if one != "nodefaults") or ("conda-forge",),
    )


def read_conda(path: Path) -> Wanted:
    document = _load(read_text(path, LIMIT_MB), path)
    keys = document.data if isinstance(document.data, dict) else {}
    if "package" in keys:
        return _from_lock(check(_LockFile, document), path)
    if "dependencies" in keys:
        return _from_environment(check(_EnvironmentFile, document), path)
    raise InputError(
        f'{path}: has neither "package", as a conda-lock.yml does, nor "dependencies", as an '
        "environment.yml does"
    )
