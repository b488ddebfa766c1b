"""An environment file as a spec."""

import re
from pathlib import Path

from perfrepro.environments.foreign.conda import read_conda
from perfrepro.environments.foreign.pylock import read_pylock
from perfrepro.environments.foreign.requirements import read_requirements
from perfrepro.environments.foreign.wanted import Wanted
from perfrepro.model.case import slug
from perfrepro.model.environment import Spec
from perfrepro.stored import digest


def read_file(path: Path) -> Wanted:
    name = path.name.lower().removesuffix(".txt")  # as Notepad may add it
    if name.endswith((".yml", ".yaml")):
        return read_conda(path)
    return read_pylock(path) if name.endswith(".toml") else read_requirements(path)


def spec_of(written: str, folder: Path) -> Spec:
    """Named after the file and the folder that was written before it: old-requirements."""
    given = Path(written).expanduser()
    wanted = read_file(folder / given)
    name = slug("-".join(given.with_suffix("").parts[-2:])).lower()
    return Spec(
        name=re.sub(r"[^a-z0-9_-]", "-", name),
        python=wanted.pythons[0] if len(wanted.pythons) == 1 else "",
        cuda=None,
        conda=(),
        packages=(),
        as_of=None,
        lock_file="",
        file=str((folder / given).absolute()),
        content=digest(wanted),
        asked=(given.name if given.is_absolute() else str(given),),
    )
