"""The environment variables that an issue may not set."""

import re

# These choose which code is loaded or started, so what runs would not be what was shown.
_CHOOSES_CODE = re.compile(
    r"(LD|DYLD|BASH|CONDA|PIP|UV)_\w*|(\w*_)?(PATH|HOME|PRELOAD|PLUGIN|LIBRARY|LIBRARIE)S?"
    r"|(C|CLASS|MODULE)PATH|PYTHON(PATH|HOME|STARTUP|USERBASE|PLATLIBDIR|PYCACHEPREFIX|EXECUTABLE|BREAKPOINT|INSPECT|_PRESITE)"
    r"|ENV|SHELL|CC|CXX|TMPDIR|VIRTUAL_ENV|GLIBC_TUNABLES|OPENSSL_(CONF|MODULES|ENGINES)"
)


def is_barred(name: str) -> bool:
    return bool(_CHOOSES_CODE.fullmatch(name))
