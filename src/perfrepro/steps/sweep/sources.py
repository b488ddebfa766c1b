"""The issues of a sweep: files, a folder of them, addresses, or a repository's open issues."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.environments.pastes import LIMIT_MB
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.inputs.text import read_text
from perfrepro.model.case import slug
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.reason import Verbatim
from perfrepro.model.sweep import Listed
from perfrepro.owned import OwnedFolder
from perfrepro.reading import github
from perfrepro.steps.sweep.ledger import RESULTS
from perfrepro.steps.triage.folder import plain_address

MOST_ISSUES = 5000
_SUFFIXES = (".md", ".markdown", ".txt", ".json", ".ipynb")
_REPOSITORY = re.compile(
    r"(?P<site>https?://[^/@]+/|(?:www\.)?github\.com/)?(?P<name>[\w-]+/[\w.-]+?)"
    r"(?:\.git|/issues)?/?"
)
_NAMES = f"{RESULTS}/names.json"


@dataclass(frozen=True)
class Selection:
    sources: Sequence[str]
    labels: Sequence[str] = ()
    limit: int = MOST_ISSUES


@dataclass(frozen=True)
class _Names:
    """An issue keeps its folder, whichever others come and go."""

    taken: dict[str, str] = field(default_factory=dict)  # by its address, or its path from `out`


def _repository(text: str) -> str | None:
    found = _REPOSITORY.fullmatch(text)
    if not found or (not found["site"] and text.lower().endswith(_SUFFIXES)):
        return None
    site = found["site"] if "://" in text else "https://github.com/"
    return f"{site}{found['name']}"


def _files_in(folder: Path) -> list[str]:
    ours = OwnedFolder(folder)
    paths = (one for one in sorted(folder.iterdir()) if one.suffix.lower() in _SUFFIXES)
    found = [
        str(one)
        for one in paths
        if one.is_file() and not (one.name.startswith(".") or ours.is_ours(one.name))
    ]
    if not found:
        raise InputError(f"{folder}: holds no issue; their names end in {', '.join(_SUFFIXES)}")
    return found


class Sources:
    def __init__(self, out: Path, tokens: github.Tokens, say: Say) -> None:
        self._out, self._tokens, self._say = out, tokens, say
        has_names = (out / _NAMES).exists()
        self._names = stored.load(_Names, out / _NAMES).taken if has_names else {}
        self._used = {name.lower() for name in self._names.values()}
        self._entries: dict[str, dict[str, Any]] = {}  # of repositories' lists, by address

    def _name(self, identity: str, wished: str) -> str:
        if identity not in self._names:
            name = slug(wished)
            name += f"-{stored.digest(identity)[:6]}" if name.lower() in self._used else ""
            self._names[identity] = name
            self._used.add(name.lower())
        return self._names[identity]

    def _local(self, source: str) -> Listed:
        path = Path(source).resolve()
        name = self._name(os.path.relpath(path, self._out.resolve()), Path(source).stem)
        try:
            version = stored.digest(read_text(path, LIMIT_MB))
        except InputError as error:
            return Listed(name, source, failure=Verbatim(str(error).replace(str(path), path.name)))
        return Listed(name, source, file=str(path), version=version)

    def _remote(self, address: str) -> Listed:
        address = plain_address(address if "://" in address else f"https://{address}")
        wished = "-".join(re.findall(r"([^/]+)/(?:issues|pull)/(\d+)", address)[0])
        updated = self._entries.get(address, {}).get("updated_at")
        name = self._name(address.lower(), wished)
        return Listed(name, address, is_remote=True, version=str(updated or ""))

    def _of(self, source: str, selection: Selection) -> Iterator[Listed]:
        if os.path.isdir(source):
            yield from map(self._local, _files_in(Path(source)))
        elif os.path.exists(source):
            yield self._local(source)
        elif repository := _repository(source):
            self._say(f"listing the open issues of {repository}{ONGOING}")
            labels, limit = selection.labels, selection.limit
            found = github.open_issues(repository, labels, limit, self._tokens, self._say)
            self._entries |= found
            yield from map(self._remote, found)
        elif github.is_address(source) and re.search(r"[^/]/(issues|pull)/\d", source):
            yield self._remote(source)
        else:
            shown = scrub(source.partition("?")[0])
            raise InputError(f"{shown}: is no file, folder, OWNER/REPO or address of an issue")

    def listed(self, selection: Selection) -> list[Listed]:
        """It writes nothing, so those of GitHub have no file yet."""
        is_local = all(map(os.path.exists, selection.sources))
        if selection.labels and is_local:
            raise InputError("--label chooses among the issues of OWNER/REPO, and not among files")
        every = {one.name: one for given in selection.sources for one in self._of(given, selection)}
        if len(every) > selection.limit:
            self._say(f"only {selection.limit} of {len(every)} issues are taken, by --limit")
        return list(every.values())[: selection.limit]

    def _fetched(self, issue: Listed, may_ask: bool) -> Listed:
        file = (self._out / RESULTS / "fetched" / f"{issue.name}.json").absolute()
        mark = file.with_suffix(".version")
        is_current = issue.version and mark.exists() and mark.read_text() == issue.version
        if not (is_current and file.exists()):
            if not may_ask:
                raise github.RateLimited("GitHub's rate limit is used up")
            self._say(f"fetching {issue.source}{ONGOING}")
            entry = self._entries.get(issue.source)
            write_whole(file, github.fetch(issue.source, self._tokens, self._say, entry))
            write_whole(mark, issue.version)
        return replace(issue, file=str(file), version=stored.digest(file.read_text("utf-8")))

    def saved(self, issues: Sequence[Listed], fetch: bool = True) -> Iterator[Listed]:
        """Each with its text in a file. One request at a time, and none after a rate limit."""
        if fetch:
            stored.save(self._out / _NAMES, _Names(self._names))
        may_ask = fetch
        for issue in issues:
            try:
                yield self._fetched(issue, may_ask) if issue.is_remote else issue
            except (InputError, OSError) as error:
                if may_ask:
                    self._say(f"{issue.source} was not fetched: {error}")
                may_ask &= not isinstance(error, github.RateLimited)
                yield replace(issue, failure=Verbatim(scrub(str(error))))
