"""Compiles the user's code with markers that report when a handler runs or a clock ends a loop.

A tracer would slow every call. A marker costs nothing until it is reached, and one lookup in a list
once it has been switched off. Line numbers stay as they are.
"""

from __future__ import annotations

import ast
import collections
import functools
import re
import warnings
from io import FileIO
from types import CodeType
from typing import Any, Callable

NAME = "__perfrepro__"
_MOST_BYTES = 1_000_000  # of source; parsing that takes about a second, off the clock
_MOMENTS = ("now", "utcnow", "today")
# Without any of these, a file has nothing to mark.
_MARKED = re.compile(
    rb"except|suppress|time|async |yield|left out|\b(map|filter)\(|(^|=)[ \t]*\(.* for ",
    re.I | re.M,
)


class Markers(list):  # type: ignore[type-arg]
    """What the marked code reaches. A function returns None, and is switched off by a 0."""

    def __reduce__(self) -> Any:
        """cloudpickle sends a function's globals along, to a process that has no probe."""
        return collections.defaultdict, (int,)

    def _made(self, held: Any, form: str, at: ast.AST) -> ast.expr:
        self.append(held)
        return self.placed(form.format(f"{NAME}[{len(self) - 1}]"), at)

    def placed(self, code: str, at: ast.AST) -> ast.expr:
        made = ast.parse(code, mode="eval").body
        line, column = vars(at)["lineno"], vars(at)["col_offset"]
        for node in ast.walk(made):
            if isinstance(node, (ast.expr, ast.arg)):
                vars(node).update(lineno=line, end_lineno=line)
                vars(node).update(col_offset=column, end_col_offset=column)
        return made

    def item(self, held: Any, at: ast.AST) -> ast.expr:
        return self._made(held, "{0}", at)

    def through(self, held: Any, value: ast.expr) -> ast.expr:
        """`held @ value`, which unlike a call leaves the count of a line's calls as it is."""
        return ast.copy_location(ast.BinOp(self.item(held, value), ast.MatMult(), value), value)

    def expression(self, function: Callable[[], object], at: ast.AST) -> ast.expr:
        return self._made(function, "{0} and {0}()", at)

    def statement(self, function: Callable[[], object], at: ast.AST) -> ast.stmt:
        value = self.expression(function, at)
        return ast.copy_location(ast.Expr(value), value)


Marking = Callable[[ast.Module, str, Markers], None]


def called(node: ast.AST) -> str:
    """The last name of what a call calls."""
    function = node.func if isinstance(node, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def holds_line(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= getattr(node, "end_lineno", 0)


@functools.lru_cache(maxsize=None)
def parsed(path: str) -> list[ast.stmt]:
    """A file's statements, without markers."""
    try:
        with FileIO(path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(file.read()).body
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []


def markable(tree: ast.Module) -> list[ast.AST]:
    """Numba compiles a function's bytecode, and would refuse a marker there."""
    imports = (node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom)))
    with_numba = any("numba" in ast.dump(node) for node in imports)
    found: list[ast.AST] = [tree]
    for node in found:
        inner = ast.iter_child_nodes(node)
        found.extend(one for one in inner if not (with_numba and isinstance(one, ast.FunctionDef)))
    return found


def pass_moments_through(held: Any, tree: ast.Module, markers: Markers) -> None:
    """`datetime.now` cannot be replaced, so what such a call returns is passed through `held`."""
    for node in markable(tree):
        for name, field in ast.iter_fields(node):
            items = field if isinstance(field, list) else [field]
            for index, item in enumerate(items):
                if isinstance(item, ast.Call) and called(item) in _MOMENTS:
                    items[index] = markers.through(held, item)
                    setattr(node, name, items if items is field else items[0])


class Compiler:
    def __init__(self, *markings: Marking, always: bool = False) -> None:
        self._markings, self._always = markings, always
        self._markers = Markers()
        self._left = _MOST_BYTES

    def marked(self, path: str, names: dict[str, Any]) -> CodeType | None:
        """None if the file needs no marker. Otherwise `names` get the list that markers use."""
        with FileIO(path) as file:
            source = file.read()
        plain = not (self._always or _MARKED.search(source))
        if len(source) > self._left or plain:
            return None
        self._left -= len(source)
        before = len(self._markers)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(source, path)
                for mark in self._markings:
                    mark(tree, path, self._markers)
                if len(self._markers) == before:
                    return None
                code = compile(tree, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            return None  # the plain compilation says what is wrong, in Python's own words
        names[NAME] = self._markers
        return code
