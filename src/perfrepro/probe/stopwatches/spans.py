"""The code that lies between two readings of a clock."""

from __future__ import annotations

import ast
import itertools
from typing import Any, Sequence

from ..notice.markers import called
from .sites import Site, Source, names_in, position

_ASIDE = ("print", "synchronize", "info", "debug", "flush")
_LOOPS = (ast.For, ast.While)


def is_aside(statement: ast.AST) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    value = value.values[-1] if isinstance(value, ast.BoolOp) else value
    return value is not None and called(value) in _ASIDE


def blocks(node: ast.AST) -> list[list[Any]]:
    found = (getattr(node, name, None) for name in ("body", "orelse", "finalbody"))
    return [block for block in found if isinstance(block, list)]


def repetition(statements: Sequence[Any]) -> Any:
    """The loop that only repeats its body, if that is all there is."""
    work = [one for one in statements if not is_aside(one)]
    if not (len(work) == 1 and isinstance(work[0], ast.For) and "range" in called(work[0].iter)):
        return None
    return None if set(names_in(work[0].target)) & set(names_in(*work[0].body)) else work[0]


def region_of(source: Source, statements: Sequence[Any]) -> str:
    return f"{source.name}:{position(statements[0])}+{len(statements)}"


def _leaves(statements: Sequence[Any]) -> bool:
    """Whether one of them could break out of a loop that was put around them."""
    return any(
        isinstance(node, (ast.Break, ast.Continue))
        or (not isinstance(node, _LOOPS) and _leaves(list(ast.iter_child_nodes(node))))
        for node in statements
    )


class Code:
    """`start` and `end` stand in one function. `whole` is set for a `with` statement's body."""

    def __init__(self, start: Site, end: Site, whole: bool) -> None:
        self.source = source = start.source
        self.lap: Any = None  # the loop, if one reading ends a span and starts the next
        self.region = ""
        self.statements = self._between(start.statement, end.statement, whole)
        self.loop = repetition(self.statements)
        work = [
            one for one in (self.loop.body if self.loop else self.statements) if not is_aside(one)
        ]
        self.text = "; ".join(map(source.text, work or self.statements))[:400]
        self.works = any(isinstance(n, (ast.Call, ast.BinOp)) for s in work for n in ast.walk(s))
        first = self.statements[0]
        self.line = first.lineno
        self.place = self.region or f"{source.name}:{position(self.lap or first)}"
        if not (self.region or self.lap):
            self.place += f">{position(end.statement)}"

    def _in_block(self, statements: list[Any]) -> list[Any]:
        if statements and not _leaves(statements):
            self.region = region_of(self.source, statements)
        return statements

    def _between(self, start: Any, end: Any, whole: bool) -> list[Any]:
        if whole and isinstance(start, (ast.With, ast.AsyncWith)):
            return self._in_block(start.body)
        ours, theirs = ([one, *self.source.ancestors(one)] for one in (start, end))
        scope = itertools.takewhile(lambda node: not isinstance(node, ast.FunctionDef), theirs)
        loops = [node for node in scope if isinstance(node, _LOOPS)]
        backwards = (start.lineno, start.col_offset) >= (end.lineno, end.col_offset)
        shared = [loop for loop in loops if loop in ours]
        if loops and (backwards or len(shared) < len(loops)):
            self.lap = shared[0] if backwards and shared else loops[-1 - len(shared)]
            return list(self.lap.body)
        for block in (block for node in ours[1:] for block in blocks(node)):
            a, b = ([i for i, one in enumerate(block) if one in side] for side in (ours, theirs))
            if a and b and a[0] < b[0]:
                inner = block[a[0] + (block[a[0]] is start) : b[0] + (block[b[0]] is not end)]
                if block[a[0]] is start and block[b[0]] is end:
                    self._in_block(inner)
                return inner or [end]
        return [end]
