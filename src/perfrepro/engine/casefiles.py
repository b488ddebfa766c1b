"""The files of a case."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from perfrepro.engine import layout
from perfrepro.errors import InputError
from perfrepro.files import content_hash
from perfrepro.output_lock import LOCK
from perfrepro.owned import MANIFEST
from perfrepro.stored import digest

_MOST_FILES = 10_000
_TOOLS = re.compile(
    r"__pycache__|\.(git|hg|svn|snakemake|nox|tox|hypothesis|ipynb_checkpoints|idea|vscode)"
    r"|\.(mypy|ruff|pytest)_cache"
)
# Copied like the rest, but an edit of these is no reason to measure again.
_NO_INPUT = re.compile(
    r"(case|claims|reading)\.yaml|commits\.json|\.perfrepro-\w+\.json|README\.md"
    r"|envs/[^/]+/(spec\.yaml|[^/]+\.lock\.json)|.*(~|\.sw[op]|\.DS_Store)"
)


def _is_output(path: Path) -> bool:
    """perfrepro's own, where it was run in the case's folder."""
    if path.name == LOCK or (path / MANIFEST).exists():
        return True
    return path.parent.name == layout.RESULTS and layout.is_result(path)


def _walk(folder: Path, above: frozenset[Path], left_out: list[Path]) -> Iterator[Path]:
    """Follows links, since a write through one would change the original."""
    for path in sorted(folder.iterdir()):
        if _TOOLS.fullmatch(path.name) or _is_output(path):
            continue
        if path.is_file():
            yield path
        elif (
            not path.is_dir()
            or path.resolve() in above
            or (path / "pyvenv.cfg").exists()
            or (path / "conda-meta").exists()
        ):
            left_out.append(path)
        else:
            yield path
            yield from _walk(path, above | {path.resolve()}, left_out)


def contents(folder: Path) -> tuple[list[str], list[str]]:
    """Its files and folders; and what cannot be copied: environments, sockets, links to nowhere."""
    found: list[str] = []
    left_out: list[Path] = []
    files = 0
    for path in _walk(folder, frozenset([folder.resolve()]), left_out):
        found.append(str(path.relative_to(folder)))
        if (files := files + path.is_file()) > _MOST_FILES:
            raise InputError(f"{folder}: a case may hold at most {_MOST_FILES:,} files")
    return found, [str(path.relative_to(folder)) for path in left_out]


def digests(folder: Path, workloads: Collection[str]) -> dict[str, str]:
    """For each workload, a digest of the case's files less the workloads that it never names."""
    names = [name for name in contents(folder)[0] if not _NO_INPUT.fullmatch(name)]
    hashes = {name: content_hash(folder / name) for name in names if (folder / name).is_file()}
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


def copy_case(folder: Path, copy: Path) -> None:
    """With no link back, so that nothing done in the copy changes the case."""
    names = contents(folder)[0]
    copy.mkdir(parents=True, exist_ok=True)
    for name in names:
        if (folder / name).is_dir():
            (copy / name).mkdir(exist_ok=True)
        else:
            shutil.copy2(folder / name, copy / name)
            (copy / name).chmod((copy / name).stat().st_mode | 0o200)
