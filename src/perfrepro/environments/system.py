"""What a locked environment needs of the system that runs it."""

import platform

from perfrepro.errors import BuildError

GLIBC_MINOR = 28  # the oldest that current torch wheels accept


def glibc_minor() -> int:
    """Zero under another C library."""
    library, version = platform.libc_ver()
    return int(version.split(".")[1]) if library == "glibc" else 0


def require_system() -> None:
    remedy = "use an interpreter of your own with --python PATH"
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise BuildError(f"locks are for Linux on x86-64; {remedy}")
    if (minor := glibc_minor()) < GLIBC_MINOR:
        raise BuildError(
            f"locks need glibc 2.{GLIBC_MINOR} or newer, and this system has "
            f"{f'2.{minor}' if minor else 'another C library'}; run in a container, or {remedy}"
        )
