"""The search between two releases, for a slowdown that came or went."""

import itertools
import math
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from packaging.version import Version

from perfrepro.environments.clones import is_address
from perfrepro.environments.overlay import installed
from perfrepro.errors import BuildError, InputError
from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Claim
from perfrepro.model.commits import Blame, Jump
from perfrepro.model.frameworks import main_package, nightly_name
from perfrepro.model.profile import Account
from perfrepro.model.progress import ONGOING
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import steps as reasons
from perfrepro.steps import halving
from perfrepro.steps.blame.overlays import Overlays
from perfrepro.steps.blame.suspects import hot_functions, suspects
from perfrepro.steps.blame.swapping import compiled_change
from perfrepro.steps.blame.upstream import Upstream
from perfrepro.steps.history import PointComparer
from perfrepro.steps.releases import Releases
from perfrepro.steps.session import Session

_MOST_JUMPS, _MOST_SUSPECTS = 4, 8


@dataclass(frozen=True)
class Question:
    """The slow side of `claim` takes `ratio` times as long in the `slow` release."""

    releases: Releases
    slow: str
    fast: str
    ratio: float
    claim: Claim
    repository: str | None
    account: Account | None = None
    loaded: tuple[str, ...] = ()  # the packages that the code imports

    @property
    def in_order(self) -> list[str]:
        return sorted((self.slow, self.fast), key=Version)

    @property
    def is_fix(self) -> bool:
        return self.in_order[0] == self.slow


class _Jumps:
    def __init__(self, upstream: Upstream, overlays: Overlays, is_fix: bool) -> None:
        self._upstream, self._overlays, self._is_fix = upstream, overlays, is_fix
        self._parents: dict[str, str] = {}

    def points(self, line: Sequence[str]) -> list[str]:
        """Its start, and the commits that change the package's Python or data files."""
        pairs = list(itertools.pairwise(line))
        self._parents |= {commit: parent for parent, commit in pairs}
        if not (paths := self._overlays.pathspecs()):
            return [line[0]]
        given = "".join(f"{commit} {parent}\n" for parent, commit in pairs)
        words = ("diff-tree", "--stdin", "-r", "--name-only", "--", *paths)
        listed = set(self._upstream.text(*words, given=given).splitlines())
        return [line[0], *(commit for commit in line[1:] if commit in listed)]

    def _within_merge(self, jump: Jump) -> Jump:
        """It stands only if its branch does not show the jump."""
        merge = jump.commit
        branch = not jump.untested and self._upstream.merged(self._parents[merge.hash], merge.hash)
        inner = next(self.among(self.points(branch)), None) if branch else None
        if (
            inner
            and not inner.untested
            and (inner.judged.ratio or 1) ** 2 > (jump.judged.ratio or 1)
        ):
            return replace(
                inner, commit=replace(inner.commit, pull=inner.commit.pull or merge.pull)
            )
        return jump

    def among(self, points: Sequence[str]) -> Iterator[Jump]:
        """First the one that holds the middle of the change, and then those beside it."""
        if len(points) < 2:
            return
        way = points[::-1] if self._is_fix else points
        found = halving.bisect(way, self._overlays.compare)
        if not (found.last_good and found.first_bad):
            return
        earlier, later = sorted(map(points.index, (found.last_good, found.first_bad)))
        judged = found.claim
        if (earlier, later) == (0, len(points) - 1):  # its ends may have stood on two wheels
            judged = self._overlays.compare(way[-1], way[0], None, -len(points))
        if judged.verdict == "reproduced" and points[later] in self._parents:
            commit = self._upstream.described(points[later])
            yield self._within_merge(Jump(commit, judged, later - earlier - 1))
        before, after = (found.after, found.before) if self._is_fix else (found.before, found.after)
        if before:
            yield from self.among(points[: earlier + 1])
        if after:
            yield from self.among(points[later:])


