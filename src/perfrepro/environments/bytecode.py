"""Compiles an environment's packages, since a confined sample cannot keep what it compiles."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from perfrepro.errors import BuildError
from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Policy
from perfrepro.spawn.start import run

# By forks: compileall's own workers need a socket, whose path would be too long here.
_COMPILE = """
import compileall, functools, multiprocessing, os, pathlib, sys
files = [file for folder in sys.argv[1:] for file in pathlib.Path(folder).rglob("*.py")]
files = [file for file in files if not file.is_symlink()]
with multiprocessing.get_context("fork").Pool(min(len(os.sched_getaffinity(0)), 16)) as pool:
    pool.map(functools.partial(compileall.compile_file, quiet=2), files, 50)
"""


def compile_packages(prefix: Path, borrowed: Sequence[str] = ()) -> None:
    """Confined, as a wheel may have put code of its own where Python runs it at its start.

    Environments share their files, so it writes elsewhere, and its results are then moved in.
    """
    folders = {path.resolve() for path in prefix.glob("lib/python*/site-packages")}
    with tempfile.TemporaryDirectory(dir=prefix) as made:
        command = [f"{prefix}/bin/python", "-IS", f"-Xpycache_prefix={made}", "-c", _COMPILE]
        policy = Policy(this_kernel(), folders=(made,), read=(str(prefix), *borrowed))
        done = run([*command, *map(str, folders)], variables={}, folder=made, policy=policy)
        if done.returncode:
            raise BuildError(f"its packages cannot be compiled: {done.stderr.strip()[-500:]}")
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
