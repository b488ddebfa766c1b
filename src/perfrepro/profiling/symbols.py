"""A native function's name as its source has it, from the symbol that a compiler made of it."""

import os
import re
import sys
import tempfile
from collections.abc import Collection

from perfrepro.spawn.kernel import this_kernel
from perfrepro.spawn.policy import Policy
from perfrepro.spawn.start import run

_DEMANGLE = """
import ctypes, sys
demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
demangle.restype = ctypes.c_char_p
for symbol in sys.stdin.buffer.read().split(b"\\n"):
    sys.stdout.buffer.write((demangle(symbol, None, None, None) or symbol) + b"\\n")
"""
_CYTHON = re.compile(r"__pyx_(?:fuse_[\d_]+__pyx_)?(f|pf|pw|gb|lambda_funcdef)_(\d.*)")
_CYTHONS_OWN = re.compile(r"__(?:P|p)yx_|PyInit_")
_OPERATOR = re.compile(r"\boperator(?:\(\)|\[\]|[-+*/%^&|~!=<>,]+| new| delete)")
_BRACKETS = {"(": ")", "<": ">", "{": "}", "[": "]"}


def _demangled(symbols: list[str]) -> dict[str, str]:
    """The C++ library's parser is not made for strangers' input, so it runs confined."""
    command = [os.path.realpath(sys.executable), "-IS", "-c", _DEMANGLE]
    with tempfile.TemporaryDirectory() as folder:
        policy = Policy(this_kernel(), folders=(folder,), read=(sys.base_prefix,))
        done = run(command, text="\n".join(symbols), variables={}, policy=policy, timeout=60)
    return dict(zip(symbols, done.stdout.split("\n")[:-1], strict=False))


def _without_types(text: str) -> str:
    """Its scopes and name. A lambda counts as the function that holds it, wherever it stands."""
    text = re.sub(r"\(anonymous namespace\)::|(?<=\)) const\b|::h[0-9a-f]{16}$", "", text)
    operators = _OPERATOR.findall(text)
    text = _OPERATOR.sub("\0", text)
    levels = [""]
    for index, letter in enumerate(text):
        if text.startswith(("::{lambda", "::$_", "::'lambda"), index):
            break
        if letter in _BRACKETS:
            levels.append("")
        elif letter in _BRACKETS.values() and len(levels) > 1:
            levels.pop()
        else:
            levels[-1] += letter
    name = re.split(r"[ ,*&]+", levels[-1].rstrip(" &"))[-1]
    return name.replace("\0", operators[0]) if operators else name


def _of_cython(kind: str, rest: str, module: str) -> str:
    """Each scope follows its length, and a `def` a number that may look like one."""
    scopes: list[str] = []
    while found := re.match(r"(\d+)(.*)", rest):
        scope, after = found[2][: int(found[1])], found[2][int(found[1]) :]
        is_own = module in scopes and kind != "f" and not scope.lstrip("_")[:1].isupper()
        if is_own or not after.startswith("_") or len(after) < 2:
            rest = found[2]
            break
        scopes.append(scope)
        rest = after[1:]
    classes = [one for one in scopes[-1:] if one.lstrip("_")[:1].isupper()]
    return ".".join([*classes, rest])


def _plain(symbol: str, file: str) -> str | None:
    if found := _CYTHON.fullmatch(symbol):
        return _of_cython(found[1], found[2], os.path.basename(file).partition(".")[0])
    return None if _CYTHONS_OWN.match(symbol) else symbol


def names_of(symbols: Collection[tuple[str, str]]) -> dict[tuple[str, str], str | None]:
    """For each file and symbol. None is for Cython's helpers, which count as their callers."""
    # What an optimiser has copied or split gets an ending, as in `sort.constprop.0`.
    bare = {symbol: re.sub(r"[.@][^E]*$", "", symbol) for _, symbol in symbols}
    mangled = sorted({one for one in bare.values() if one.startswith("_Z") and "\n" not in one})
    whole = {n: _without_types(text) for n, text in _demangled(mangled).items()} if mangled else {}
    return {
        (file, symbol): _plain(whole.get(bare[symbol]) or bare[symbol], file)
        for file, symbol in symbols
    }
