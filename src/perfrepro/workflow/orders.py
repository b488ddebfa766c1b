"""A search on a cluster's node has the submit host ask the index and build, through files.

Compute nodes often have no network, and a search chooses its releases as it goes.
"""

import shutil
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from perfrepro import deadline, stored
from perfrepro.environments import cache
from perfrepro.environments.releases import Kind
from perfrepro.errors import BuildError, InputError
from perfrepro.model.environment import Environment, Spec
from perfrepro.steps.releases import Recipe, Supplier
from perfrepro.steps.triage.setbacks import Shown

_LOOK_SECONDS = 0.5
MendIssue = Callable[[str, Shown], bool]


@dataclass(frozen=True)
class Order:
    """A kind of release asks for the versions of that kind."""

    what: Kind | Literal["environment", "built", "repository", "cloned", "mend"]
    subject: str  # a package, a release, a repository or an issue
    recipe: Recipe | None = None
    wanted: tuple[str, ...] = ()
    spec: Spec | None = None
    shown: Shown | None = None


@dataclass(frozen=True)
class Delivery:
    texts: tuple[str, ...] = ()
    environment: Environment | None = None
    error: str | None = None


@dataclass(frozen=True)
class SubmitHost:
    """The supplier of a job on a node. The job's time limit ends a wait that nobody answers."""

    folder: Path

    def _delivered(self, order: Order) -> Delivery:
        name = uuid.uuid4().hex
        stored.save(self.folder / f"{name}.order", order)
        delivery = self.folder / f"{name}.delivery"
        while delivery not in self.folder.iterdir():  # NFS remembers that a name was missing
            deadline.check()
            time.sleep(_LOOK_SECONDS)
        found = stored.load(Delivery, delivery)
        delivery.unlink()
        if found.error:
            raise BuildError(found.error)
        return found

    def versions(self, package: str, kind: Kind = "regular") -> list[str]:
        return list(self._delivered(Order(kind, package)).texts)

    def _held(self, order: Order) -> Environment:
        built = self._delivered(order).environment
        assert built
        if not built.failure:
            cache.hold(built.identity)
        return built

    def environment(self, recipe: Recipe, release: str) -> Environment:
        return self._held(Order("environment", release, recipe))

    def built(self, spec: Spec) -> Environment:
        return self._held(Order("built", spec.name, spec=spec))

    def mend(self, issue: str, shown: Shown) -> bool:
        return bool(self._delivered(Order("mend", issue, shown=shown)).texts)

    def repository(self, package: str) -> str | None:
        return next(iter(self._delivered(Order("repository", package)).texts), None)

    def cloned(self, repository: str, wanted: Sequence[str] = ()) -> str:
        return self._delivered(Order("cloned", repository, wanted=tuple(wanted))).texts[0]


def _filled(file: Path, supplier: Supplier, mend: MendIssue | None) -> Delivery:
    try:
        order = stored.load(Order, file)
        if order.what == "mend":
            assert mend and order.shown
            return Delivery((order.subject,) if mend(order.subject, order.shown) else ())
        if order.what == "built":
            assert order.spec
            return Delivery(environment=supplier.built(order.spec))
        if order.what == "environment":
            assert order.recipe
            return Delivery(environment=supplier.environment(order.recipe, order.subject))
        if order.what == "cloned":
            return Delivery((supplier.cloned(order.subject, order.wanted),))
        if order.what == "repository":
            return Delivery(tuple(filter(None, [supplier.repository(order.subject)])))
        return Delivery(tuple(supplier.versions(order.subject, order.what)))
    except (BuildError, InputError, OSError) as error:
        return Delivery(error=str(error))
    except Exception as error:  # a job must not wait for a thread that has died
        return Delivery(error=repr(error))


def serve(folder: Path, supplier: Supplier, mend: MendIssue | None = None) -> None:
    """Fills orders in the background, for as long as this process lives."""

    def fill(file: Path) -> None:
        stored.save(file.with_suffix(".delivery"), _filled(file, supplier, mend))
        file.unlink()

    def work() -> None:
        while True:
            for file in folder.glob("*.order"):
                taken = file.rename(file.with_suffix(".taken"))
                threading.Thread(target=fill, args=(taken,), daemon=True).start()
            time.sleep(_LOOK_SECONDS)

    shutil.rmtree(folder, ignore_errors=True)
    threading.Thread(target=work, daemon=True).start()
