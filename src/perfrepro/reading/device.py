"""Whether code needs a GPU, and whether the reporter's can have used one."""

import re
from collections.abc import Collection

from perfrepro.inputs.timing import is_timed
from perfrepro.model.frameworks import BACKENDS, NUMERIC

_ASKS = re.compile(r"""\.cuda\(\)|["']cuda(?::\d)?["']|devices\(["']gpu|["']/GPU:|import cupy""")
_MAY_DO_WITHOUT = re.compile(r"""is_available|["']/?cpu""", re.I)
_NAMES_ONE = re.compile(r"(?i)cuda|cupy|rocm|(?<![a-z])(?:[gtx]pus?|mps|xla)(?![a-z])")
_HELD_TO_CPU = re.compile(r"""(?i)platform(?:s|_name)["']\]?\s*[=,]\s*["']cpu["']""")
# As the frameworks print their environment.
_PRINTED_NONE = re.compile(r"(?i:is cuda available: *false)|\[CpuDevice\(id=0\)|No GPU/TPU found")


def _live(code: str) -> str:
    return re.sub(r"(?m)#.*|torch\.cuda\.is_available\(\) and .*", "", code)


def needs_gpu(code: str, is_about_one: bool = False) -> bool:
    """Whether it would fail without one before it has timed anything that the report is about."""
    code = _live(code)
    asks = _ASKS.search(code)
    if not asks or _MAY_DO_WITHOUT.search(code):
        return False
    return is_about_one or not is_timed(code[: asks.start()])


def is_shown_to_be_cpu(text: str, code: str) -> bool:
    has_none = _PRINTED_NONE.search(text) and not re.search(r"(?i)CudaDevice|\bmps\b|xpu", text)
    return bool(has_none or _HELD_TO_CPU.search(_live(code)))


def may_use_gpu(title: str, code: str, imported: Collection[str], locked: Collection[str]) -> bool:
    """torch takes one only when it is told to, which a library on top of it may do."""
    backends = {name for name in BACKENDS if name in locked}
    is_told = not {*imported} <= {"torch", *NUMERIC}
    chooses = bool(backends - {"torch"} or (backends and is_told))
    return chooses or bool(_NAMES_ONE.search(f"{title}\n{_live(code)}"))
