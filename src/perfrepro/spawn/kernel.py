"""Finds out what this host's kernel can enforce."""

import functools
import os
import subprocess
import sys

import landlockpy
import seccompy

from perfrepro.spawn.policy import Kernel

# A container's manager may hold the one listener that a process can have. Only trying shows that.
_LISTEN = """
import sys
sys.path.append(sys.argv[1])
from seccompy import Filter, FilterFlag
Filter(flags=FilterFlag.NEW_LISTENER | FilterFlag.SPEC_ALLOW).load()
"""


def _landlock() -> int:
    try:
        return landlockpy.abi_version()
    except OSError:
        return 0


@functools.cache
def this_kernel() -> Kernel:
    libraries = os.path.dirname(seccompy.__path__[0])
    tried = subprocess.run([sys.executable, "-ISc", _LISTEN, libraries], capture_output=True)
    supervises = tried.returncode == 0
    filters = supervises or seccompy.flag_supported(seccompy.FilterFlag.SPEC_ALLOW)
    return Kernel(_landlock(), filters, supervises)
