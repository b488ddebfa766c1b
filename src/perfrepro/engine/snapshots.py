"""What a folder holds at one moment. It shows the writes of C code and children, too."""

import contextlib
import math
import os
from collections.abc import Collection
from pathlib import Path

Snapshot = dict[str, tuple[int, int]]  # each file's size, and its last change in nanoseconds
FOLDER = (-1, 0)


def snapshot(folder: Path | str, most: float = math.inf, skip: Collection[str] = ()) -> Snapshot:
    """The nearest entries first, until there are `most`. No link in it is followed.

    Folders named in `skip` are left out.
    """
    found: Snapshot = {}
    waiting = [str(folder)]
    for parent in waiting:
        with contextlib.suppress(OSError), os.scandir(parent) as entries:
            for entry in entries:
                if len(found) >= most:
                    return found
                with contextlib.suppress(OSError):
                    if not entry.is_dir(follow_symlinks=False):
                        status = entry.stat(follow_symlinks=False)
                        found[entry.path] = status.st_size, status.st_mtime_ns
                    elif entry.name != "__pycache__" and entry.name not in skip:
                        waiting.append(entry.path)
                        found[entry.path] = FOLDER
    return found
