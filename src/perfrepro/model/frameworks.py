"""The one table of frameworks. Other lists of them are made from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Framework:
    name: str  # as it is imported, and as PyPI names it
    is_backend: bool = True  # it computes by itself, and has a part in `probe/frameworks/`
    other_names: tuple[str, ...] = ()  # under which the same code is published
    companions: tuple[str, ...] = ()  # built for one release of it, so they move with it
    parts: tuple[str, ...] = ()  # those companions that nobody uses by themselves
    modules: tuple[str, ...] = ()  # which its own wheel holds besides


# One that is built on others comes before them: a report that uses both is about the first.
TABLE = (
    Framework("keras", is_backend=False, other_names=("keras-nightly",)),
    Framework(
        "torch",
        companions=("torchvision", "torchaudio", "triton"),
        modules=("torchgen", "functorch"),
    ),
    Framework("jax", companions=("jaxlib",), parts=("jaxlib",)),
    Framework("tensorflow", other_names=("tensorflow-cpu", "tf-nightly")),
)
BY_NAME = {one.name: one for one in TABLE}
FRAMEWORKS = tuple(BY_NAME)
BACKENDS = tuple(one.name for one in TABLE if one.is_backend)
# Every package of a framework. A report lists their versions.
PACKAGES = tuple(name for one in TABLE for name in (one.name, *one.other_names, *one.companions))
PARTS = tuple(name for one in TABLE for name in one.parts)
# What they all compute with.
NUMERIC = ("numpy", "scipy")


def version_of(packages: Mapping[str, str], name: str) -> str | None:
    """Under any of the names by which it is published."""
    forms = (name, *(BY_NAME[name].other_names if name in BY_NAME else (f"{name}-cpu",)))
    return next((packages[form] for form in forms if form in packages), None)


def main_package(name: str) -> str:
    """The framework that a package is, or is a part of; or else the package itself."""
    own = (one.name for one in TABLE if name in (*one.other_names, *one.parts))
    return next(own, name)


def nightly_name(package: str) -> str:
    """Under which its development builds are published. It is never guessed."""
    names = BY_NAME[package].other_names if package in BY_NAME else ()
    return next((name for name in names if name.endswith("-nightly")), package)


def main_first(packages: Iterable[str], title: str) -> list[str]:
    """Frameworks, then those that the title names, and what the others compute with last."""

    def rank(name: str) -> tuple[int, bool, int]:
        place = FRAMEWORKS.index(name) if name in FRAMEWORKS else len(FRAMEWORKS)
        return (
            place,
            name not in title.lower(),
            NUMERIC[::-1].index(name) if name in NUMERIC else -1,
        )

    return sorted(packages, key=rank)
