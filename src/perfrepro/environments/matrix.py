"""Reads `envs/<set>/spec.yaml` and expands its axes, Python x CUDA, into named specs."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Annotated

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import AfterValidator, BeforeValidator, Field

from perfrepro import bundle
from perfrepro.cases.expand import DEFAULT_SET, Target
from perfrepro.errors import InputError, nearest
from perfrepro.inputs.document import Document, read_yaml
from perfrepro.inputs.schema import Format, Name, Section, Text, Texts, check, listed
from perfrepro.model.environment import Spec, is_file_name


def _requirement(text: str) -> str:
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise ValueError(f'"{text}" is not a requirement, such as torch==2.9.1') from None
    if requirement.url:
        raise ValueError(f'"{requirement.name}" names an address; give a version instead')
    return str(requirement)


def _python(text: str) -> str:
    if not re.fullmatch(r"3\.\d+(\.\d+)?", text):
        raise ValueError(f'"{text}" is not a Python version, such as 3.12')
    return text


def _cuda(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d|cpu", text.lower()):
        raise ValueError(f'"{text}" is neither a CUDA version, such as 13.0, nor "cpu"')
    return text.lower()


def _date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError(f'"{text}" is not a date written as YYYY-MM-DD') from None


Requirements = Annotated[
    list[Annotated[Text, AfterValidator(_requirement)]],
    BeforeValidator(lambda value: listed(value or [])),
]


class SpecFile(Section):
    format: Format
    python: Annotated[
        list[Annotated[Text, AfterValidator(_python)]], BeforeValidator(listed), Field(min_length=1)
    ]
    cuda: Annotated[
        dict[Annotated[str, AfterValidator(_cuda)], Requirements], Field(min_length=1)
    ] = {"cpu": []}  # noqa: RUF012
    packages: Requirements = Field(default_factory=list)
    conda: Texts = Field(default_factory=lambda: ["cxx-compiler"])
    as_of: Annotated[Text, AfterValidator(_date)] | None = None
    stand_in: Text | None = None
    undated: Annotated[list[Name], BeforeValidator(listed)] = Field(default_factory=list)
    from_source: bool = False


def _expand(folder: Path, file: SpecFile) -> list[Spec]:
    prefix = "" if folder.name == DEFAULT_SET else f"{folder.name}-"
    specs = [
        Spec(
            name="",
            python=python,
            cuda=None if cuda == "cpu" else cuda,
            conda=tuple(file.conda),
            packages=(*file.packages, *extra),
            as_of=file.as_of,
            lock_file="",
            undated=tuple(file.undated),
            from_source=file.from_source,
        )
        for python in file.python
        for cuda, extra in file.cuda.items()
    ]
    return [
        replace(
            s,
            name=prefix + s.point,
            lock_file=str(folder.absolute() / f"{s.point}.lock.json"),
            asked=(prefix + s.point,),
        )
        for s in specs
    ]


def _for_device(specs: list[Spec], device: str) -> list[Spec]:
    """A CUDA build also runs on a CPU, so it serves where a set has no build for the CPU."""
    fitting = [spec for spec in specs if (spec.cuda is None) == (device == "cpu")]
    return fitting or specs


@dataclass(frozen=True)
class Matrix:
    sets: dict[str, list[Spec]]
    added: dict[str, Spec] = field(default_factory=dict)  # in no set: files, and variations

    @property
    def specs(self) -> dict[str, Spec]:
        return {spec.name: spec for specs in self.sets.values() for spec in specs} | self.added

    def set_of(self, name: str) -> str | None:
        return next(
            (n for n, specs in self.sets.items() if any(s.name == name for s in specs)), None
        )

    def add(self, spec: Spec) -> Spec:
        """It gets another name, if its own is that of a different environment."""
        for number in itertools.count(1):
            name = spec.name if number == 1 else f"{spec.name}-{number}"
            if name not in self.specs:
                self.added[name] = replace(spec, name=name)
            if self.specs[name].digest == spec.digest:
                return self.specs[name]
        raise AssertionError

    def find(self, text: str, device: str, *folders: Path) -> list[Target]:
        """The environments of this name, or such a file in the first folder that has it."""
        text = text.strip()
        if is_file_name(text):
            from perfrepro.environments.foreign.read import spec_of

            having = (folder for folder in folders if (folder / Path(text).expanduser()).exists())
            spec = self.add(spec_of(text, next(having, folders[0])))
            return [Target(spec.name, spec.python_tag)]
        names = self.names(device)
        if text.lower() not in names:
            raise InputError(f'no environment is named "{text}"; {nearest(text, names)}')
        return names[text.lower()]

    def names(self, device: str) -> dict[str, list[Target]]:
        """Every way to name environments: a set, a set on one Python, or one in full."""
        found: dict[str, list[Target]] = {}
        for name, specs in self.sets.items():
            usable = _for_device(specs, device)
            for spec in specs:
                target = Target(spec.name, spec.python_tag)
                found[spec.name] = [target]
                if spec in usable:
                    found.setdefault(name, []).append(target)
                    found.setdefault(spec.name.rpartition("-")[0], []).append(target)
        return found


def _with_stand_in(spec: Spec, name: str, sets: dict[str, list[Spec]], document: Document) -> Spec:
    if name not in sets:
        raise document.error(("stand_in",), f'no set is named "{name}"; {nearest(name, sets)}')
    for other in _for_device(sets[name], "cuda" if spec.cuda else "cpu"):
        if other.python_tag == spec.python_tag:
            return replace(spec, stand_in=other)
    raise document.error(("stand_in",), f'set "{name}" has no Python {spec.python}')


def read_matrix(folders: Iterable[Path]) -> Matrix:
    """The sets under some `envs` folders. A later folder's set replaces an earlier one's."""
    sets: dict[str, list[Spec]] = {}
    stand_ins: dict[str, tuple[str, Document]] = {}
    for folder in folders:
        for path in sorted(folder.glob("*/spec.yaml")):
            name = path.parent.name
            if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
                raise InputError(f'{path.parent}: name a set with a-z, 0-9, "-" and "_" only')
            document = read_yaml(path, SpecFile.model_fields)
            file = check(SpecFile, document)
            sets[name] = _expand(path.parent, file)
            stand_ins.pop(name, None)
            if file.stand_in:
                stand_ins[name] = file.stand_in, document
    for name, (other, document) in stand_ins.items():
        sets[name] = [_with_stand_in(spec, other, sets, document) for spec in sets[name]]
    return Matrix(sets)


def visible_matrix(*folders: Path) -> Matrix:
    """The sets that ship with perfrepro, and those under `envs` in each of these folders."""
    sources = [folder / "envs" for folder in (bundle.ROOT, *folders)]
    return read_matrix({source.resolve(): source for source in sources}.values())
