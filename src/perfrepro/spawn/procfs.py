"""The kernel's files, which come and go with their processes and differ from system to system."""

import contextlib
import os


def system_file(path: str | os.PathLike[str]) -> str:
    """Empty where this system lacks it."""
    with contextlib.suppress(OSError), open(path, errors="replace") as file:
        return file.read()
    return ""
