"""Where this interpreter keeps its threads, frames and names, so that the run can read them.

Each offset is found by looking for a value that is known, so no table of releases is needed.
"""

from __future__ import annotations

import ctypes
import sys
import threading
from types import CodeType, FrameType
from typing import Any

_FARTHEST = 1 << 20
_TAG_BITS = 3  # of a reference, from Python 3.14 on
# Only these two reach the running frame through the C stack.
_THROUGH_C = {(3, 11): [56, 8], (3, 12): [56, 0]}
_word = ctypes.c_size_t.from_address


def _offset(address: int, value: int, kind: Any = ctypes.c_size_t, ignored: int = 0) -> int:
    offsets = range(0, _FARTHEST, ctypes.sizeof(kind))
    return next(n for n in offsets if kind.from_address(address + n).value & ~ignored == value)


def _address(frame: FrameType) -> int:
    """From Python 3.11 on, a frame object only points to what the interpreter uses."""
    if sys.version_info < (3, 11):
        return id(frame)
    return _word(id(frame) + object.__basicsize__ + 8).value


def _pointer(function: str, *arguments: int) -> int:
    kind = ctypes.PYFUNCTYPE(ctypes.c_size_t, *[ctypes.c_size_t] * len(arguments))
    return int(kind((function, ctypes.pythonapi))(*arguments))


def _frames(thread: int) -> dict[str, Any]:
    frame = sys._getframe()
    mine, path = _address(frame), _THROUGH_C.get(sys.version_info[:2])
    offset = 0
    while not path:  # here and not in a function, whose frame would be the running one
        path = [offset] if _word(thread + offset).value == mine else None
        offset += 8
    return {
        "running": path,
        "caller": _offset(mine, _address(sys._getframe(1))),
        "code": _offset(mine, id(frame.f_code), ignored=_TAG_BITS),
    }


def _code() -> dict[str, int]:
    code = _code.__code__.replace(co_firstlineno=0x1234567, co_name="another")
    return {
        "type": _offset(id(code), id(CodeType)),
        "file": _offset(id(code), id(code.co_filename)),
        "name": _offset(id(code), id(getattr(code, "co_qualname", code.co_name))),
        "line": _offset(id(code), code.co_firstlineno, ctypes.c_int32),
    }


def _texts() -> dict[str, Any]:
    """For each form of a string: its flags, where its characters begin, and their width."""
    size = 777
    texts = [(chr(n) * size, width) for n, width in ((97, 1), (233, 1), (955, 2), (70_000, 4))]
    length = _offset(id(texts[0][0]), size)
    flags = [_word(id(text) + length + 16).value & 0xFF for text, _ in texts]
    mask = (flags[0] ^ flags[1]) | (flags[0] ^ flags[2]) | (flags[0] ^ flags[3])
    forms = [
        [own & mask, sys.getsizeof(text) - (size + 1) * width, width]
        for own, (text, width) in zip(flags, texts)
    ]
    return {"length": length, "mask": mask, "forms": forms}


def layout() -> dict[str, Any]:
    runtime = ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
    interpreter, thread = _pointer("PyInterpreterState_Head"), _pointer("PyThreadState_Get")
    return {
        "threads": [
            _offset(runtime, interpreter),
            _offset(interpreter, _pointer("PyInterpreterState_ThreadHead", interpreter)),
        ],
        "ident": _offset(thread, threading.get_ident()),
        "code_type": id(CodeType) - runtime,
        **_frames(thread),
        **_code(),
        **_texts(),
    }
