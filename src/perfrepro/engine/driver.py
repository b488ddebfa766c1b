"""Shows Triton where the driver's library is, on hosts where it would not find it.

Triton links against an unversioned `libcuda.so`, which many hosts lack. Since 2.2 it can be told
the folder; before, it only asks the `ldconfig` on its PATH.
"""

import re
import shlex
from pathlib import Path

from perfrepro.spawn.procfs import system_file


def _library() -> Path | None:
    """It lies beside NVML's, which this process has loaded."""
    loaded = re.search(r"(/.*)/libnvidia-ml\.so", system_file("/proc/self/maps"))
    library = Path(loaded[1], "libcuda.so.1") if loaded else None
    return library if library and library.exists() else None


def driver_folder(scratch: Path) -> Path | None:
    """Holds the library under both names, and an `ldconfig` that lists it."""
    library, folder = _library(), scratch / "driver"
    if library is None:
        return None
    folder.mkdir()
    for name in ("libcuda.so", library.name):
        (folder / name).symlink_to(library)
    entry = shlex.quote(f"libcuda.so (libc6,x86-64) => {folder}/libcuda.so")
    ldconfig = folder / "ldconfig"
    ldconfig.write_text(f'#!/bin/sh\n/sbin/ldconfig "$@"\necho {entry}\n')
    ldconfig.chmod(0o755)
    return folder
