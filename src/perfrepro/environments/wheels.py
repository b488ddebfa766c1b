"""Which wheels fit the oldest system that locks are made for."""

import functools

from packaging import tags

from perfrepro.environments.system import GLIBC_MINOR


@functools.cache
def fitting_tags(python: str) -> tuple[tags.Tag, ...]:
    """In the order in which an installer prefers them."""
    version = tuple(int(part) for part in python.split(".")[:2])
    platforms = [f"manylinux_2_{minor}_x86_64" for minor in range(GLIBC_MINOR, 4, -1)]
    platforms += [f"{name}_x86_64" for name in ("manylinux2014", "manylinux2010", "manylinux1")]
    platforms.append("linux_x86_64")
    interpreter = f"cp{version[0]}{version[1]}"
    return (
        *tags.cpython_tags(version, [interpreter], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    )
