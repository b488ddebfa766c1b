"""Which module a script failed for want of. Libraries often catch that error and raise another."""

from __future__ import annotations

import re
import sys
from typing import Any

_sought: list[str] = []


class _LastFinder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if path is None and name not in _sought:
            _sought.append(name)


def watch_imports() -> None:
    finders: Any = sys.meta_path
    finders.append(_LastFinder)


def missing_for(error: BaseException) -> str | None:
    """One that was sought in vain, and that the error names."""
    if isinstance(error, ModuleNotFoundError) and error.name:
        return error.name
    text = str(error).lower()
    is_about_one = isinstance(error, ImportError) or "install" in text
    words = re.findall(r"\w+", text) if is_about_one else []
    absent = {name.lower(): name for name in _sought if name not in sys.modules}
    return next((absent[word] for word in words if word in absent), None)
