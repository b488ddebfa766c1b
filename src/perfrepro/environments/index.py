"""The files that a package index lists."""

import functools
import json
import urllib.parse
from dataclasses import dataclass
from typing import Any

from pypi_simple import RepositoryPage

from perfrepro.environments import sources
from perfrepro.model.environment import Package


@dataclass(frozen=True)
class IndexFile:
    name: str
    url: str
    sha256: str | None
    size: int
    uploaded: str
    requires_python: str | None
    withdrawn: bool


def _entries(page: str) -> list[dict[str, Any]]:
    """With the keys of the index's JSON form."""
    if page.lstrip().startswith("{"):
        return list(json.loads(page)["files"])
    return [
        {key.removeprefix("data-"): value for key, value in link.attrs.items()}
        | {"filename": link.text, "yanked": "data-yanked" in link.attrs, "url": link.url}
        for link in RepositoryPage.from_html(page).links
    ]


@functools.cache
def files_on(address: str) -> list[IndexFile]:
    try:
        page = sources.fetch(address)
    except OSError as error:
        raise sources.Unreachable(f"the package index cannot be reached: {error}") from None
    found = []
    for entry in _entries(page):
        url, fragment = urllib.parse.urldefrag(urllib.parse.urljoin(address, entry["url"]))
        hashes = entry.get("hashes") or dict(urllib.parse.parse_qsl(fragment))
        found.append(
            IndexFile(
                name=entry["filename"],
                url=url,
                sha256=hashes.get("sha256"),
                size=entry.get("size") or 0,
                uploaded=entry.get("upload-time") or "",
                requires_python=entry.get("requires-python"),
                withdrawn=bool(entry.get("yanked")),
            )
        )
    return found


def pypi_page(name: str) -> str:
    return f"{sources.pypi_index()}/{name}/"


def own_page(package: Package) -> str | None:
    """That of a build which only PyTorch's index has."""
    index, _, build = package.channel.partition("/")
    return sources.pytorch_page(package.name, build) if index == "pytorch" else None


def listed(package: Package) -> IndexFile | None:
    """The file of this name on the index that the user's settings give."""
    files = files_on(own_page(package) or pypi_page(package.name))
    return next((file for file in files if file.name == package.file), None)
