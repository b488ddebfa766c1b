"""A search on a cluster's node has the submit host ask the index and build, through files.

Compute nodes often have no network, and a search chooses its releases as it goes.
"""

import shutil
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from perfrepro import stored
from perfrepro.environments.releases import Kind
from perfrepro.errors import BuildError, InputError
from perfrepro.model.environment import Environment
from perfrepro.steps.releases import Recipe, Supplier

_LOOK_SECONDS = 0.5


@dataclass(frozen=True)
class Order:
    what: Kind | Literal["environment", "repository", "cloned"]  # a kind asks for such releases
    subject: str  # a package, a release or a repository
    recipe: Recipe | None = None
    wanted: tuple[str, ...] = ()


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
            time.sleep(_LOOK_SECONDS)
        found = stored.load(Delivery, delivery)
        delivery.unlink()
        if found.error:
            raise BuildError(found.error)
        return found

    def versions(self, package: str, kind: Kind = "regular") -> list[str]:
        return list(self._delivered(Order(kind, package)).texts)

    def environment(self, recipe: Recipe, release: str) -> Environment:
        built = self._delivered(Order("environment", release, recipe)).environment
        assert built
        return built

    def repository(self, package: str) -> str | None:
        return next(iter(self._delivered(Order("repository", package)).texts), None)

    def cloned(self, repository: str, wanted: Sequence[str] = ()) -> str:
        return self._delivered(Order("cloned", repository, wanted=tuple(wanted))).texts[0]


def _filled(file: Path, supplier: Supplier) -> Delivery:
    try:
        order = stored.load(Order, file)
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


def serve(folder: Path, supplier: Supplier) -> None:
    """Fills orders in the background, for as long as this process lives."""

    def work() -> None:
        while True:
            for file in folder.glob("*.order"):
                stored.save(file.with_suffix(".delivery"), _filled(file, supplier))
                file.unlink()
            time.sleep(_LOOK_SECONDS)

    shutil.rmtree(folder, ignore_errors=True)
    threading.Thread(target=work, daemon=True).start()
