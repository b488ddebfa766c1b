"""Is it the package, or another that its locks differ in? Environments made of two tell."""

import math
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.overlay import installed, mixed, moving_with
from perfrepro.model.bisection import Bisection, Companion
from perfrepro.model.case import Cell, slug
from perfrepro.model.environment import Environment, differences
from perfrepro.model.frameworks import main_package
from perfrepro.model.measured import Measured
from perfrepro.model.profile import Account
from perfrepro.steps.history import PointComparer
from perfrepro.steps.releases import Releases

_MOST_COMPANIONS = 3  # that are tried


class Mixtures:
    """Environments with some packages of another. A point says how one is made."""

    def __init__(self, ends: Mapping[str, Environment], under: Path) -> None:
        self._made, self._under = dict(ends), under
        self._recipes: dict[str, tuple[Environment, Environment, Sequence[str]]] = {}

    def add(self, point: str, base: Environment, donor: Environment, moved: Sequence[str]) -> None:
        self._recipes[point] = base, donor, moved

    def environment(self, point: str) -> Environment:
        if point not in self._made:
            with heavy_work():
                self._made[point] = mixed(*self._recipes[point], slug(point), self._under)
        return self._made[point]

    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        environment = self.environment(point)
        return replace(cell, environment=environment.name), environment

    def against(self, newer: str, older: str) -> str:
        return f"with {newer} than with {older}"

    def check(self, measured: Measured) -> None:
        """A mixture is an environment like any other."""


@contextmanager
def folder_for(journals: Path, purpose: str) -> Iterator[Path]:
    """Mixtures are links into the cache, so none is kept."""
    try:
        yield journals / f"{purpose}-mixtures"
    finally:
        shutil.rmtree(journals / f"{purpose}-mixtures", ignore_errors=True)


def hot_packages(account: Account | None) -> list[str | None]:
    hot = account.hot if account else ()
    return [function.package for one in hot for function in (one.function, *one.callers)]


def parts_of(package: str, *environments: Environment) -> list[str]:
    names = (name for one in environments for name in installed(one))
    return list(dict.fromkeys(name for name in names if package in (name, main_package(name))))


def _used(environment: Environment, loaded: Collection[str]) -> set[str]:
    every = installed(environment).items()
    return {name for name, one in every if any(file.parts[0] in loaded for file in one.files)}


def _companion(
    found: Companion, releases: Releases, comparer: PointComparer, least: float, under: Path
) -> Companion:
    slow, fast = map(releases.environment, (found.slow, found.fast))
    for name, (old, new) in list(found.differences.items())[:_MOST_COMPANIONS]:
        moved = moving_with(slow, fast, [name])
        if old and new and releases.package not in map(main_package, moved):
            history = Mixtures({f"{name} {new}": slow}, under)
            history.add(f"{name} {old}", slow, fast, moved)
            judged = comparer.over(history).weighed(f"{name} {new}", f"{name} {old}", "lesser")
            if judged.verdict == "reproduced" and (judged.ratio or 1) >= least:
                return replace(found, package=name, judged=judged)
    return found


def controlled(
    found: Bisection,
    releases: Releases,
    comparer: PointComparer,
    under: Path,
    account: Account | None = None,
) -> Bisection:
    """It names no release if the fast one is slow too among the slow one's other packages."""
    if not (found.last_good and found.first_bad and found.claim.ratio):
        return found
    slow, fast = map(releases.environment, (found.first_bad, found.last_good))
    if slow.minor != fast.minor:
        return found
    moved = moving_with(slow, fast, parts_of(releases.package, slow, fast))
    used = _used(slow, comparer.loaded) | _used(fast, comparer.loaded)
    others = {n: pair for n, pair in differences(fast, slow).items() if n in used - {*moved}}
    if not others:
        return found
    point, halfway = f"{releases.package} {found.last_good}", math.sqrt(found.claim.ratio)
    alone = f"{point} beside the packages of {found.first_bad}"
    history = Mixtures({point: fast}, under)
    history.add(alone, slow, fast, moved)
    verdict = comparer.over(history).compare(alone, point, halfway).verdict
    if verdict != "reproduced":
        return replace(found, held=tuple(others) if verdict == "not-reproduced" else ())
    hot = hot_packages(account)
    ranked = dict(sorted(others.items(), key=lambda one: [*hot, one[0]].index(one[0])))
    companion = Companion(found.first_bad, found.last_good, ranked)
    companion = _companion(companion, releases, comparer, halfway, under)
    return replace(found, last_good=None, first_bad=None, between=[], companion=companion)
