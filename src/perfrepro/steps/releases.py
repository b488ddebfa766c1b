"""The releases of a package as a history, each in an environment of its own day."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.closest import Closest, write_set
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix
from perfrepro.environments.releases import regular
from perfrepro.environments.requested import Provider
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError
from perfrepro.model.case import Cell, slug
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.explanation import Differences
from perfrepro.model.measured import Measured
from perfrepro.model.privacy import scrub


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

    def versions(self, package: str) -> list[str]:
        """Oldest first."""

    def environment(self, recipe: Recipe, release: str) -> Environment: ...


@dataclass(frozen=True)
class LocalSupplier:
    provider: Provider

    def versions(self, package: str) -> list[str]:
        return [str(one.version) for one in regular(package)]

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
            spec = self._spec(recipe, release)
            with heavy_work():
                return self.provider.built(replace(spec, name=name))
        except Unreachable:
            raise
        except BuildError as error:
            return Environment(name, failure=scrub(" ".join(str(error).split())))


class Releases:
    def __init__(
        self, supplier: Supplier, recipe: Recipe, built: dict[str, Environment] | None = None
    ) -> None:
        """`built` has the releases that come with environments of their own."""
        self._supplier, self._recipe, self._built = supplier, recipe, dict(built or {})
        self.package = recipe.package

    def environment(self, release: str) -> Environment:
        if release not in self._built:
            self._built[release] = self._supplier.environment(self._recipe, release)
        return self._built[release]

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
        old, new = (
            {"python": e.python, **e.packages} for e in map(self.environment, (older, newer))
        )
        names = sorted((old.keys() | new.keys()) - {self.package})
        return {n: [old.get(n), new.get(n)] for n in names if old.get(n) != new.get(n)}
