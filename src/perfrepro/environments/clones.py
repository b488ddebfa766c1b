"""A package's repository: the one that its metadata declares, and a clone of it in the cache.

The address is a stranger's input. So git gets https alone, and no credentials, configuration,
hooks or submodules; and the clone is bare, so that nothing of it is ever checked out.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import urllib.request
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from packaging.metadata import parse_email

from perfrepro import deadline, stored
from perfrepro.environments import cache
from perfrepro.environments.index import IndexFile, files_on, pypi_page
from perfrepro.environments.sources import fetch
from perfrepro.errors import BuildError, InputError
from perfrepro.files import locked

TAGS = "+refs/tags/*:refs/tags/*"
_ADDRESS = re.compile(r"https://[A-Za-z\d][\w.-]*(?::\d+)?(?:/[\w~][\w.~-]*)+/?", re.A)
_ON_A_FORGE = re.compile(r"https://(?:github\.com|codeberg\.org|bitbucket\.org)(?:/[^/#?]+){2}")
_LABELS = ("source", "repository", "sourcecode", "github")  # as the packaging standards list them
_LARGEST_WHEEL, _LARGEST_METADATA = 20_000_000, 1_000_000
_PASSED = re.compile(
    r"PATH|(?i:(?:https?|all|no)_proxy)|GIT_SSL_CA(?:INFO|PATH)|SSL_CERT_(?:FILE|DIR)"
)
_SETTINGS = (
    *("protocol.allow=never", "core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0"),
    *("credential.helper=", "maintenance.auto=false", "fetch.negotiationAlgorithm=noop"),
    *("http.lowSpeedLimit=1000", "http.lowSpeedTime=120", "core.quotePath=false"),
)


def git(folder: Path, *words: str, given: str = "", online: bool = False) -> bytes:
    variables = {name: value for name, value in os.environ.items() if _PASSED.fullmatch(name)}
    variables |= {"HOME": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
    settings = (*_SETTINGS, *(["protocol.https.allow=always"] if online else []))
    command = ["git", *(word for one in settings for word in ("-c", one)), f"--git-dir={folder}"]
    with deadline.timeout() as left:
        done = subprocess.run(
            [*command, *words],
            input=given.encode(),
            capture_output=True,
            env=variables,
            timeout=left,
        )
    if done.returncode:
        raise BuildError(f"git: {os.fsdecode(done.stderr).strip()[-500:]}")
    return done.stdout


def _metadata(wheel: IndexFile) -> str | bytes:
    """An index may serve it beside the wheel, as PEP 658 has it."""
    if found := wheel.url.startswith("http") and fetch(f"{wheel.url}.metadata"):
        return found
    if wheel.size > _LARGEST_WHEEL:
        return ""
    with urllib.request.urlopen(wheel.url, timeout=30) as response:
        archive = zipfile.ZipFile(io.BytesIO(response.read(_LARGEST_WHEEL)))
    names = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
    return archive.open(min(names, key=len)).read(_LARGEST_METADATA)


def _addresses(text: str | bytes) -> Iterator[str]:
    fields = parse_email(text)[0]
    links = {re.sub(r"\W|_", "", k).lower(): v for k, v in fields.get("project_urls", {}).items()}
    for address in filter(None, map(links.get, _LABELS)):
        yield found[0] if (found := _ON_A_FORGE.match(address)) else address
    for address in (fields.get("home_page", ""), *links.values()):
        if (found := _ON_A_FORGE.match(address)) and "/sponsors/" not in address:
            yield found[0]


def declared_repository(package: str) -> str | None:
    """By its newest wheel, as a project may have moved. None if that cannot be told."""
    with contextlib.suppress(BuildError, OSError, ValueError, zipfile.BadZipFile):
        wheels = [file for file in files_on(pypi_page(package)) if file.name.endswith(".whl")]
        text = _metadata(max(reversed(wheels), key=lambda file: file.uploaded))
        return next((one.rstrip("/") for one in _addresses(text) if _ADDRESS.fullmatch(one)), None)
    return None


def given_repository(text: str) -> str:
    """The user's own choice, as an address or as the path of a git folder."""
    if _ADDRESS.fullmatch(text):
        return text.rstrip("/")
    for folder in (Path(text, ".git"), Path(text)):
        with contextlib.suppress(BuildError):
            return os.fsdecode(git(folder.expanduser(), "rev-parse", "--absolute-git-dir")).strip()
    raise InputError(
        "--repository: give the folder of a git repository, or an https address without a login"
    )


def is_address(repository: str) -> bool:
    return repository.startswith("https://")


def cloned(repository: str, wanted: Sequence[str] = ()) -> str:
    """Its git folder. A clone has no files' contents until they are `wanted`, like newer tags."""
    if not is_address(repository):
        return repository
    folder = cache.cache_folder() / "clones" / f"{stored.digest(repository)}.git"
    with locked(folder.with_suffix(".lock"), waiting="another run is fetching this repository"):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            options = ("--quiet", "--bare", "--filter=blob:none", "--template=")
            git(partial, "clone", *options, "--", repository, str(partial), online=True)
            partial.rename(folder)
        if wanted:
            options = ("--quiet", "--no-tags", "--recurse-submodules=no", "--filter=blob:none")
            git(
                folder, "fetch", *options, "--stdin", "origin", given="\n".join(wanted), online=True
            )
    return str(folder)
