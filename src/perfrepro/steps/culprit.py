"""Which of the packages in which two environments differ made a script slow, and which release?

The environments between the two are made of links, so the search solves and downloads nothing
until it turns to one package's releases.
"""

import math
import shutil
from dataclasses import replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.overlay import installed, mixed, moving_with
from perfrepro.errors import BuildError, InputError
from perfrepro.model.bisection import Bisection
from perfrepro.model.environment import Environment, differences
from perfrepro.model.judgement import Judgement
from perfrepro.model.profile import Account
from perfrepro.model.progress import Say
from perfrepro.model.search import Culprit, Search
from perfrepro.report.wording.numbers import listing
from perfrepro.steps import halving
from perfrepro.steps.bisect import Question, account_between, blame_between, comparer_for
from perfrepro.steps.hot import last_account
from perfrepro.steps.mixtures import Mixtures, hot_packages
from perfrepro.steps.releases import LocalSupplier, Recipe, Releases
from perfrepro.steps.session import Options, Session, Where

_PYTHON = "python"
_MOST_TOGETHER = 20  # packages, of which the first still stands for all


class _Held(Releases):
    """Each release takes the place of the package in one environment, whose other pins stay."""

    def __init__(self, own: Releases, ends: dict[str, Environment], under: Path) -> None:
        super().__init__(own.supplier, Recipe(own.package), ends)
        self._own, self._base, self._under = own, next(iter(ends.values())), under

    def environment(self, release: str) -> Environment:
        if release not in self._built:
            donor = self._own.environment(release)
            if not donor.failure and donor.minor != self._base.minor:
                donor = replace(donor, failure=f"it has no wheel for Python {self._base.minor}")
            if not donor.failure:
                moved = moving_with(self._base, donor, [self.package])
                donor = mixed(self._base, donor, moved, donor.name, self._under)
            self._built[release] = donor
        return self._built[release]


def _on_python(session: Session, packages: Environment, python: str) -> Environment | None:
    """The same pins, if they can be had for that Python."""
    pins = [f"{name}=={one.version}" for name, one in installed(packages).items() if name != "pip"]
    try:
        spec = session.provider.pinned(pins, (), python)
        with heavy_work():
            built = session.provider.built(replace(spec, name=f"{packages.name}-on-{python}"))
    except (BuildError, InputError):
        return None
    return built if built.minor == python else None


def _groups(good: Environment, bad: Environment, account: Account | None) -> list[list[str]]:
    """Those that must move together, with the hot libraries first."""
    hot = hot_packages(account)
    differing = [name for name in differences(good, bad) if name != _PYTHON]
    alone = {name: moving_with(good, bad, [name]) for name in differing}
    # What a package merely needs is tried before it.
    ranked = sorted(
        differing, key=lambda name: (hot.index(name) if name in hot else len(hot), len(alone[name]))
    )
    groups, moved = [], set[str]()
    for name in ranked:
        for one in sorted(alone[name], key=lambda other: len(alone.get(other, ()))):
            if group := [n for n in alone.get(one, ()) if n in alone and n not in moved]:
                groups.append(sorted(group, key=ranked.index))
                moved |= {*group}
    return groups


