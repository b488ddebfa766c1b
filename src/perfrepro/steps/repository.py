"""The user's git repository, which is only read. Commits are checked out from a clone of it."""

import functools
import os
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

from perfrepro.errors import BuildError, InputError
from perfrepro.steps.git_history import GitHistory

# As a hook or `git bisect run` sets them, they would point every command at the user's index.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def outside_git() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}


def _git(folder: Path, *words: str) -> str:
    done = subprocess.run(
        ["git", "--no-optional-locks", "-c", "core.hooksPath=/dev/null", "-C", folder, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=outside_git(),
    )
    if done.returncode:
        raise BuildError(f"git {words[0]}: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


class Repository(GitHistory):
    def __init__(self, *folders: Path, option: str = "--git") -> None:
        """That of the first of these folders which lies in one."""
        for folder in folders:
            try:
                self.root = Path(_git(folder, "rev-parse", "--show-toplevel"))
                super().__init__(functools.partial(_git, self.root))
                return
            except BuildError as error:
                why = error
        where = "run this in the" if option == "--git" else "a folder must lie in the"
        raise InputError(f"{option}: {where} repository that is to be measured ({why})")

    def commit(self, revision: str, option: str) -> str:
        try:
            return _git(
                self.root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
        except BuildError:
            raise InputError(f'{option}: this repository has no commit "{revision}"') from None

    def _files(self, *options: str) -> list[Path]:
        return [Path(n) for n in _git(self.root, "ls-files", "-z", *options).split("\0") if n]

    @cached_property
    def tracked(self) -> frozenset[Path]:
        return frozenset(self._files())

    @cached_property
    def working(self) -> list[Path]:
        """All that is not ignored."""
        return self._files("--cached", "--others", "--exclude-standard")

    @cached_property
    def untracked(self) -> list[Path]:
        """Ignored ones too. A folder without tracked files stands for all that it holds."""
        return self._files("--others", "--directory")

    def check_out(self, commit: str, tree: Path) -> None:
        """Its clone lies beside `tree`, so that the user's repository gets no worktree."""
        clone = tree.with_name("clone")
        if not clone.exists():
            partial = clone.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            _git(self.root, "clone", "--quiet", "--bare", "--shared", ".", str(partial))
            partial.rename(clone)
        shutil.rmtree(tree, ignore_errors=True)
        _git(
            clone, "worktree", "add", "--quiet", "--force", "--force", "--detach", str(tree), commit
        )
