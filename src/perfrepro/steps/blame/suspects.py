"""The changes that touch some functions, by their names. That makes suspects, and no cause."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from perfrepro.errors import BuildError
from perfrepro.model.profile import TOP_LEVEL, Account, Function
from perfrepro.steps.blame.upstream import Upstream
from perfrepro.steps.blame.wheels import COMPILED
from perfrepro.steps.git_history import GitHistory

_OF_TESTS = re.compile(r"(?:^|/)(?:tests?|benchmarks?)/|_test\.")
_MOST_CALLERS, _MOST_FILES = 2, 12
# So that each hunk is headed by the function that it lies in.
_ATTRIBUTES = (
    "* diff=cpp\n*.py diff=own\n*.p[xy][dix]* diff=own\n*.rs diff=rust\n*.f* diff=fortran\n"
)
_HEADS = r"diff.own.xfuncname=^[ \t]*((class|(async )?def|cp?def[^=]*\(|cdef class).*)$"


def hot_functions(account: Account | None, package: str | None = None) -> list[Function]:
    """With the nearest callers of the first, which may only be used more."""
    hot = account.hot if account else ()
    every = [*(one.function for one in hot), *(hot[0].callers[:_MOST_CALLERS] if hot else ())]
    named = (one for one in every if not one.is_stripped and one.name != TOP_LEVEL)
    return [one for one in dict.fromkeys(named) if package in (None, one.package)]


def _word(function: Function) -> str:
    return re.split(r"::|\.", function.name)[-1]


def _words(functions: Sequence[Function], path: str) -> list[str]:
    """A native function's source may be any file, while a Python function's is known."""
    return [
        _word(one)
        for one in functions
        if (COMPILED.search(path) if one.is_native else f"/{path}".endswith(f"/{one.file}"))
    ]


def hunks(
    history: GitHistory, functions: Sequence[Function], *words: str
) -> Iterator[tuple[str, str, str]]:
    """Of a git command that prints patches: the commit, file and text of those that touch one."""
    with tempfile.TemporaryDirectory() as folder:
        (attributes := Path(folder, "attributes")).write_text(_ATTRIBUTES)
        settings = ("-c", f"core.attributesFile={attributes}", "-c", _HEADS)
        plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix")
        text = history.git(*settings, words[0], *plain, "--unified=0", *words[1:])
    commit = path = ""
    for part in re.split(r"(?m)^(?=commit |diff --git |@@ )", text):
        if part.startswith("commit "):
            commit = part.split()[1]
        elif part.startswith("diff "):
            path = "".join(re.findall(r"(?m)^\+\+\+ (.*?)\t?$", part))
        elif any(re.search(rf"\b{re.escape(word)}\b", part) for word in _words(functions, path)):
            yield commit, path, part.rstrip("\n")


def _files(upstream: Upstream, functions: Sequence[Function], ends: Sequence[str]) -> list[str]:
    """Those that differ between the two and hold one of the names, where it is rare."""
    changed = {
        p for p in upstream.changed(*ends) if _words(functions, p) and not _OF_TESTS.search(p)
    }
    blobs = {(str(p), blob) for end in ends for p, blob in upstream.tree(end).items()}
    blobs = {(path, blob) for path, blob in blobs if path in changed}
    contents, found = upstream.contents({blob for _, blob in blobs}), set()
    for function in functions:
        word = re.compile(rf"\b{re.escape(_word(function))}\b".encode())
        own = {p for p, b in blobs if _words([function], p) and word.search(contents.get(b, b""))}
        found |= own if len(own) <= _MOST_FILES else set()
    return sorted(found)


def suspects(
    upstream: Upstream, functions: Sequence[Function], ends: Sequence[str], days: Sequence[str] = ()
) -> list[str]:
    """Those that change the most come first. `days` are git's options that narrow the range."""
    if not (files := _files(upstream, functions, ends) if functions else []):
        return []
    log = ("--no-merges", "--full-history", *days, "..".join(ends), "--")
    log += tuple(f":(literal){file}" for file in files)
    raw = upstream.text("log", "--raw", "--no-abbrev", "--no-renames", "--format=", *log)
    upstream.fetch({b for row in raw.splitlines() for b in row.split()[2:4] if b.strip("0")})
    lines = Counter[str]()
    try:
        for commit, _, text in hunks(upstream, functions, "log", "--format=commit %H", "-p", *log):
            lines[commit] += text.count("\n")
    except BuildError:  # a copy of a repository may lack its largest files
        return []
    return [commit for commit, _ in lines.most_common()]
