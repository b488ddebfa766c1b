"""What the setting `matrix` adds: a Python, a CUDA build, or other releases."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import Matrix
from perfrepro.environments.pastes import normal_name
from perfrepro.environments.requested import words
from perfrepro.environments.sources import PYTORCH_PACKAGES
from perfrepro.errors import InputError
from perfrepro.model.case import Entry
from perfrepro.model.environment import Spec
from perfrepro.model.frameworks import BY_NAME

_PYTHON = re.compile(r"(?:py|python *=* *)?3\.?(\d{1,2})(\.\d+)?", re.I)
_CUDA = re.compile(r"cu(?:da)? *=* *(\d\d)\.?(\d)", re.I)
# These are built for one release of their framework, and must move with it.
_COMPANIONS = {
    "torch": (*BY_NAME["torch"].companions, "cuda-toolkit"),
    "jax": BY_NAME["jax"].companions,
    "jaxlib": ("jax",),
}
_OF_CUDA = re.compile(r"nvidia-.*|cuda-.*|triton|jax-cuda.*")


def _name(requirement: Requirement) -> str:
    return normal_name(requirement.name).removesuffix("-cpu")


def _parsed(spec: Spec) -> dict[str, Requirement]:
    return {_name(one): one for one in map(Requirement, spec.packages)}


def _with(requirement: Requirement, rule: object, extras: set[str] | None = None) -> str:
    names = ",".join(sorted(extras or requirement.extras))
    return f"{requirement.name}{f'[{names}]' if names else ''}{rule}"


@dataclass(frozen=True)
class Addition:
    """Of `python`, `cuda` and `releases`, one is set."""

    text: str
    python: str | None = None
    cuda: str | None = None
    releases: tuple[Requirement, ...] = ()
    on_gpu: bool = False

    def _other_releases(self, spec: Spec) -> Spec:
        """Without the date, which would hide a later release and what it needs."""
        held = _parsed(spec)
        packages = {name: str(one) for name, one in held.items()}
        for new in self.releases:
            companions = (name for name in _COMPANIONS.get(_name(new), ()) if name in held)
            packages |= {name: _with(held[name], "") for name in companions}
        for new in self.releases:
            packages[_name(new)] = _with(held.get(_name(new), new), new.specifier, new.extras)
            if _name(new) == "jax" and not self.on_gpu:  # older ones have no build for this CUDA
                packages["jax"] = str(new)
        pins = "-".join(
            f"{_name(one)}-{str(one.specifier).removeprefix('==')}" for one in self.releases
        )
        name = f"{spec.name.rpartition('-')[0]}-{re.sub(r'[^a-z0-9.]+', '-', pins.lower())}"
        return replace(spec, name=name, cuda=None, packages=tuple(packages.values()), as_of=None)

    def _other_cuda(self, spec: Spec, cuda: str) -> Spec | None:
        held, major, build = _parsed(spec), cuda.partition(".")[0], f"cu{cuda.replace('.', '')}"
        packages = {name: str(one) for name, one in held.items() if not _OF_CUDA.fullmatch(name)}
        lock = find_lock(spec)
        for name in (name for name in PYTORCH_PACKAGES if name in held):
            pinned = re.fullmatch(r"==([\w.+]+)", str(held[name].specifier))
            version = pinned[1] if pinned else lock and lock.versions.get(name)
            if not version:
                raise InputError(f'matrix: "{self.text}" needs a version of {name} in {spec.name}')
            packages[name] = f"{name}=={Version(version).public}+{build}"
        if "jax" in held:
            packages["jax"] = _with(held["jax"], held["jax"].specifier, {f"cuda{major}"})
            runtime = "nvidia-cuda-runtime" + f"-cu{major}" * (int(major) < 13)
            packages |= {} if "torch" in held else {runtime: f"{runtime}=={cuda}.*"}
        if not held.keys() & {"torch", "jax"}:
            return None  # TensorFlow has one build for each release
        name = f"{spec.name.rpartition('-')[0]}-{build}"
        return replace(spec, name=name, cuda=cuda, packages=tuple(packages.values()))

    def applied(self, spec: Spec) -> Spec:
        if spec.file:
            raise InputError(
                f'matrix: "{self.text}" cannot change the file {spec.name}; add another file'
            )
        changed: Spec | None
        stand_in = None
        if self.python:
            changed = replace(spec, python=self.python)
            changed = replace(changed, name=spec.name.removesuffix(spec.point) + changed.point)
            stand_in = spec.stand_in and self.applied(spec.stand_in)
        elif self.cuda:
            changed = None if spec.cuda == self.cuda else self._other_cuda(spec, self.cuda)
        else:
            changed = self._other_releases(spec)
            stand_in = spec.stand_in and self.applied(spec.stand_in)
        if changed is None:
            return spec
        asked = (spec.name, *spec.asked[1:], "--with", self.text)
        return replace(changed, lock_file="", stand_in=stand_in, asked=asked)

    def concerns(self, spec: Spec) -> bool:
        return not _parsed(spec).keys().isdisjoint(map(_name, self.releases))


def read_addition(text: str, device: str) -> Addition | None:
    """None for the name of an environment, or a file."""
    text = text.strip()
    if python := _PYTHON.fullmatch(text):
        if int(python[1]) < 8:
            raise InputError(f'matrix: "{text}" is older than Python 3.8')
        return Addition(text, python=f"3.{python[1]}{python[2] or ''}")
    if cuda := _CUDA.fullmatch(text):
        return Addition(text, cuda=f"{cuda[1]}.{cuda[2]}")
    if not re.search(r"[=<>]", text):
        return None
    try:
        releases = tuple(map(Requirement, words(text)))
    except InvalidRequirement:
        releases = ()
    if not releases or any(r.url or r.marker or _name(r) in ("python", "cuda") for r in releases):
        raise InputError(
            f'matrix: "{text}" is not one Python (py314), one CUDA build (cu126) or releases '
            "(torch==2.9.1)"
        )
    return Addition(text, releases=releases, on_gpu=device == "cuda")


def _bases(addition: Addition, columns: Sequence[str], matrix: Matrix) -> list[str]:
    """A Python is added to each set. Builds and releases vary the last set, on all its Pythons."""
    by_set: dict[str, list[str]] = {}
    for column in columns:
        by_set.setdefault(matrix.set_of(column) or column, []).append(column)
    if addition.python:
        return [names[0] for names in by_set.values()]
    return list(by_set.values())[-1]


def added_entries(addition: Addition, entries: Sequence[Entry], matrix: Matrix) -> Iterator[Entry]:
    columns = list(dict.fromkeys(entry.column for entry in entries))
    for column in _bases(addition, columns, matrix):
        base = [entry for entry in entries if entry.column == column]
        specs = [
            matrix.specs[name]
            for name in dict.fromkeys((column, *(e.cell.environment for e in base)))
        ]
        # A release goes to the environments that have its package, or else to all.
        specs = list(filter(addition.concerns, specs)) or specs
        names = {spec.name: matrix.add(addition.applied(spec)).name for spec in specs}
        if addition.cuda and not any(_parsed(spec).keys() & {"torch", "jax"} for spec in specs):
            raise InputError(
                f'matrix: "{addition.text}" needs torch or JAX, and {column} has neither'
            )
        for entry in base:
            cell = entry.cell
            cell = replace(cell, environment=names.get(cell.environment, cell.environment))
            yield replace(entry, column=next(iter(names.values())), cell=cell)
