"""The files that make up an environment, which a confined process must be able to read."""

import functools
import glob
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass

from perfrepro.errors import BuildError
from perfrepro.model.environment import Environment
from perfrepro.spawn.start import run

_WHERE = """
import json, site, sys
from importlib import metadata
from urllib.parse import unquote, urlsplit
origins = [json.loads(one.read_text("direct_url.json") or "{}") for one in metadata.distributions()]
urls = [one["url"] for one in origins if one.get("dir_info", {}).get("editable")]
editable = [unquote(urlsplit(url).path) for url in urls]
print(json.dumps([[sys.prefix, sys.base_prefix], sys.path[1:], editable, site.getuserbase()]))
"""
# A prefix may be a project's folder, or the home folder, so only these parts of it count.
_OF_A_PREFIX = ("bin", "lib", "lib64", "libexec", "include", "ssl", "pyvenv.cfg")
_OF_A_CONDA_PREFIX = ("share", "*-conda-*", "targets", "nvvm")
_OF_A_SEARCH_FOLDER = ("*.py", "*.so", "*.dist-info", "*.egg-info", "*.libs", "__pycache__")


@dataclass(frozen=True)
class Readable:
    paths: tuple[str, ...]
    listed: tuple[str, ...] = ()
    user_base: str | None = None  # of `pip install --user`


def _within(folder: str, patterns: tuple[str, ...]) -> list[str]:
    return [path for one in patterns for path in glob.glob(f"{glob.escape(folder)}/{one}")]


def installed_at(prefix: str) -> list[str]:
    is_conda = os.path.isdir(os.path.join(prefix, "conda-meta"))
    return _within(prefix, _OF_A_PREFIX + _OF_A_CONDA_PREFIX if is_conda else _OF_A_PREFIX)


def libraries_in(search_path: str) -> list[str]:
    """Of a variable such as LD_LIBRARY_PATH."""
    folders = filter(os.path.isabs, search_path.split(":"))
    return [path for folder in folders for path in _within(folder, ("*.so*",))]


def _importable(entry: str) -> Iterator[str]:
    """A checkout on the search path also holds its `.git`, and perhaps a `.env`."""
    if os.path.isfile(entry) or entry.endswith("-packages"):
        yield entry
        return
    yield from _within(entry, _OF_A_SEARCH_FOLDER)
    yield from map(os.path.dirname, _within(entry, ("*/__init__.py",)))


@functools.cache
def _of_interpreter(interpreter: str, search_path: str | None) -> Readable:
    done = run([interpreter, "-c", _WHERE], variables=os.environ, folder="/")
    if done.returncode:
        raise BuildError(f"{interpreter} cannot say where its files are: {done.stderr[-300:]}")
    prefixes, entries, editable, user_base = json.loads(done.stdout.splitlines()[-1])
    entries += [os.path.join(folder, below) for folder in editable for below in ("", "src")]
    entries = [entry for entry in entries if entry != "/"]
    paths = [path for prefix in prefixes for path in installed_at(prefix)]
    paths += [path for entry in entries for path in _importable(entry)]
    return Readable((interpreter, *paths), tuple(entries), user_base)


def readable(environment: Environment) -> Readable:
    """Only the user's own interpreter is asked. A locked one may hold a stranger's packages."""
    if environment.locked:
        return Readable((str(environment.prefix), *environment.borrowed))
    return _of_interpreter(environment.interpreter, os.environ.get("PYTHONPATH"))
