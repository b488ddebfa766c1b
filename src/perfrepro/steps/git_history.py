"""What is asked of any git history: the user's own, or a package's."""

import re
from collections.abc import Callable, Sequence

from perfrepro.errors import BuildError, InputError
from perfrepro.model.commits import Commit
from perfrepro.model.secrets import concealed

_MERGED = re.compile(r"Merge pull request #(\d{1,9}) ")
_SQUASHED = re.compile(r"\s*\(#(\d{1,9})\)$")
_LONGEST_SUBJECT = 200


class GitHistory:
    def __init__(self, git: Callable[..., str]) -> None:
        self.git = git

    def described(self, commit: str) -> Commit:
        """A pull request's merge has the title in its body, and a person's name in its subject."""
        text = self.git("show", "--no-patch", "--no-show-signature", "--format=%s%n%b", commit)
        subject, title, *_ = *text.split("\n"), ""
        pull = _MERGED.match(subject) or _SQUASHED.search(subject)
        subject = title if _MERGED.match(subject) else _SQUASHED.sub("", subject)
        return Commit(commit, concealed(subject[:_LONGEST_SUBJECT]), int(pull[1]) if pull else None)

    def line(self, good: str, bad: str) -> list[str]:
        """From `good` to `bad`, by first parents wherever these lead to `good`."""
        listed = self.git("rev-list", "--parents", "--ancestry-path", f"{good}..{bad}")
        parents = {words[0]: words[1:] for words in map(str.split, listed.splitlines())}
        if bad not in parents:
            raise InputError("--good must be an ancestor of --bad")
        commits = [bad]
        while commits[-1] != good:
            commits.append(next(p for p in parents[commits[-1]] if p in parents or p == good))
        return commits[::-1]

    def merged(self, before: str, merge: str) -> list[str] | None:
        """The line of the branch that a merge brought in, from where it forked."""
        parents = self.git("rev-parse", f"{merge}^@").split()
        if len(parents) != 2 or before not in parents:
            return None
        tip = parents[parents[0] == before]
        try:
            return self.line(self.git("merge-base", before, tip), tip)
        except (BuildError, InputError):  # the histories are unrelated, or it brought nothing
            return None

    def changed(self, older: str, newer: str) -> Sequence[str]:
        return self.git("diff-tree", "-r", "-z", "--name-only", older, newer).split("\0")[:-1]
