"""The user's git repository, which is only read. Commits are checked out from a clone of it."""

import os
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

from perfrepro.errors import BuildError, InputError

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


class Repository:
    def __init__(self, *folders: Path) -> None:
        """That of the first of these folders which lies in one."""
        for folder in folders:
            try:
                self.root = Path(_git(folder, "rev-parse", "--show-toplevel"))
                return
            except BuildError as error:
                why = error
        raise InputError(f"--git: run this in the repository that is to be searched ({why})")

    def commit(self, revision: str, option: str) -> str:
        try:
            return _git(
                self.root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"
            )
        except BuildError:
            raise InputError(f'{option}: this repository has no commit "{revision}"') from None

    def subject(self, commit: str) -> str:
        return _git(self.root, "show", "--no-patch", "--no-show-signature", "--format=%s", commit)

    def line(self, good: str, bad: str) -> list[str]:
        """From `good` to `bad`, by first parents wherever these lead to `good`."""
        listed = _git(self.root, "rev-list", "--parents", "--ancestry-path", f"{good}..{bad}")
        parents = {words[0]: words[1:] for words in map(str.split, listed.splitlines())}
        if bad not in parents:
            raise InputError("--good must be an ancestor of --bad")
        commits = [bad]
        while commits[-1] != good:
            commits.append(next(p for p in parents[commits[-1]] if p in parents or p == good))
        return commits[::-1]

    def merged(self, before: str, merge: str) -> list[str] | None:
        """The line of the branch that a merge brought in, from where it forked."""
        parents = _git(self.root, "rev-parse", f"{merge}^@").split()
        if len(parents) != 2 or before not in parents:
            return None
        tip = parents[parents[0] == before]
        try:
            return self.line(_git(self.root, "merge-base", before, tip), tip)
        except (BuildError, InputError):  # the histories are unrelated, or it brought nothing
            return None

    def _files(self, *options: str) -> list[Path]:
        return [Path(n) for n in _git(self.root, "ls-files", "-z", *options).split("\0") if n]

    @cached_property
    def tracked(self) -> frozenset[Path]:
        return frozenset(self._files())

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