def _is_in_wheels(overlays: Overlays, points: Sequence[str], question: Question) -> bool:
    halfway = math.sqrt(question.ratio)
    for commit in dict.fromkeys((points[len(points) // 2], points[0], points[-1])):
        if judged := overlays.across(commit, question.slow, question.fast, halfway):
            return judged.verdict == "reproduced"
    return False


def _nightlies(session: Session, question: Question, journals: Path) -> Bisection | None:
    releases, (older, newer) = question.releases, question.in_order
    name = nightly_name(releases.package)
    every = releases.supplier.versions(name, "nightly")
    between = [one for one in every if Version(older) < Version(one) < Version(newer)]
    if not between:
        return None
    history = releases.published_as(name, (older, newer))
    comparer = PointComparer(session, history, question.claim, "The slow side", journals)
    points = [older, *between, newer]
    found = halving.bisect(points[::-1] if question.is_fix else points, comparer.compare)
    return found if found.first_bad and len(found.between) < len(between) else None


def _days(nightlies: Bisection | None) -> Iterator[str]:
    """A nightly's number begins with its day, give or take one."""
    ends = (nightlies.last_good, nightlies.first_bad) if nightlies else ()
    for version, option, more in zip(
        sorted(filter(None, ends), key=Version), ("since", "until"), (-1, 2), strict=False
    ):
        if day := re.search(r"\.dev(20\d\d[01]\d[0-3]\d)", version):
            yield f"--{option}={datetime.strptime(day[1], '%Y%m%d') + timedelta(more):%F}T00:00Z"


def _by_overlays(
    overlays: Overlays, upstream: Upstream, line: list[str], question: Question, found: Blame
) -> Iterator[Blame]:
    """The older release's tag stands before the line, since that is sure to run."""
    releases, jumps = question.releases, _Jumps(upstream, overlays, question.is_fix)
    package, points = releases.package, jumps.points(line)
    points = list(dict.fromkeys([overlays.tags[question.in_order[0]], *points]))
    if _is_in_wheels(overlays, points, question):
        yield replace(
            found,
            why_not=reasons.NotInPythonFiles(package, _others(question), _has_compiled(question)),
        )
        return
    for jump in itertools.islice(jumps.among(points), _MOST_JUMPS):
        every = sorted((*found.jumps, jump), key=lambda one: upstream.height(one.commit.hash))
        yield (found := replace(found, jumps=tuple(every)))
    if not found.jumps:
        holder = question.account and question.account.holder
        is_native = bool(holder and holder.function.is_native)
        yield replace(found, why_not=reasons.OverlaysShowNothing(package, is_native))


def _opened(session: Session, question: Question) -> tuple[Upstream, list[str]] | Reason:
    """With the commits of the two releases."""
    repository, releases = question.repository, question.releases
    if repository is None:
        return reasons.NoRepository(releases.package)
    session.say(f"reading the history of {repository}{ONGOING}")
    try:
        upstream = Upstream(repository, releases.supplier)
        commits = {one: upstream.commit_of(releases.package, one) for one in question.in_order}
    except BuildError as error:
        session.say(f"{repository} cannot be cloned ({error}); --repository takes a clone of it")
        return reasons.RepositoryUnreachable(repository)
    missing = (reasons.NoTag(release) for release, commit in commits.items() if not commit)
    return next(missing, None) or (upstream, list(filter(None, commits.values())))


def _others(question: Question) -> tuple[str, ...]:
    releases = question.releases
    others = releases.differences(*question.in_order).keys() & {"python", *question.loaded}
    return tuple(sorted(name for name in others if main_package(name) != releases.package))


def _has_compiled(question: Question) -> bool:
    every = installed(question.releases.environment(question.slow)).items()
    own = (one for name, one in every if main_package(name) == question.releases.package)
    return any(".so" in path.suffixes for one in own for path in one.files)


def _by_wheels(session: Session, question: Question, journals: Path) -> Reason | None:
    holder = question.account.holder if question.account else None
    if not (
        holder
        and holder.function.is_native
        and holder.function.package == question.releases.package
    ):
        return None
    slow, fast = map(question.releases.environment, (question.slow, question.fast))
    return compiled_change(session, question.claim, (slow, fast), question.ratio, holder, journals)


def blame(session: Session, question: Question, journals: Path) -> Iterator[Blame]:
    """Ever fuller answers."""
    releases, repository = question.releases, str(question.repository)
    found, opened = Blame(question.ratio), _opened(session, question)
    if isinstance(opened, Reason):
        yield (found := replace(found, no_history=opened))
        if why := _by_wheels(session, question, journals):
            yield (found := replace(found, why_not=why))
            yield replace(found, nightlies=_nightlies(session, question, journals))
        return
    upstream, (older, newer) = opened
    address = (
        repository if is_address(repository) else releases.supplier.repository(releases.package)
    )
    found = replace(found, address=address)
    ends = zip(question.in_order, (older, newer), strict=True)
    tags = {release: (releases.environment(release), commit) for release, commit in ends}
    # A release's tag lies on a side branch, so the range starts where the two part.
    base = upstream.text("merge-base", older, newer)
    try:
        line = upstream.line(base, newer)
    except InputError:
        line = [base]
    overlays = Overlays(session, upstream, releases.package, tags, question.claim, journals)
    for found in _by_overlays(overlays, upstream, line, question, found):  # noqa: B020
        yield found
    shutil.rmtree(overlays.folder, ignore_errors=True)
    if found.commit:
        return
    if not found.jumps:
        yield (found := replace(found, nightlies=_nightlies(session, question, journals)))
    functions = hot_functions(question.account, releases.package)
    every = suspects(upstream, functions, (base, newer), list(_days(found.nightlies)))
    listed = tuple(map(upstream.described, every[:_MOST_SUSPECTS]))
    yield replace(found, suspects=listed, more_suspects=len(every) - len(listed))
