"""What the sides of a comparison are called: by their code, and by what else tells them apart."""

import re
from collections.abc import Sequence

from perfrepro.model.environment import is_file_name
from perfrepro.model.names import Contender
from perfrepro.report.wording.numbers import listing

_MOST_PACKAGES = 2


def _releases(side: Contender, packages: Sequence[str]) -> str:
    built = side.environment
    versions = {**built.packages, "Python": built.python}
    have = [f"{name} {versions[name]}" for name in packages if versions.get(name)]
    return f"with {listing(have)}" if have else f"without {listing(packages)}"


def _environments(sides: Sequence[Contender]) -> list[str]:
    """By the first of these that tells them apart: their files, a few packages, their order."""
    every = [side.environment for side in sides]
    distinct = [one for at, one in enumerate(every) if one not in every[:at]]
    varied = sorted(
        name
        for name in {name for one in distinct for name in one.packages}
        if len({one.packages.get(name) for one in distinct}) > 1
    )
    pinned = {word for side in sides for word in re.findall(r"([\w-]+)\S*?[=<>]", side.asked)}
    needed = {name for side in sides for name in side.needed}
    python = ["Python"] if len({one.python for one in distinct}) > 1 else []
    options = [
        [_releases(side, [*packages, *python]) for side in sides]
        for packages in (
            [n for n in varied if n in pinned],
            [n for n in varied if n in needed],
            varied,
        )
        if 0 < len(packages) <= _MOST_PACKAGES
    ]
    if all(is_file_name(side.asked) for side in sides):
        options.insert(0, [f"with {side.asked}" for side in sides])
    if python:
        options.append([_releases(side, python) for side in sides])
    ordered = [f"in environment {distinct.index(one) + 1}" for one in every]
    is_known = not any(one.failure for one in every)
    if not is_known:
        options = [[f"with {side.asked or 'the default packages'}" for side in sides]]
    return next((names for names in options if len(set(names)) == len(distinct)), ordered)


def names(sides: Sequence[Contender]) -> list[str]:
    parts = [[f"“{side.code}”" if side.is_statement else side.code for side in sides]]
    if any(side.environment != sides[0].environment for side in sides):
        parts.append(_environments(sides))
    if len({side.device for side in sides}) > 1:
        parts.append(["on the CPU" if side.device == "cpu" else "on the GPU" for side in sides])
    found = [" ".join(words) for words in zip(*parts, strict=True)]
    if len(found) == 2 and found[0] == found[1]:
        return [f"the first {found[0]}", f"the second {found[1]}"]
    return [
        f"{name} (side {number})" if found.count(name) > 1 else name
        for number, name in enumerate(found, start=1)
    ]


def is_slower(slow: str, fast: str) -> str:
    return f"{slow} is slower than {fast}"
