"""Reads a `requirements.txt`, or the same lines in an `environment.yml`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from perfrepro.environments.foreign.wanted import LIMIT_MB, Wanted
from perfrepro.environments.releases import PYTHONS
from perfrepro.errors import InputError
from perfrepro.inputs.text import read_text

_MOST_LINES = 100_000
_MOST_DEPTH = 5
_INDEX_OPTIONS = {
    "-i": "--default-index",
    "--index-url": "--default-index",
    "--extra-index-url": "--index",
    "-f": "--find-links",
    "--find-links": "--find-links",
}
_HARMLESS = ("--require-hashes", "--prefer-binary", "--only-binary", "--trusted-host")
_HASH = re.compile(r"\s--hash[= ]\s*(\w+):(\w*)", re.I)
# As `env export`, pip-compile and uv write it in their headers.
_PYTHON = re.compile(r"(?im)^#.{0,300}?python(?:-version)?[ =]{1,2}(3\.\d+(?:\.\d+)?)\b")
_TITLE = re.compile(r"[^\W\d][^=<>@]*[ :][^=<>@\d]*")
Line = tuple[str, str]  # its place, and its text


def _lines(text: str, path: Path) -> Iterator[Line]:
    """Joined where they are continued, and without comments."""
    lines, start = text.replace("\xa0", " ").split("\n"), 0
    joined: list[str] = []
    if len(lines) > _MOST_LINES:
        raise InputError(f"{path}: has more than {_MOST_LINES:,} lines")
    for number, line in enumerate([*lines, "#"], start=1):
        if line.strip() and not line.startswith("```"):
            line = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
            start = start if joined else number
            joined.append(line.removesuffix("\\"))
            if not line.endswith("\\"):
                yield f"{path}:{start}", " ".join(joined).strip()
                joined = []


def _requirement(place: str, text: str) -> Requirement:
    try:
        parsed = Requirement(text)
    except InvalidRequirement:
        raise InputError(
            f'{place}: "{text[:80]}" is not a requirement, such as torch==2.9.1'
        ) from None
    if parsed.url and not re.match(r"(https?|file)://.*\.whl(#.*)?$", parsed.url):
        raise InputError(
            f"{place}: {parsed.name} comes from a repository or a folder; give its version, or "
            "install it yourself and name that Python with --python"
        )
    return parsed


class _Reader:
    def __init__(self) -> None:
        self.requirements: list[tuple[str, Requirement, list[str]]] = []
        self.constraints: list[str] = []
        self.options: list[tuple[str, str]] = []

    def _option(self, place: str, line: str, folder: Path, depth: int) -> None:
        name, value = [*re.split(r"[=\s]+|(?<=^-\w)", line, maxsplit=1), ""][:2]
        name = name.lower()
        if name in _INDEX_OPTIONS:
            address = value if "://" in value else (folder / value).resolve().as_uri()
            self.options.append((_INDEX_OPTIONS[name], address))
        elif name in ("-r", "--requirement", "-c", "--constraint"):
            if depth >= _MOST_DEPTH:
                raise InputError(f"{place}: files include each other more than {_MOST_DEPTH} deep")
            path, other = folder / value, self if name.strip("-")[0] == "r" else _Reader()
            other.read(_lines(read_text(path, LIMIT_MB), path), path.parent, depth + 1)
            if other is not self:
                self.constraints += [str(one) for _, one, _ in other.requirements]
        elif name not in _HARMLESS:
            raise InputError(
                f'{place}: "{line[:80]}" cannot be locked; remove it, or install it yourself and '
                "name that Python with --python"
            )

    def read(self, lines: Iterable[Line], folder: Path, depth: int = 0) -> None:
        for number, (place, line) in enumerate(one for one in lines if one[1]):
            if line.startswith("-"):
                self._option(place, line, folder, depth)
                continue
            hashes = [
                value.lower() for kind, value in _HASH.findall(line) if kind.lower() == "sha256"
            ]
            try:
                self.requirements.append((place, _requirement(place, _HASH.sub("", line)), hashes))
            except InputError:
                if number or not _TITLE.fullmatch(line):
                    raise

    def wanted(self) -> Wanted:
        hashed = any(hashes for _, _, hashes in self.requirements)
        for place, one, hashes in self.requirements if hashed else ():
            if not hashes or not (one.url or re.fullmatch(r"===?[^*,]+", str(one.specifier))):
                raise InputError(
                    f"{place}: others have hashes, so {one.name} needs == and a sha256 too"
                )
        return Wanted(
            requirements=tuple(str(one) for _, one, _ in self.requirements),
            constraints=tuple(self.constraints),
            hashes=tuple(value for _, _, hashes in self.requirements for value in hashes),
            index_options=tuple(self.options),
        )


def from_lines(lines: Iterable[Line], folder: Path) -> Wanted:
    reader = _Reader()
    reader.read(lines, folder)
    return reader.wanted()


def read_requirements(path: Path) -> Wanted:
    text = read_text(path, LIMIT_MB)
    wanted = from_lines(_lines(text, path), path.parent)
    # pip would refuse `python==3.11`, but people write it, and the command line takes it too.
    pins = {
        one: found[1]
        for one in wanted.requirements
        if (found := re.fullmatch(r"(?i)python==(3\.[\d.]*\d)(\.\*)?", one))
    }
    pythons = [*pins.values(), *_PYTHON.findall(text)][:1] or PYTHONS
    if not (wanted.requirements or _PYTHON.search(text)):
        raise InputError(f"{path}: names no package")
    rest = tuple(one for one in wanted.requirements if one not in pins)
    return replace(wanted, pythons=tuple(pythons), requirements=rest)
