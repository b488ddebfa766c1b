"""What the sides of a comparison are called: by their code, and by what else tells them apart."""

import re
from collections.abc import Sequence

from perfrepro.model.environment import is_file_name
from perfrepro.model.names import Contender
from perfrepro.report.wording.numbers import listing


def _as_given(side: Contender) -> str:
    """Requirements have the releases that they came to."""
    if is_file_name(side.asked) or not re.search("[=<>]", side.asked):
        return f"with {side.asked or 'the default packages'}"
    versions = {**side.environment.packages, "python": side.environment.python}
    named = re.findall(r"(?:^|[\s,])([A-Za-z][\w.-]*)", side.asked)
    have = [f"{n} {v}" for n in named if (v := versions.get(re.sub(r"[_.]", "-", n.lower())))]
    return f"with {listing(have) if have else side.asked}"


def _environments(sides: Sequence[Contender]) -> list[str]:
    """Never by a package that the user did not name, which would pass for the reason."""
    every = [side.environment for side in sides]
    distinct = [one for at, one in enumerate(every) if one not in every[:at]]
    given = list(map(_as_given, sides))
    if len(set(given)) == len(distinct):
        return given
    return [f"in environment {distinct.index(one) + 1}" for one in every]


def names(sides: Sequence[Contender]) -> list[str]:
    parts = [[f"“{side.code}”" if side.is_statement else side.code for side in sides]]
    if any(side.environment != sides[0].environment for side in sides):
        parts.append(_environments(sides))
    if len({side.device for side in sides}) > 1:
        parts.append(["on the CPU" if side.device == "cpu" else "on the GPU" for side in sides])
    if sides[0].revision:
        parts.append(
            ["in the working tree" if s.revision == "." else f"at {s.revision}" for s in sides]
        )
    found = [" ".join(words) for words in zip(*parts, strict=True)]
    if len(found) == 2 and found[0] == found[1]:
        return [f"the first {found[0]}", f"the second {found[1]}"]
    return [
        f"{name} (side {number})" if found.count(name) > 1 else name
        for number, name in enumerate(found, start=1)
    ]
