"""Gives worktrees the files that no commit has, with no way back to the user's own."""

import fcntl
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from perfrepro import output_lock
from perfrepro.errors import InputError
from perfrepro.model.progress import ONGOING, Say
from perfrepro.steps.repository import Repository

OWN_BYTES = 64_000_000  # for each worktree, the smallest files first; the rest are copied once
_BUILT = (".so", ".pyc", ".o", ".a")  # these are made from the checkout's code, not the commit's
_LEFT_OUT = ("__pycache__", ".git", output_lock.LOCK)
_FICLONE = 0x40049409  # shares the blocks until one side writes, on Btrfs and XFS


def _copy(source: Path, target: Path) -> None:
    """Whole or not at all, and never through a link that is in its place."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(".perfrepro-partial")
    partial.unlink(missing_ok=True)
    try:
        with source.open("rb") as old, partial.open("wb") as new:
            fcntl.ioctl(new, _FICLONE, old.fileno())
    except OSError:
        shutil.copyfile(source, partial)
    shutil.copystat(source, partial)
    partial.replace(target)


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


def _stamp(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        return file.stat().st_size, file.stat().st_mtime_ns
    return None


class Untracked:
    def __init__(
        self, repository: Repository, shared: Path, ours: Collection[Path], say: Say
    ) -> None:
        """Large files are copied to `shared`. `ours` are the folders that this search writes."""
        self._repository, self._shared, self._say = repository, shared, say
        self._ours = {folder.resolve() for folder in ours}
        self._copies: dict[Path, tuple[int, int] | None] = {}  # the shared ones, as they were made

    def _walk(self, name: Path, above: frozenset[Path]) -> Iterator[Path]:
        """Follows links, since a write through one would change the original."""
        path = self._repository.root / name
        if name.suffix in _BUILT or name.name in _LEFT_OUT or not os.access(path, os.R_OK):
            return
        if path.is_file():
            yield name
        elif path.is_dir() and (real := path.resolve()) not in above and not _is_environment(path):
            yield name
            for entry in sorted(path.iterdir()):
                yield from self._walk(name / entry.name, above | {real})

    @cached_property
    def _links(self) -> list[Path]:
        """Tracked links that lead out of the tracked files stand for what they lead to."""
        root, tracked = self._repository.root, self._repository.tracked
        known = {root / name for file in tracked for name in (file, *file.parents)}
        links = (name for name in tracked if (root / name).is_symlink())
        return [name for name in links if Path(os.path.realpath(root / name)) not in known]

    @cached_property
    def _sizes(self) -> dict[Path, int | None]:
        """Of each file, and None for a folder."""
        root, sizes, total = self._repository.root, dict[Path, int | None](), 0
        room = shutil.disk_usage(self._shared.parent).free
        above = frozenset({root, *root.parents, *self._ours})
        for top in (*self._repository.untracked, *self._links):
            for name in self._walk(top, above):
                sizes[name] = None if (root / name).is_dir() else (root / name).stat().st_size
                if (total := total + (sizes[name] or 0)) > room / 2:
                    raise InputError(
                        f"{top}: untracked files are copied once, so that no commit can change "
                        "them, and they would take over half of the free disk; name a larger disk "
                        "with --out, or move them out of the repository"
                    )
        if total > OWN_BYTES:
            self._say(f"copying {total / 1e9:.2g} GB of untracked files, once{ONGOING}")
        return sizes

    @cached_property
    def _large(self) -> set[Path]:
        large, total = set(), 0
        for size, name in sorted((size, name) for name, size in self._sizes.items() if size):
            if (total := total + size) > OWN_BYTES:
                large.add(name)
        return large

    def _shared_copy(self, name: Path) -> Path:
        copy, original = self._shared / name, self._repository.root / name
        if name not in self._copies:
            if _stamp(copy) != _stamp(original):  # or else an interrupted search left it
                _copy(original, copy)
            self._copies[name] = _stamp(copy)
        return copy

    def cut_links(self, tree: Path) -> None:
        """A commit's links to the checkout lead to its own tree, and no other leads out."""
        root = self._repository.root
        for link in [path for path in tree.rglob("*") if path.is_symlink()]:
            real = Path(os.path.realpath(link))
            is_ours = real.is_relative_to(tree.parent)
            if link.relative_to(tree) in self._links or not is_ours:
                link.unlink()
                if link.relative_to(tree) not in self._links and real.is_relative_to(root):
                    link.symlink_to(tree / real.relative_to(root))

    def fill(self, tree: Path) -> None:
        """What the commit or its build has put there stays."""
        for name, size in self._sizes.items():
            target = tree / name
            if os.path.lexists(target) or not target.parent.resolve().is_relative_to(tree):
                continue
            with suppress(FileExistsError, NotADirectoryError):  # this commit has a file there
                target.parent.mkdir(parents=True, exist_ok=True)
                if size is None:
                    target.mkdir()
                elif name in self._large:
                    target.symlink_to(self._shared_copy(name))
                else:
                    _copy(self._repository.root / name, target)

    def unshare_written(self, tree: Path) -> None:
        """A shared file that the script was seen to write becomes the tree's own."""
        for name in self._large:
            self._shared_copy(name)
        for name in (n for n, made in self._copies.items() if _stamp(self._shared / n) != made):
            if (tree / name).is_symlink() and (tree / name).readlink() == self._shared / name:
                _copy(self._repository.root / name, tree / name)
