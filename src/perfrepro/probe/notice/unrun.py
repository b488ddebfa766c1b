"""Code of the user's that stands for work and never runs: a lazy result, or a notebook's line."""

from __future__ import annotations

import ast
import gc
import importlib
import operator
import re
from io import FileIO
from types import GeneratorType
from typing import Any, Mapping

from ..events import Events, Unfinished
from ..origins import OWN, origin, place
from .markers import Markers, markable

# `inputs/magics.py` writes this in place of a line that Python cannot run.
_LEFT_OUT = re.compile(rb"\s*pass  # work left out: (\S+)(.*)")
_SCRIPT = re.compile(rb"[\w-]+\.(?:py|ipynb|sh)\b")


def _lazy_callees(tree: ast.Module) -> set[str]:
    """The names that, in this file, can only give an iterator."""
    lazy = {"map", "filter"}
    other: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            body: list[ast.AST] = list(node.body)
            for one in body:
                if not isinstance(one, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
                    body.extend(ast.iter_child_nodes(one))
            yields = any(isinstance(one, (ast.Yield, ast.YieldFrom)) for one in body)
            (lazy if yields and not node.decorator_list else other).add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            other.add(node.id)
        elif isinstance(node, (ast.alias, ast.arg)):
            other.add(node.arg if isinstance(node, ast.arg) else node.asname or node.name)
    return lazy - other


def _dropped(statement: ast.stmt, lazy: set[str], read: set[str]) -> str | None:
    """What makes the lazy result that this statement gives to nobody."""
    if not isinstance(statement, (ast.Expr, ast.Assign)):
        return None
    targets = getattr(statement, "targets", ())
    if not all(isinstance(one, ast.Name) and one.id not in read for one in targets):
        return None
    if isinstance(statement.value, ast.GeneratorExp):
        return "generator"
    name = getattr(getattr(statement.value, "func", None), "id", None)
    return name if name in lazy else None


def _is_untouched(value: Any) -> bool:
    if type(value) is GeneratorType:
        state = importlib.import_module("inspect").getgeneratorstate(value)
        return bool(state == "GEN_CREATED" and origin(value.gi_code.co_filename) == OWN)
    if type(value) not in (map, filter):
        return False
    for part in gc.get_referents(value):
        for source in part if type(part) is tuple else [part]:
            if type(source).__name__ in ("list_iterator", "tuple_iterator", "range_iterator"):
                return operator.length_hint(source) > 0 and not any(source.__reduce__()[2:])
            if _is_untouched(source):
                return True
    return False


class Unrun:
    def __init__(self, events: Events) -> None:
        self._events = events

    def _marker(self, markers: Markers, work: Unfinished, at: ast.stmt) -> ast.stmt:
        index = len(markers)

        def reached() -> None:
            markers[index] = 0
            self._events.unfinished(work)

        return markers.statement(reached, at)

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        with FileIO(path) as file:
            lines = file.read().splitlines()
        lazy = _lazy_callees(tree)
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        read = {name.id for name in names if not isinstance(name.ctx, ast.Store)}

        def unrun(statement: ast.stmt, owner: ast.AST) -> Unfinished | None:
            if isinstance(statement, ast.Pass):
                found = _LEFT_OUT.match(b"".join(lines[statement.lineno - 1 : statement.lineno]))
                # Its other words may be secrets.
                words = [found[1].split(b"=")[0], *_SCRIPT.findall(found[2])] if found else []
                what = b" ".join(words).decode(errors="replace")[:60]
                return Unfinished("left-out line", what) if found else None
            # Another module may read a global, so those are looked at when the script ends.
            if isinstance(statement, ast.Assign) and not isinstance(owner, ast.FunctionDef):
                return None
            maker = _dropped(statement, lazy, read)
            return (
                Unfinished("lazy result", maker, place(path, statement.lineno)) if maker else None
            )

        for node in markable(tree):
            for block in (getattr(node, name, None) for name in ("body", "orelse", "finalbody")):
                if isinstance(block, list):
                    for index, statement in reversed(list(enumerate(block))):
                        if work := unrun(statement, node):
                            block.insert(index, self._marker(markers, work, statement))

    def finish(self, names: Mapping[str, Any]) -> None:
        """`names` are a script's globals."""
        for name, value in list(names.items()):
            if _is_untouched(value):
                self._events.unfinished(Unfinished("lazy result", name))
