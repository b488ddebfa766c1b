"""Finds the release of a package, or the commit, at which a script became slow."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from perfrepro.cases.command import Command
from perfrepro.environments.pastes import normal_name
from perfrepro.environments.releases import PYTHONS, existing_first, regular, releases
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.model.bisection import Bisection, Search
from perfrepro.model.progress import Say
from perfrepro.model.secrets import concealed
from perfrepro.steps import halving
from perfrepro.steps.commits import SHORT, Commits
from perfrepro.steps.history import History, PointComparer
from perfrepro.steps.releases import LocalSupplier, Recipe, Releases
from perfrepro.steps.repository import Repository
from perfrepro.steps.session import Criterion, Options, Session, Where
from perfrepro.steps.untracked import Untracked


@dataclass(frozen=True)
class Question:
    command: Command
    good: str
    bad: str
    criterion: Criterion
    every: bool = False  # measure all points, in place of halving


def _range(package: str, good: str, bad: str) -> tuple[list[str], str | None]:
    """The releases from the good to the bad one, and a Python that both of these have."""
    known = {release.version: release for release in releases(package)}
    if not known:
        raise InputError(f'the package index has no "{package}" with a wheel for Linux')
    ends = []
    for option, text in (("--good", good), ("--bad", bad)):
        try:
            ends.append(known[Version(text)])
        except (InvalidVersion, KeyError):
            some = ", ".join(str(release.version) for release in regular(package)[-25:])
            raise InputError(
                f"{option}: {package} has no release {text} with a wheel for Linux; it has {some}"
            ) from None
    first, last = ends
    if first.version >= last.version:
        raise InputError("--good must be an earlier release than --bad")
    inner = [one for one in regular(package) if first.version < one.version < last.version]
    shared = [python for python in PYTHONS if python in first.dates and python in last.dates]
    shared = existing_first(shared, next(iter(first.dates.values())))
    return [str(one.version) for one in (first, *inner, last)], shared[0] if shared else None


def _comparer(
    session: Session, question: Question, history: History, journals: Path
) -> PointComparer:
    cell = session.cell(question.command, "script", "")
    claim = question.criterion.claim(session.name, "", cell, cell)
    return PointComparer(session, history, claim, question.command.shown, journals)


def bisect_releases(
    question: Question, package: str, also: Sequence[str], options: Options, say: Say
) -> tuple[Search, Path]:
    """And the folder for its report. `also` are more requirements."""
    name = normal_name(package)
    if not name.replace("-", "").isalnum():
        raise InputError(f'--package: "{package}" is not the name of a package')
    versions, python = _range(name, question.good, question.bad)
    session = Session("bisect", options, say)
    recipe = Recipe(name, tuple(also), tuple(question.command.needed), python)
    history = Releases(LocalSupplier(session.provider), recipe)
    cell = session.cell(question.command, "script", name)
    with session.journals(cell, question.criterion.figure, versions) as journals:
        comparer = _comparer(session, question, history, journals)
        found = halving.bisect(versions, comparer.compare, question.every)
    differences = history.differences(found.last_good, found.first_bad)
    names = {version: version for version in versions}
    return Search(
        found, names, comparer.machine, name, differences, asked=comparer.claim
    ), session.report_folder


def _into_merges(
    repository: Repository, line: list[str], comparer: PointComparer, every: bool
) -> tuple[Bisection, list[str]]:
    """A merge that brought the slowdown stands only if its branch does not show it."""
    found = halving.bisect(line, comparer.compare, every)
    good, bad = found.last_good, found.first_bad
    if good and bad and not found.between and (branch := repository.merged(good, bad)):
        inner, commits = _into_merges(repository, branch, comparer, every)
        if inner.first_bad and (inner.claim.ratio or 1) ** 2 > (found.claim.ratio or 1):
            return inner, commits
    return found, line


def bisect_commits(
    question: Question, python: str | None, build: str | None, options: Options, say: Say
) -> tuple[Search, Path]:
    """And the folder for its report."""
    command = question.command
    repository = Repository(Path.cwd(), command.script.absolute().parent)
    line = repository.line(
        repository.commit(question.good, "--good"), repository.commit(question.bad, "--bad")
    )
    session = Session("bisect", options, say)
    for folder in (session.results_folder, session.report_folder):
        if not (folder / ".gitignore").exists():
            write_whole(folder / ".gitignore", "*\n")
    environment = session.environment(Where(python), command.needed)
    cell = session.cell(command, "script", environment.name)
    with session.journals(cell, question.criterion.figure, line, build) as journals:
        trees = (journals / "trees").resolve()
        trees.mkdir(parents=True, exist_ok=True)
        ours = (session.results_folder, session.report_folder)
        untracked = Untracked(repository, trees / "untracked", ours, say)
        history = Commits(repository, environment, trees, untracked, build, cell, say)
        comparer = _comparer(session, question, history, journals)
        found, line = _into_merges(repository, line, comparer, question.every)
        shutil.rmtree(trees)
    subjects = {
        c: concealed(repository.subject(c)) for c in (found.last_good, found.first_bad) if c
    }
    names = {commit: commit[:SHORT] for commit in line}
    return Search(
        found, names, comparer.machine, subjects=subjects, asked=comparer.claim
    ), session.report_folder
