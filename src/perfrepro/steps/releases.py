"""The releases of a package as a history, each in an environment of its own day."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.closest import Closest, write_set
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import read_matrix
from perfrepro.environments.requested import Provider
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError
from perfrepro.model.case import Cell, slug
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.measured import Measured
from perfrepro.model.privacy import scrub


class Releases:
    def __init__(
        self,
        provider: Provider,
        package: str,
        also: Sequence[str],
        needed: Sequence[str],
        python: str | None,
        locks: Path | None = None,
    ) -> None:
        """`also` is installed, and of `needed` what is well known. Locks are kept in `locks`."""
        self._provider, self._also, self._needed = provider, also, needed
        self._python, self._locks = python, locks
        self.package = package
        self.environments: dict[str, Environment] = {}  # by release

    def _spec(self, release: str) -> Spec:
        folder = self._locks and self._locks / slug(f"{self.package}-{release}").lower()
        if folder and (folder / "spec.yaml").exists():
            return read_matrix([folder.parent]).sets[folder.name][0]
        wanted = [f"{self.package}=={release}", *self._also]
        spec = self._provider.pinned(wanted, self._needed, self._python)
        if folder and (lock := find_lock(spec)):
            write_set(folder, Closest(spec, lock, ()))
        return spec

    def environment(self, release: str) -> Environment:
        name = f"{self.package}-{release}"
        if release not in self.environments:
            try:
                spec = self._spec(release)
                with heavy_work():
                    self.environments[release] = self._provider.built(replace(spec, name=name))
            except Unreachable:
                raise
            except BuildError as error:
                why = scrub(" ".join(str(error).split()))
                self.environments[release] = Environment(name, failure=why)
        return self.environments[release]

    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        environment = self.environment(point)
        return replace(cell, environment=environment.name), environment

    def against(self, newer: str, older: str) -> str:
        return f"with {self.package} {newer} than with {older}"

    def check(self, measured: Measured) -> None:
        """A package that shadows the locked one is a caveat already."""

    def differences(self, older: str | None, newer: str | None) -> dict[str, list[str | None]]:
        """Between two locks, apart from the package itself."""
        if not (older and newer):
            return {}
        old, new = (
            {"python": e.python, **e.packages} for e in map(self.environment, (older, newer))
        )
        names = sorted((old.keys() | new.keys()) - {self.package})
        return {n: [old.get(n), new.get(n)] for n in names if old.get(n) != new.get(n)}
