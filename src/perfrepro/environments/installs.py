"""Reads what the logs of pip, uv, conda and mamba leave installed, and a pasted conda-lock.yml."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from perfrepro.model.environment import PLATFORM

_NAME = r"[a-z_][\w.-]{0,60}"
_VERSION = r"\d[\w.+!]{0,60}"
_PIP_DONE = re.compile(r"successfully (installed|uninstalled) (.*)")
_PIP_HAS = re.compile(rf"requirement already satisfied: ({_NAME}).* \(({_VERSION})\)")
_PIP_HAD = re.compile(rf"found existing installation: ({_NAME}) ({_VERSION})")
_PIP_FILE = re.compile(rf"({_NAME})-({_VERSION})")
# uv writes `+ jax==0.4.30`, and mamba `+ jax  0.4.30  pyhd8ed1ab_0  conda-forge  1MB`.
_CHANGE = re.compile(rf"([-+~]) ({_NAME})(?:==| +)({_VERSION})(?: +(\S+))?.*")
_CHANGES_BEGIN = re.compile(
    r"(?:un)?installed \d+ packages? in .*|(?:install|remove|change|upgrade|downgrade|reinstall):"
)
_CONDA_SECTION = re.compile(r"the following (?:new )?packages will be (\w+).*")
_CONDA_FILE = rf"(?:\S+::)?(?:{_NAME}-)?({_VERSION})-([\w.~]+)"
_CONDA_ROW = re.compile(rf"({_NAME}) (?:(?:\S+ )?--> )?{_CONDA_FILE}(?: none)?")
_CONDA_GONE = re.compile(rf"(?:\S+::)?({_NAME})-({_VERSION})-\S+")
# What an installer only asked for, fetched or complained of.
_ASIDE = re.compile(
    r"(?:collecting|downloading|using cached|obtaining|attempting uninstall:|uninstalling"
    r"|would install|added / updated specs:|building wheels? for|created wheel for) ?.*"
    r"|error: .*|.{0,80}\bpip3? download .*|.{0,80} --dry-run\b.*"
    rf"|{_NAME} {_VERSION} requires .*, (?:but you have|which is not).*|{_NAME}-{_VERSION} +\|.*"
)
_NOT_FOUND = re.compile(rf"error: no matching distribution found for ({_NAME})==({_VERSION})")
_PLAN_BEGINS = re.compile(r"\W*(?:conda|mamba|micromamba) (?:install|create|update|remove)\b.*")
_DECLINED = re.compile(
    r"(?:proceed \(\[y\]/n\)\?|confirm changes: \[y/n\]) no?|dryrunexit.*|dry run\b.*"
)
_LOCK_KEY = re.compile(r"(- )?(name|version|manager|platform|url|dependencies|hash): ?(.*)")


@dataclass
class Installs:
    """`rest` are the lines that belong to no log. A removed package has no version."""

    versions: dict[str, str | None] = field(default_factory=dict)
    builds: dict[str, str] = field(default_factory=dict)
    removed: set[tuple[str, str]] = field(default_factory=set)
    rest: list[str] = field(default_factory=list)

    def add(self, name: str, version: str, build: str | None = None) -> None:
        name = re.sub(r"[-_.]+", "-", name)
        self.versions[name], self.builds[name] = version, build or ""
        self.removed.discard((name, version))

    def remove(self, name: str, version: str) -> None:
        name = re.sub(r"[-_.]+", "-", name)
        if self.versions.get(name) in (None, version):
            self.versions[name] = None
        self.removed.add((name, version))


def _pip(line: str, found: Installs) -> bool:
    if done := _PIP_DONE.fullmatch(line):
        for file in filter(None, map(_PIP_FILE.fullmatch, done[2].split())):
            (found.add if done[1] == "installed" else found.remove)(file[1], file[2])
    elif has := _PIP_HAS.fullmatch(line) or _PIP_HAD.fullmatch(line):
        found.add(has[1], has[2])
    elif missing := _NOT_FOUND.fullmatch(line):
        found.remove(missing[1], missing[2])
    else:
        return bool(_ASIDE.fullmatch(line))
    return True


def _conda(line: str, section: str, found: Installs) -> bool:
    if section == "removed" and (gone := _CONDA_GONE.fullmatch(line)):
        found.remove(gone[1], gone[2])
    elif section and (row := _CONDA_ROW.fullmatch(line)):
        found.add(row[1], row[2], row[3])
    else:
        return bool(section and "-->" in line)  # conda cuts a long one short
    return True


def _signed(lines: list[str]) -> set[int]:
    """The rows with a sign that are changes. Without a `+` or a heading, `-` is a list's bullet."""
    found: set[int] = set()
    run: list[int] = []
    headed = False
    for number, line in enumerate([*lines, "end"]):
        if _CHANGE.fullmatch(line):
            run.append(number)
        elif line.strip("─- "):
            if headed or any(lines[row][0] == "+" and "==" in lines[row] for row in run):
                found.update(run)
            run, headed = [], bool(_CHANGES_BEGIN.fullmatch(line))
    return found


def _lock_entries(lines: list[str]) -> Iterator[tuple[dict[str, str], range]]:
    """Each `- name:` with the lines after it, as far as they are keys and values."""
    entry: dict[str, str] = {}
    start = 0
    for number, line in enumerate([*lines, "end"]):
        key = _LOCK_KEY.fullmatch(line)
        if (key and key[1]) or (line and not re.match(r"[\w.-]+:( |$)", line)):
            if {"name", "version", "manager"} <= entry.keys():
                yield entry, range(start, number)
            entry, start = {}, number
        if key and (key[1] or entry):
            entry.setdefault(key[2], key[3].strip("'\""))


def _locked(lines: list[str], found: Installs) -> set[int]:
    entries = list(_lock_entries(lines))
    platforms = [entry.get("platform") for entry, _ in entries]
    platform = min(platforms, key=lambda one: one != PLATFORM, default=None)
    for entry, _ in sorted(entries, key=lambda one: one[0]["manager"] == "pip"):
        if entry.get("platform") == platform and re.fullmatch(_NAME, entry["name"]):
            found.add(entry["name"], entry["version"], entry.get("url", "").rpartition("-")[2])
    return {number for _, numbers in entries for number in numbers}


def _declined(lines: list[str]) -> set[int]:
    """The lines of plans that were not carried out."""
    found: set[int] = set()
    start = 0
    for number, line in enumerate(lines):
        if _PLAN_BEGINS.fullmatch(line):
            start = number
        elif _DECLINED.fullmatch(line):
            planned = (
                n
                for n in range(start, number)
                if re.match(r"the following|transaction|\W*\w+ install", lines[n])
            )
            found.update(range(next(planned, number), number))
            start = number
        elif line.startswith(("executing transaction", "transaction finished")):
            start = number + 1
    return found


def read_installs(written: list[str]) -> Installs:
    """Later lines win, as later commands do."""
    lines = [" ".join(line.lower().replace("\xa0", " ").lstrip("> ").split()) for line in written]
    found, section = Installs(), ""
    locked, signed = _locked(lines, found), _signed(lines)
    declined = _declined(lines)
    for number, line in enumerate(lines):
        if number in declined:
            continue
        if begun := _CONDA_SECTION.fullmatch(line):
            section = begun[1]
        elif number in signed and (change := _CHANGE.fullmatch(line)):
            if change[1] == "-":
                found.remove(change[2], change[3])
            else:
                found.add(change[2], change[3], change[4])
        elif not (number in locked or _conda(line, section, found) or _pip(line, found)):
            found.rest.append(written[number])
    return found
