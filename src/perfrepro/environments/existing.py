"""Describes an interpreter that the user already has."""

import json
import os
import shutil
import subprocess

from perfrepro.errors import InputError
from perfrepro.model.environment import Environment
from perfrepro.spawn.start import run
from perfrepro.stored import digest

NAME = "own-python"

# A source build keeps its version from one compile to the next, so the identity also holds when
# each package was installed and, for an editable one, when its newest file changed.
_DESCRIBE = r"""
import json, os, platform, re, sys
sys.path[:] = [entry for entry in sys.path if entry]
from importlib import metadata
from urllib.parse import unquote, urlsplit

def newest(folder):
    times = [0]
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "third_party"]
        paths = [os.path.join(parent, name) for name in files if name.endswith((".py", ".so"))]
        times += [os.lstat(path).st_mtime for path in paths]
    return max(times)

packages, stamps = {}, {}
for found in metadata.distributions():
    name = re.sub(r"[-_.]+", "-", found.metadata["Name"] or "").lower()
    if name and name not in packages:
        packages[name] = found.version
        origin = json.loads(found.read_text("direct_url.json") or "{}")
        editable = origin.get("dir_info", {}).get("editable") and name != "perfrepro"
        changed = newest(unquote(urlsplit(origin["url"]).path)) if editable else 0
        stamps[name] = [os.stat(getattr(found, "_path", "/")).st_mtime, changed]
print(json.dumps([platform.python_version(), packages, stamps]))
"""


def describe(interpreter: str) -> Environment:
    found = shutil.which(os.path.expanduser(interpreter))
    if found is None:
        raise InputError(f"{interpreter}: there is no such Python interpreter")
    path = os.path.abspath(found)  # not resolved: a virtual environment's python is a link
    try:
        done = run([path, "-c", _DESCRIBE], variables=os.environ, timeout=120)
        done.check_returncode()
        python, packages, stamps = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError):
        raise InputError(f"{interpreter}: is not a working Python 3.8 or newer") from None
    return Environment(
        name=NAME,
        interpreter=path,
        identity=digest(path, python, packages, stamps),
        locked=False,
        python=python,
        packages=packages,
    )
