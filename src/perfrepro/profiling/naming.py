"""Turns the frames of a look into the functions that a reader knows."""

import functools
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from types import CodeType

from packaging.utils import canonicalize_name

from perfrepro.engine.child import PROBE
from perfrepro.engine.left_behind import open_plain
from perfrepro.model.profile import GENERATED, TOP_LEVEL, Function
from perfrepro.profiling.interpreter import PythonFrame
from perfrepro.profiling.looks import SYSTEM, Look, is_pool
from perfrepro.profiling.symbols import names_of

_TIMER = "<timeit-src>"
_MOST_BYTES = 3_000_000
_TOP = Function(TOP_LEVEL, "")


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in (one for one in code.co_consts if isinstance(one, CodeType)):
        yield from _codes(inner)


def _qualified_names(file: str) -> dict[tuple[str, int], str]:
    """Before Python 3.11 a code object does not know them."""
    try:
        with open_plain(file) as source, warnings.catch_warnings(action="ignore"):
            code = compile(source.read(_MOST_BYTES), file, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    return {(one.co_name, one.co_firstlineno): one.co_qualname for one in _codes(code)}


def _holder(qualified: str) -> str:
    """With its class. A comprehension or a lambda counts as the function that holds it."""
    scopes = re.sub(r"(?:^|\.)<(?!locals>)[^>]*>", "", qualified).split(".<locals>")
    return next((one.strip(".") for one in reversed(scopes) if one.strip(".")), TOP_LEVEL)


def _packages(folder: str) -> dict[str, str]:
    """For each top-level name in a folder, the package that installed it."""
    found: dict[str, str] = {}
    for one in metadata.distributions(path=[folder]):
        tops = {re.split("[/,]", line)[0] for line in (one.read_text("RECORD") or "").splitlines()}
        found |= dict.fromkeys(tops, str(canonicalize_name(one.name or "")))
    return found


class Naming:
    def __init__(
        self, path: Sequence[str], installed: str, generated: Sequence[str], is_qualified: bool
    ) -> None:
        """`path` is the process's `sys.path`, and only below `installed` are packages looked up."""
        folders = {form for one in path for form in (one, os.path.realpath(one))}
        self._folders = sorted((os.path.join(one, "") for one in folders), key=len, reverse=True)
        self._installed, self._generated = installed, tuple(generated)
        self._is_qualified = is_qualified
        self._qualified = functools.cache(_qualified_names)
        self._packages = functools.cache(_packages)
        self.python = functools.cache(self._python)

    def _place(self, file: str) -> tuple[str, str | None]:
        folder = next((one for one in self._folders if file.startswith(one)), None)
        if folder is None:
            return GENERATED if file.startswith(self._generated) else os.path.basename(file), None
        below = file.removeprefix(folder)
        is_installed = os.path.realpath(folder).startswith(self._installed)
        return below, self._packages(folder).get(below.partition("/")[0]) if is_installed else None

    def _python(self, frame: PythonFrame) -> Function | None:
        """None for ours, and for code that has no file, which count as their callers."""
        if not frame.file.startswith("/") or frame.file.startswith(str(PROBE)):
            return None
        name, (file, package) = frame.name, self._place(frame.file)
        if not self._is_qualified:
            name = self._qualified(frame.file).get((name, frame.line), name)
        if file == GENERATED:
            return None
        return _TOP if _holder(name) == TOP_LEVEL else Function(_holder(name), file, package)

    def _native(
        self, look: Look, caller: Function, names: dict[tuple[str, str], str | None], own: str
    ) -> Iterator[Function]:
        for frame in reversed(look.native):
            is_interpreter = frame.file == own or "/lib-dynload/" in frame.file
            if is_interpreter or SYSTEM.search(frame.file) or is_pool(frame):
                continue
            file, package = self._place(frame.file) if frame.file else (GENERATED, None)
            if frame.symbol is None or file == GENERATED:
                yield Function(caller.name, file, package, is_native=True, is_stripped=True)
            elif name := names[frame.file, frame.symbol]:
                yield Function(name, file, package, is_native=True)

    def stacks(self, looks: Iterable[Look], interpreter: str) -> dict[Look, tuple[Function, ...]]:
        """Each from the outermost function on. A timer's statement is code at the top level."""
        looks = set(looks)
        names = names_of({(f.file, f.symbol) for one in looks for f in one.native if f.symbol})
        found = {}
        for look in looks:
            timer = next((n for n, f in enumerate(look.python) if f.file == _TIMER), None)
            stack = [_TOP, *filter(None, map(self.python, reversed(look.python[:timer])))]
            stack += self._native(look, stack[-1], names, interpreter)
            # Recursion adds nothing to where the time is, as long as the last one stays last.
            once = tuple(dict.fromkeys(stack))
            found[look] = once if once[-1] == stack[-1] else (*once, stack[-1])
        return found
