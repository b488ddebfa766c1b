"""The releases of a package as a history, each in an environment of its own day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from packaging.version import Version

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments import clones
from perfrepro.environments.closest import Closest, write_set
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix
from perfrepro.environments.releases import Kind, releases
from perfrepro.environments.requested import Provider
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError
from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Cell, slug
from perfrepro.model.environment import Differences, Environment, Spec, differences
from perfrepro.model.measured import Measured
from perfrepro.model.privacy import scrub
from perfrepro.model.reasons.steps import ReleaseWithdrawn


@dataclass(frozen=True)
class Recipe:
    """What the environment of any release of a package is made from."""

    package: str
    also: tuple[str, ...] = ()  # is installed
    needed: tuple[str, ...] = ()  # is installed if it is well known
    python: str | None = None
    locks: str | None = None  # the folder that keeps them


class Supplier(Protocol):
    """All that a search needs the network for."""

    def versions(self, package: str, kind: Kind = "regular") -> list[str]:
        """Oldest first."""

    def environment(self, recipe: Recipe, release: str) -> Environment: ...

    def built(self, spec: Spec) -> Environment: ...

    def repository(self, package: str) -> str | None:
        """The address that its metadata declares."""

    def cloned(self, repository: str, wanted: Sequence[str] = ()) -> str:
        """As `environments.clones.cloned`."""


@dataclass(frozen=True)
class LocalSupplier:
    provider: Provider

    def versions(self, package: str, kind: Kind = "regular") -> list[str]:
        return [str(one.version) for one in releases(package) if one.kind == kind]

    def repository(self, package: str) -> str | None:
        return clones.declared_repository(package)

    def cloned(self, repository: str, wanted: Sequence[str] = ()) -> str:
        return clones.cloned(repository, wanted)

    def built(self, spec: Spec) -> Environment:
        with heavy_work():
            return self.provider.built(spec)

    def _spec(self, recipe: Recipe, release: str) -> Spec:
        name = slug(f"{recipe.package}-{release}").lower()
        folder = Path(recipe.locks, name) if recipe.locks else None
        if folder and (folder / "spec.yaml").exists():
            return read_matrix([folder.parent]).sets[name][0]
        wanted = [f"{recipe.package}=={release}", *recipe.also]
        spec = self.provider.pinned(wanted, recipe.needed, recipe.python)
        if folder and (lock := find_lock(spec)):
            write_set(folder, Closest(spec, lock, ()))
        return spec

    def environment(self, recipe: Recipe, release: str) -> Environment:
        name = f"{recipe.package}-{release}"
        try:
            return self.built(replace(self._spec(recipe, release), name=name))
        except Unreachable:
            raise
        except BuildError as error:
            return Environment(name, failure=scrub(" ".join(str(error).split())))


class Releases:
    def __init__(
        self, supplier: Supplier, recipe: Recipe, built: dict[str, Environment] | None = None
    ) -> None:
        """`built` has the releases that come with environments of their own."""
        self.supplier, self._recipe, self._built = supplier, recipe, dict(built or {})
        self.package = recipe.package

    def environment(self, release: str) -> Environment:
        if release not in self._built:
            self._built[release] = self.supplier.environment(self._recipe, release)
        return self._built[release]

    def with_withdrawn(self, found: Bisection) -> Bisection:
        """No search tries one, so it may be the first of its kind."""
        if not (found.last_good and found.first_bad):
            return found
        low, high = sorted(map(Version, (found.last_good, found.first_bad)))
        every = self.supplier.versions(self.package, "withdrawn")
        within = [one for one in every if low < Version(one) < high]
        skipped = found.skipped | dict.fromkeys(within, ReleaseWithdrawn())
        return replace(
            found, between=sorted([*found.between, *within], key=Version), skipped=skipped
        )

    def published_as(self, name: str, kept: Sequence[str]) -> "Releases":
        """With the same recipe, apart from the releases that are `kept` as they are."""
        built = {release: self.environment(release) for release in kept}
        return Releases(self.supplier, replace(self._recipe, package=name), built)

    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        environment = self.environment(point)
        return replace(cell, environment=environment.name), environment

    def against(self, newer: str, older: str) -> str:
        return f"with {self.package} {newer} than with {older}"

    def check(self, measured: Measured) -> None:
        """A package that shadows the locked one is a caveat already."""

    def differences(self, older: str | None, newer: str | None) -> Differences:
        """Between two locks, apart from the package itself."""
        if not (older and newer):
            return {}
        found = differences(self.environment(older), self.environment(newer))
        return {name: versions for name, versions in found.items() if name != self.package}
