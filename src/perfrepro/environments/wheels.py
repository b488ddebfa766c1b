"""Which wheels fit the oldest system that locks are made for."""

import functools
from collections.abc import Iterable

from packaging import tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from perfrepro.environments.system import GLIBC_MINOR


@functools.cache
def fitting_tags(python: str, glibc: int = GLIBC_MINOR) -> tuple[tags.Tag, ...]:
    """In the order in which an installer prefers them."""
    version = tuple(int(part) for part in python.split(".")[:2])
    platforms = [f"manylinux_2_{minor}_x86_64" for minor in range(glibc, 4, -1)]
    platforms += [f"{name}_x86_64" for name in ("manylinux2014", "manylinux2010", "manylinux1")]
    platforms.append("linux_x86_64")
    interpreter = f"cp{version[0]}{version[1]}"
    return (
        *tags.cpython_tags(version, [interpreter], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    )


def _tags(file: str) -> frozenset[tags.Tag]:
    try:
        return parse_wheel_filename(file)[3]
    except InvalidWheelFilename:
        return frozenset()


def best_wheel(files: Iterable[str], python: str, glibc: int = GLIBC_MINOR) -> str | None:
    """The one that an installer would pick."""
    by_tag = {tag: file for file in reversed(list(files)) for tag in _tags(file)}
    return next((by_tag[tag] for tag in fitting_tags(python, glibc) if tag in by_tag), None)
