"""Whose a file is: the user's own, the standard library's, an installed library's, or ours."""

from __future__ import annotations

import functools
import os
import sys
from io import FileIO
from os import listdir  # bound now, since `notice/files.py` wraps it and then asks here
from types import FrameType

OWN, STANDARD, LIBRARY, OURS = "own", "standard", "library", "ours"
PROBE = os.path.dirname(os.path.abspath(__file__))
# Libraries wherever they lie: a maintainer's checkout of torch is no part of a script's work.
# The probe cannot import `model/frameworks.py`, so a test holds the two equal.
LIBRARIES = (
    *("torch", "torchvision", "torchaudio", "torchgen", "functorch", "triton"),
    *("jax", "jaxlib", "keras", "tensorflow", "numpy", "scipy"),
)
_STANDARD = os.path.join(os.path.dirname(os.__file__), "")
# Compilers write modules to the temporary folder, and hubs download theirs into the cache.
_GENERATED = tuple(
    os.path.join(form, "")
    for folder in (os.environ.get("TMPDIR"), os.path.expanduser("~/.cache"))
    if folder
    for form in (folder, os.path.realpath(folder))
)
_home = ""


def set_home(folder: str) -> None:
    """The folder of the script or the workload, which is the user's even within a cache."""
    global _home
    _home = os.path.join(folder, "")
    origin.cache_clear()


@functools.lru_cache(maxsize=None)
def _installed_in(folder: str) -> frozenset[str]:
    """The top-level names that an installer put there, as `pip install --target` does."""
    names = set()
    try:
        for entry in listdir(folder):
            if entry.endswith(".dist-info"):
                with FileIO(os.path.join(folder, entry, "RECORD")) as file:
                    lines = os.fsdecode(file.read()).splitlines()
                names |= {line.partition(",")[0].partition("/")[0] for line in lines}
    except OSError:
        pass
    return frozenset(names)


@functools.lru_cache(maxsize=None)
def library_root(path: str) -> str | None:
    """The top-level package or module of an installed library that holds this file."""
    parent, name = os.path.split(path)
    if parent == path or os.path.join(path, "") == _home:
        return None
    if os.path.basename(parent) in ("site-packages", "dist-packages"):
        return path
    if name in LIBRARIES and path in getattr(sys.modules.get(name), "__path__", ()):
        return path
    return path if name in _installed_in(parent) else library_root(parent)


@functools.lru_cache(maxsize=None)
def origin(path: str) -> str:
    if path.startswith("<"):
        return STANDARD
    path = os.path.abspath(path)
    if path.startswith(PROBE + os.sep):
        return OURS
    if library_root(path):
        return LIBRARY
    if _home and path.startswith(_home) and not _STANDARD.startswith(_home):
        return OWN
    if path.startswith(_STANDARD):
        return STANDARD
    return LIBRARY if path.startswith(_GENERATED) else OWN


def asking(frame: FrameType | None) -> FrameType | None:
    """The user's frame, if that made the call, directly or through the standard library."""
    while frame is not None:
        whose = origin(frame.f_code.co_filename)
        if whose == OWN:
            return frame
        if whose == LIBRARY or frame.f_code.co_name == "<module>":
            return None
        frame = frame.f_back
    return None


def place(path: str, line: int) -> str:
    """For a report, so without folders."""
    return f"{os.path.basename(path)}:{line}"
