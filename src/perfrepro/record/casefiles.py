"""The files of a case that a workload may read."""

import hashlib
import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.stored import digest

_MOST_FILES = 10_000
_NOT_INPUT = ("case.yaml", "README.md", "__pycache__", "results", "reports", "envs")


def _files(folder: Path) -> list[str]:
    found: list[str] = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        for names in (folders, files):
            names[:] = [n for n in names if n not in _NOT_INPUT and n[0] != "." and n[-1] != "~"]
        paths = (Path(parent, name) for name in files)
        found += [str(path.relative_to(folder)) for path in paths if path.is_file()]
        if len(found) > _MOST_FILES:
            raise InputError(f"{folder}: a case may hold at most {_MOST_FILES:,} files")
    return sorted(found)


def _hash(path: Path) -> str:
    content = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            content.update(chunk)
    return content.hexdigest()


def digests(folder: Path, workloads: Collection[str]) -> dict[str, str]:
    """For each workload, a digest of the case's files less the workloads that it never names."""
    hashes = {name: _hash(folder / name) for name in _files(folder)}
    words = {
        name: set(re.findall(r"[\w-]+", (folder / name).read_text(errors="replace")))
        for name in hashes
        if name.endswith(".py")
    }
    found = {}
    for workload in workloads:
        others = {os.path.normpath(other) for other in workloads} - {os.path.normpath(workload)}
        while named := {
            other
            for other in others
            if any(Path(other).stem in words[name] for name in words.keys() - others)
        }:
            others -= named
        found[workload] = digest({name: hashes[name] for name in hashes.keys() - others})
    return found


def stage(folder: Path, copy: Path, link_large: bool = True) -> None:
    """A working copy, so that neither an edit during the run nor a new file changes the case."""
    for name in _files(folder):
        target = copy / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if not link_large or (folder / name).stat().st_size < 10_000_000:
            shutil.copyfile(folder / name, target)
        else:
            target.symlink_to(folder / name)


def script_digest(script: Path) -> str:
    """Of a script and the modules beside it that it imports."""
    beside = (script.with_name(f"{name}.py") for name in scripts.imported(scripts.source(script)))
    return digest([_hash(path) for path in (script, *beside) if path.is_file()])
