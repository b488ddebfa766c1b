"""The code that a sample loaded: the user's files, and the top folder of each library."""

from __future__ import annotations

import os
import resource
import sys
from typing import Any

from .origins import OWN, library_root, origin


def _had_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
    return True


def loaded() -> dict[str, Any]:
    found = set()
    for module in list(sys.modules.values()):
        # Not getattr, which would make a lazy module import itself.
        try:
            file = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if not (isinstance(file, str) and os.path.isabs(file)):
            continue
        root = library_root(file)
        if root or origin(file) == OWN:
            found.add(root or file)
    folders = {os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)}
    return {
        "files": sorted(found),
        "folders": sorted(filter(_is_own, folders)),
        # What another program loads is not seen.
        "children": _had_children(),
    }


def _is_own(folder: str) -> bool:
    return origin(os.path.join(folder, "module.py")) == OWN
