"""The releases of a package that the user's index offers as wheels for Linux."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from perfrepro.environments.index import files_on, pypi_page
from perfrepro.environments.wheels import fitting_tags
from perfrepro.errors import BuildError

# The probe needs 3.8. The first is the default, and the nearest to it is taken where it cannot be.
PYTHONS = ("3.12", "3.11", "3.13", "3.10", "3.14", "3.9", "3.8", "3.15")
Kind = Literal["regular", "nightly", "withdrawn"]


@dataclass(frozen=True)
class Release:
    version: Version
    dates: dict[str, str | None]  # for each Python that it has a wheel for, the day that came out
    withdrawn: bool = False

    @property
    def kind(self) -> Kind | None:
        """None for a release candidate, and for a nightly build that was withdrawn."""
        if self.version.is_prerelease:
            return "nightly" if self.version.is_devrelease and not self.withdrawn else None
        return "withdrawn" if self.withdrawn else "regular"


def _allows(requirement: str | None, python: str) -> bool:
    try:
        return f"{python}.99" in SpecifierSet(requirement or "")
    except InvalidSpecifier:
        return True


@functools.cache
def releases(name: str, from_source: bool = False) -> list[Release]:
    """Oldest first."""
    found: dict[Version, Release] = {}
    for file in sorted(files_on(pypi_page(name)), key=lambda file: file.uploaded):
        source = re.fullmatch(r".+-(\d[\d.]*\d)\.(?:tar\.gz|zip)", file.name)
        try:
            _, version, _, tags = parse_wheel_filename(file.name)
        except InvalidWheelFilename:
            if not (source and from_source):
                continue
            version, tags = Version(source[1]), frozenset(fitting_tags(PYTHONS[0])[-1:])
        for python in PYTHONS:
            if not tags.isdisjoint(fitting_tags(python)) and _allows(file.requires_python, python):
                release = found.setdefault(version, Release(version, {}, file.withdrawn))
                release.dates.setdefault(python, file.uploaded[:10] or None)
    return [found[version] for version in sorted(found)]


def is_published(name: str, version: Version) -> bool:
    """In any form, also one that cannot be installed here."""
    own = re.compile(rf"-{re.escape(str(version))}(?:-|\.tar|\.zip)")
    return any(own.search(file.name) for file in files_on(pypi_page(name)))


def regular(name: str, from_source: bool = False) -> list[Release]:
    return [one for one in releases(name, from_source) if one.kind == "regular"]


def existing_first(pythons: list[str], day: str | None) -> list[str]:
    """Companions such as jaxlib have no wheels for a Python that came out after them."""
    year = int((day or "9999")[:4])
    return sorted(pythons, key=lambda python: max(Version(python).minor + 2012 - year, 0))


def is_dated(name: str) -> bool:
    """Whether the index says when this package's files came out, as PEP 700 lets it."""
    days = [day for release in releases(name) for day in release.dates.values()]
    return any(days) or not days


def require_dates(requirements: Sequence[str], day: str) -> None:
    for name in (canonicalize_name(Requirement(text).name) for text in requirements):
        if not is_dated(name):
            raise BuildError(
                f"the package index gives no upload times for {name}, so it cannot tell what "
                f"there was on {day}; set UV_DEFAULT_INDEX to one that does, or remove as_of"
            )