class _Inquiry:
    def __init__(self, session: Session, question: Question, journals: Path) -> None:
        self._session, self._question, self._journals = session, question, journals
        self.under = journals / "overlays"

    def packages(self, ends: dict[str, Environment]) -> tuple[Search, Environment, Environment]:
        """And the two environments that differ in the culprit alone."""
        session, history = self._session, Mixtures(ends, self.under)
        (first, good), (last, bad) = ends.items()
        comparer = comparer_for(session, self._question, history, self._journals)
        whole = comparer.compare(last, first, None)
        culprit, account = Culprit(whole, differences(good, bad)), None
        found, moves = Bisection(whole), {first: list[str]()}
        if whole.verdict == "reproduced":
            claim, built = comparer.between(last, first)
            account = last_account(session, claim, whole, built)
            moves |= self._moves(history, good, bad, account)
            moves[last] = moves.popitem()[1] if len(moves) > 1 else [_PYTHON]
            found = self._halved(list(moves), comparer.compare, whole)
        search = Search(
            Bisection(whole), {}, comparer.machine, asked=comparer.claim, account=account
        )
        if not (found.last_good and found.first_bad):
            return replace(search, culprit=culprit), good, bad
        moved = tuple(name for point in (*found.between, found.first_bad) for name in moves[point])
        culprit = replace(culprit, moved=moved, judged=found.claim, is_spread=found.spread)
        before, after = map(history.environment, (found.last_good, found.first_bad))
        return replace(search, found=Bisection(found.claim), culprit=culprit), before, after

    def _moves(
        self, history: Mixtures, good: Environment, bad: Environment, account: Account | None
    ) -> dict[str, list[str]]:
        """Each point with what it adds. The last is the bad environment itself."""
        base, donor, moves = good, bad, {}
        if good.minor != bad.minor:
            if other := _on_python(self._session, good, bad.minor):
                base, point = other, f"Python {bad.minor}"
                history.add(point, other, other, ())
                moves[point] = [_PYTHON]
            elif other := _on_python(self._session, bad, good.minor):
                donor = other
            else:
                return {"all": list(differences(good, bad))}
        moved: list[str] = []
        for group in _groups(base, donor, account):
            moved += group
            names = [
                f"{n} {donor.packages[n]}" if n in donor.packages else f"no {n}" for n in group
            ]
            point = listing(names[:3] + ["more"] * (len(names) > 3))
            point += f" after {len(moved) - len(group)} other changes" if moves else ""
            history.add(point, base, donor, tuple(moved))
            moves[point] = group
        if donor.python != bad.python or base.python != bad.python:
            moves["the rest"] = [_PYTHON]
        return moves

    def _halved(self, points: list[str], compare: halving.Compare, whole: Judgement) -> Bisection:
        """The hot library comes first, and is most often the one."""
        if len(points) > 2:
            alone = compare(points[1], points[0], math.sqrt(whole.ratio or 1), 0)
            if alone.verdict == "reproduced":
                judged = compare(points[1], points[0], None, -len(points))
                if judged.verdict == "reproduced":
                    is_less = (judged.high or math.inf) * whole.threshold < (whole.low or 0)
                    return Bisection(judged, points[0], points[1], spread=is_less)
        return halving.bisect(points, compare, ends=whole)

    def releases(self, search: Search, before: Environment, after: Environment) -> Search:
        """Of the first package that moved, from its fast release to its slow one."""
        assert search.culprit
        if len(search.culprit.moved) > _MOST_TOGETHER:
            return search
        session, package = self._session, search.culprit.moved[0]
        search = replace(search, package=package)
        if package == _PYTHON:
            fast, slow = before.python, after.python
            return replace(
                search,
                found=Bisection(search.found.claim, fast, slow),
                names={fast: fast, slow: slow},
            )
        try:
            fast, slow = (Version(one.packages[package]).public for one in (before, after))
        except (KeyError, InvalidVersion):  # it came or went
            return search
        supplier, (low, high) = LocalSupplier(session.provider), sorted(map(Version, (fast, slow)))
        inner = [one for one in supplier.versions(package) if low < Version(one) < high]
        points = [fast, *(inner if Version(fast) == low else inner[::-1]), slow]
        if fast == slow:  # two builds of one release
            return search
        own = Releases(supplier, Recipe(package, python=before.minor))
        history = _Held(own, {fast: before, slow: after}, self.under)
        comparer = comparer_for(session, self._question, history, self._journals)
        found = halving.bisect(points, comparer.compare, self._question.every)
        search = replace(
            search,
            found=found,
            names={point: point for point in points},
            differences=history.differences(found.last_good, found.first_bad),
            account=account_between(session, comparer, found) or search.account,
        )
        blame = blame_between(session, self._question, history, search, self._journals)
        return replace(search, blame=blame)


def bisect_environments(question: Question, options: Options, say: Say) -> tuple[Search, Path]:
    """And the folder for its report. The question's ends name environments."""
    session, needed = Session("bisect", options, say), question.command.needed
    asked = [Where(environment=text) for text in (question.good, question.bad)]
    built = session.environments([(where, needed) for where in asked])
    for option, one in zip(("--good-env", "--bad-env"), built, strict=True):
        if one.failure:
            raise BuildError(f"{option} cannot be had: {one.failure}")
    if not differences(*built):
        raise InputError("--good-env and --bad-env have the same Python and the same releases")
    names = [where.shown for where in asked]
    names = names if names[0] != names[1] else ["the good environment", "the bad one"]
    cell = session.cell(question.command, "script", "")
    identities = [one.identity for one in built]
    with session.journals(cell, question.criterion.identity, identities) as journals:
        inquiry = _Inquiry(session, question, journals)
        search, before, after = inquiry.packages(dict(zip(names, built, strict=True)))
        if search.culprit and search.culprit.moved:
            search = inquiry.releases(search, before, after)
        shutil.rmtree(inquiry.under, ignore_errors=True)
    return search, session.report_folder
