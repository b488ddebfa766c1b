"""Finds the release of a package, or the commit, at which a script became slow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from perfrepro.cases.command import Command
from perfrepro.environments.pastes import normal_name
from perfrepro.environments.releases import PYTHONS, existing_first, regular, releases
from perfrepro.errors import InputError
from perfrepro.model.bisection import Bisection
from perfrepro.model.commits import SHORT, Blame
from perfrepro.model.profile import Account
from perfrepro.model.progress import Say
from perfrepro.model.search import Search
from perfrepro.model.secrets import concealed
from perfrepro.steps import halving, mixtures
from perfrepro.steps.blame import search as blaming
from perfrepro.steps.blame.suspects import hot_functions, hunks
from perfrepro.steps.commits import Revisions
from perfrepro.steps.history import History, PointComparer
from perfrepro.steps.hot import last_account
from perfrepro.steps.releases import LocalSupplier, Recipe, Releases
from perfrepro.steps.repository import Repository
from perfrepro.steps.session import Criterion, Options, Session, Where


@dataclass(frozen=True)
class Question:
    command: Command
    good: str
    bad: str
    criterion: Criterion
    every: bool = False  # measure all points, in place of halving
    to_commit: bool = False  # it goes on from a release
    repository: str | None = None  # in place of the package's own
    is_fix: bool = False  # the good end is the later one


def _range(package: str, question: Question) -> tuple[list[str], str | None]:
    """The releases from the good to the bad one, and a Python that both of these have."""
    known = {release.version: release for release in releases(package)}
    if not known:
        raise InputError(f'the package index has no "{package}" with a wheel for Linux')
    ends = []
    good, bad = question.good, question.bad
    given = {"--bad": bad, "--fixed": good} if question.is_fix else {"--good": good, "--bad": bad}
    for option, text in given.items():
        try:
            ends.append(known[Version(text)])
        except (InvalidVersion, KeyError):
            some = ", ".join(str(release.version) for release in regular(package)[-25:])
            raise InputError(
                f"{option}: {package} has no release {text} with a wheel for Linux; it has {some}"
            ) from None
    first, last = ends
    if first.version >= last.version:
        raise InputError("{} must be an earlier release than {}".format(*given))
    inner = [one for one in regular(package) if first.version < one.version < last.version]
    shared = [python for python in PYTHONS if python in first.dates and python in last.dates]
    shared = existing_first(shared, next(iter(first.dates.values())))
    versions = [str(one.version) for one in (first, *inner, last)]
    return versions[::-1] if question.is_fix else versions, shared[0] if shared else None


def comparer_for(
    session: Session, question: Question, history: History, journals: Path
) -> PointComparer:
    cell = session.cell(question.command, "script", "")
    claim = question.criterion.claim(session.name, "", cell, cell)
    return PointComparer(session, history, claim, question.command.shown, journals)


def account_between(session: Session, comparer: PointComparer, found: Bisection) -> Account | None:
    if not (found.last_good and found.first_bad):
        return None
    claim, built = comparer.between(found.first_bad, found.last_good)
    return last_account(session, claim, found.claim, built)


def blame_between(
    session: Session, question: Question, history: Releases, search: Search, journals: Path
) -> Blame | None:
    found = search.found
    if not (question.to_commit and found.last_good and found.first_bad and search.asked):
        return None
    asked = blaming.Question(
        history,
        slow=found.first_bad,
        fast=found.last_good,
        ratio=found.claim.ratio or 1,
        claim=search.asked,
        repository=question.repository or history.supplier.repository(history.package),
        account=search.account,
        loaded=question.command.needed,
    )
    return list(blaming.blame(session, asked, journals))[-1]


def bisect_releases(
    question: Question, package: str, also: Sequence[str], options: Options, say: Say
) -> tuple[Search, Path]:
    """And the folder for its report. `also` are more requirements."""
    name = normal_name(package)
    if not name.replace("-", "").isalnum():
        raise InputError(f'--package: "{package}" is not the name of a package')
    versions, python = _range(name, question)
    session = Session("bisect", options, say)
    recipe = Recipe(name, tuple(also), tuple(question.command.needed), python)
    history = Releases(LocalSupplier(session.provider), recipe)
    cell = session.cell(question.command, "script", name)
    with session.journals(cell, question.criterion.identity, versions) as journals:
        comparer = comparer_for(session, question, history, journals)
        found = halving.bisect(versions, comparer.compare, question.every)
        account = account_between(session, comparer, found)
        with mixtures.folder_for(journals, "releases") as under:
            found = mixtures.controlled(found, history, comparer, under, account)
        pair = (found.last_good, found.first_bad)
        search = Search(
            found,
            {version: version for version in versions},
            comparer.machine,
            name,
            history.differences(*pair[::-1] if question.is_fix else pair),
            asked=comparer.claim,
            account=account,
            is_fix=question.is_fix,
            held=tuple(also),
        )
        blame = blame_between(session, question, history, search, journals)
    return replace(search, blame=blame), session.report_folder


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
    ends = Revisions(command, (question.good, question.bad), ("--good", "--bad"))
    repository = ends.repository
    line, session = repository.line(*ends.commits), Session("bisect", options, say)
    environment = session.environment(Where(python), command.needed)
    cell = session.cell(command, "script", environment.name)
    with (
        session.journals(cell, question.criterion.identity, line, build) as journals,
        ends.history(session, environment, cell, journals, build) as history,
    ):
        comparer = comparer_for(session, question, history, journals)
        found, line = _into_merges(repository, line, comparer, question.every)
        account = account_between(session, comparer, found)
    pair = list(filter(None, (found.last_good, found.first_bad)))
    touching = hunks(repository, hot_functions(account), "diff", *pair) if account else ()
    search = Search(
        found,
        {commit: commit[:SHORT] for commit in line},
        comparer.machine,
        subjects={commit: repository.described(commit).subject for commit in pair},
        asked=comparer.claim,
        account=account,
        hunks=tuple(concealed(f"--- {path}\n{text}") for _, path, text in touching),
    )
    return search, session.report_folder
