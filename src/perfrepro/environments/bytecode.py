"""Compiles an environment's packages, since a confined sample cannot keep what it compiles."""

import os
import tempfile
from pathlib import Path

from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Policy
from perfrepro.spawn.start import run


def compile_packages(prefix: Path) -> None:
    """Confined, as a wheel may have put code of its own where Python runs it at its start.

    Environments share their files, so it writes elsewhere, and its results are then moved in.
    """
    folders = {path.resolve() for path in prefix.glob("lib/python*/site-packages")}
    with tempfile.TemporaryDirectory(dir=prefix) as made:
        command = [f"{prefix}/bin/python", "-IS", f"-Xpycache_prefix={made}", "-mcompileall", "-qq"]
        policy = Policy(this_kernel(), folders=(made,), read=(str(prefix),))
        run([*command, "-j0", *map(str, folders)], variables={}, folder=made, policy=policy)
        for folder in folders:
            written = Path(made, *folder.parts[1:])
            if written.resolve() != Path(made).resolve().joinpath(*folder.parts[1:]):
                continue  # a link has taken its place
            for parent, _, names in os.walk(written):
                home = folder / Path(parent).relative_to(written) / "__pycache__"
                for file in (Path(parent, name) for name in names if name.endswith(".pyc")):
                    if file.is_file() and not file.is_symlink() and home.parent.is_dir():
                        home.mkdir(exist_ok=True)
                        file.replace(home / file.name)
