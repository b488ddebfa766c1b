"""Where packages come from. Locks hold no host; the user's own settings supply it."""

import configparser
import functools
import hashlib
import os
import re
import ssl
import sys
import urllib.parse
import urllib.request
from http import HTTPStatus
from pathlib import Path

import requests
import uv
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pypi_simple import ACCEPT_JSON_PREFERRED

from perfrepro import deadline
from perfrepro.environments.cache import cache_folder
from perfrepro.errors import BuildError
from perfrepro.spawn.start import run

CONDA_CHANNEL = "conda-forge"
_PYTORCH_INDEX = "https://download.pytorch.org/whl"
PYTORCH_PACKAGES = ("torch", "torchvision", "torchaudio")


class Unreachable(BuildError):
    """A package source does not answer."""


def conda_channel_url(name: str = CONDA_CHANNEL) -> str:
    from rattler import Channel, ChannelConfig

    alias = os.environ.get("CONDA_CHANNEL_ALIAS")
    condarc = Path(os.environ.get("CONDARC", Path.home() / ".condarc"))
    if not alias and condarc.is_file():
        alias = (yaml.safe_load(condarc.read_bytes()) or {}).get("channel_alias")
    config = ChannelConfig(alias.rstrip("/") + "/") if alias else ChannelConfig()
    return Channel(name, config).base_url.rstrip("/")


def pytorch_build(requirement: str) -> tuple[str, str] | None:
    """The package and build of a pin that only PyTorch's own index has: torch==2.1.0+cu118."""
    parsed = Requirement(requirement)
    name = canonicalize_name(parsed.name)
    build = re.search(r"\+(cpu|cu\d+)$", str(parsed.specifier))
    return (name, build[1]) if build and name in PYTORCH_PACKAGES else None


def pytorch_page(package: str, build: str) -> str:
    """One package's page, so that the index can supply nothing else."""
    return mirrored(f"{_PYTORCH_INDEX}/{build}/{package}/")


def mirrored(url: str) -> str:
    """An address on PyTorch's index, or that of PyPI, at the user's mirror."""
    if re.fullmatch(r"https?://pypi\.(python\.)?org/simple/?", url):
        return pypi_index()
    mirror = os.environ.get("PERFREPRO_PYTORCH_INDEX", _PYTORCH_INDEX)
    return url.replace(_PYTORCH_INDEX, mirror.rstrip("/"), 1)


def require_reachable(page: str) -> None:
    try:
        urllib.request.urlopen(page, timeout=15).close()
    except (OSError, ValueError) as error:
        raise Unreachable("PyTorch's own index cannot be reached") from error


def _pip_index() -> str | None:
    settings = configparser.RawConfigParser(strict=False)
    home = Path.home()
    settings.read(["/etc/pip.conf", home / ".pip/pip.conf", home / ".config/pip/pip.conf"])
    return os.environ.get("PIP_INDEX_URL") or settings.get("global", "index-url", fallback=None)


@functools.cache
def pypi_index() -> str:
    """The index that uv would use."""
    index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL") or _pip_index()
    ask = ("pip", "compile", "-", "--emit-index-url", "--no-header", f"--python={sys.executable}")
    return (index or run_uv(*ask).split()[1]).rstrip("/")


def fetch(url: str) -> str:
    """A page of an index; empty if it has none."""
    parts = urllib.parse.urlsplit(url)
    if parts.scheme in ("", "file"):
        page = Path(urllib.parse.unquote(parts.path), "index.html")
        return page.read_text() if page.exists() else ""
    trusted = ssl.get_default_verify_paths().cafile or True
    response = requests.get(
        url, headers={"Accept": ACCEPT_JSON_PREFERRED}, timeout=30, verify=trusted
    )
    if response.status_code == HTTPStatus.NOT_FOUND:
        return ""
    if not response.ok:  # not raise_for_status, whose message would hold the address's password
        raise OSError(f"HTTP {response.status_code} {response.reason}")
    return response.text


def run_uv(*arguments: str, stdin: str = "", keep: tuple[int, ...] = ()) -> str:
    """Run uv; `keep` are locks that must stay held for as long as it lives."""
    variables = dict(os.environ, UV_CACHE_DIR=str(cache_folder() / "uv"), NO_COLOR="1")
    index = _pip_index()
    if index and "UV_INDEX_URL" not in variables:
        variables.setdefault("UV_DEFAULT_INDEX", index)
    done = run(
        [uv.find_uv_bin(), "--quiet", "--no-python-downloads", *arguments],
        text=stdin,
        variables=variables,
        folder="/",  # a project in the working directory must not change what is resolved
        keep=keep,
    )
    if done.returncode:
        raise BuildError(done.stderr.strip()[-4000:] or f"uv ended with status {done.returncode}")
    return done.stdout


def file_name(url: str) -> str:
    return urllib.parse.unquote(urllib.parse.urlsplit(url).path.rpartition("/")[2])


def hashes_of(url: str, *others: str) -> tuple[dict[str, str], int]:
    """A file's sha256, its other hashes and its size, for where no index states them."""
    every, size = {n: hashlib.new(n, usedforsecurity=False) for n in ("sha256", *others)}, 0
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            while chunk := response.read(1 << 20):
                deadline.check()
                for one in every.values():
                    one.update(chunk)
                size += len(chunk)
    except (OSError, ValueError) as error:
        raise BuildError(f"{file_name(url)} cannot be fetched for its hash: {error}") from None
    return {name: one.hexdigest() for name, one in every.items()}, size
