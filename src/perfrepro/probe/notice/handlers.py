"""Exceptions that the user's code catches, with what they cut short."""

from __future__ import annotations

import ast
import functools
import re
import sys
import traceback
from time import perf_counter
from typing import Any, Iterable

from ..events import Events
from ..origins import OURS, OWN, origin, place
from .markers import Markers, called, holds_line, markable, parsed

# A look takes under a microsecond. A handler's marker is switched off only where that adds up:
# after so many in a row that came quicker than one in `_APART` seconds.
_MOST_LOOKS = {"narrow": 20, "broad": 2000}
_APART = 1e-4
_LOOPS = (ast.For, ast.AsyncFor, ast.While)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Calls that only tell, or tidy up.
_TELLING = re.compile(
    r"p?print\w*|log|debug|info|warn|warning|error|exception|critical|write|flush|format\w*"
    r"|str|repr|type|len|exit|quit|close|append|empty_cache|collect|exc_info"
)


def _works(statements: Iterable[ast.AST]) -> bool:
    return any(
        isinstance(node, (*_LOOPS, ast.MatMult, ast.comprehension))
        or (isinstance(node, ast.Call) and not _TELLING.fullmatch(called(node)))
        for statement in statements
        if not isinstance(statement, _FUNCTIONS)
        for node in ast.walk(statement)
    )


def _cut(body: list[ast.stmt], line: int) -> tuple[bool, ast.stmt | None]:
    """Whether a failure at `line` leaves work of this block undone, and the failing statement."""
    for index, statement in enumerate(body):
        if holds_line(statement, line):
            later = _works(body[index + 1 :])
            parts = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
            blocks = [getattr(statement, name, []) for name in ("body", "orelse", "finalbody")]
            for block in (*blocks, *(part.body for part in parts)):
                inner, failing = _cut(block, line)
                if failing and isinstance(statement, _FUNCTIONS):
                    return inner, failing
                if failing:
                    return later or inner or isinstance(statement, _LOOPS), failing
            return later or isinstance(statement, _LOOPS), statement
    return False, None


def _reaction(body: list[ast.stmt]) -> str:
    nodes = [node for statement in body for node in ast.walk(statement)]
    if _works(body):
        return "works"
    values = [node.value for node in nodes if isinstance(node, (ast.Assign, ast.Return))]
    if any(isinstance(value, (ast.Name, ast.Attribute, ast.Lambda)) for value in values):
        return "works"
    if any(
        isinstance(node, (ast.Return, ast.Continue, ast.Break)) or called(node) in ("exit", "quit")
        for node in nodes
    ):
        return "leaves"
    if values or any(isinstance(node, (ast.Import, ast.ImportFrom)) for node in nodes):
        return "assigns"
    return "tells" if any(isinstance(node, ast.Call) for node in nodes) else "passes"


def _is_broad(kinds: Iterable[ast.AST | None]) -> bool:
    return any(
        kind is None
        or any(getattr(n, "id", "") in ("Exception", "BaseException") for n in ast.walk(kind))
        for kind in kinds
    )


def _operation(statement: ast.stmt | None) -> str:
    """What the failing statement does: the name that it calls, `@`, a keyword, or nothing."""
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return "import"
    for node in ast.walk(statement) if statement else ():
        if isinstance(node, ast.MatMult):
            return "@"
        if isinstance(node, ast.Call) and not _TELLING.fullmatch(called(node)):
            return called(node) or "call"
    return "raise" if isinstance(statement, ast.Raise) else ""


def _retries(loop: ast.AST) -> list[ast.Try]:
    """Those that leave the loop on success, and stay in it after a failure."""
    leaving = (ast.Break, ast.Return)
    return [
        node
        for node in (loop.body if isinstance(loop, _LOOPS) else ())
        if isinstance(node, ast.Try)
        and isinstance([*node.body, *node.orelse][-1], leaving)
        and not any(isinstance(inner, leaving) for one in node.handlers for inner in ast.walk(one))
    ]


class Handlers:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._retried: list[str] = []  # the last exception that led to another try
        self._given_up: set[str] = set()

    def _marker(
        self, markers: Markers, guarded: list[ast.stmt], at: ast.AST, **facts: Any
    ) -> ast.stmt:
        index = len(markers)
        seen: set[Any] = set()
        most, looks, since = _MOST_LOOKS[facts["by"]], 0, 0.0

        def caught() -> None:
            nonlocal looks, since
            kind, _, frames = sys.exc_info()
            if kind is None or frames is None:
                return
            if not looks:
                since = perf_counter()
            looks = (looks + 1) % most
            if not looks and perf_counter() - since < most * _APART:
                markers[index] = 0
            raised = frames
            while raised.tb_next:
                raised = raised.tb_next
            if (key := (kind, frames.tb_lasti, raised.tb_lasti)) not in seen:
                seen.add(key)
                stack = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(frames)]
                self._note(kind, [one for one in stack if origin(one[0]) != OURS], guarded, facts)

        return markers.statement(caught, at)

    def _note(
        self, kind: type, stack: list[tuple[str, int]], guarded: list[ast.stmt], facts: Any
    ) -> None:
        skips, failing = _cut(guarded, stack[0][1])
        for path, line in stack[1:]:
            if origin(path) == OWN:
                more, failing = _cut(parsed(path), line)
                skips = skips or more
        kinds = [base.__name__ for base in kind.__mro__[:-2] or [kind]]
        if facts["reaction"] == "retries":
            self._retried = kinds
        self._events.note(
            "caught",
            kinds=kinds,
            where=place(*stack[0]),
            operation=_operation(failing),
            through=sorted({origin(path) for path, _ in stack[1:]}),
            own_kind=origin(getattr(sys.modules.get(kind.__module__), "__file__", "<")) == OWN,
            skips=skips,
            **facts,
        )

    def _gave_up(self, where: str) -> None:
        if self._retried and where not in self._given_up:
            self._given_up.add(where)
            self._events.note("caught", kinds=self._retried, where=where, by="broad")

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        retried: list[ast.Try] = []
        for node in markable(tree):
            if isinstance(node, _LOOPS) and _retries(node):
                retried += _retries(node)
                where = place(path, node.lineno)
                gave_up = functools.partial(self._gave_up, where)
                node.orelse.insert(0, markers.statement(gave_up, node))
            elif isinstance(node, ast.Try):
                guarded = [*node.body, *node.orelse]
                for handler in node.handlers:
                    if not isinstance(handler.body[-1], ast.Raise):
                        by = "broad" if _is_broad([handler.type]) else "narrow"
                        reaction = "retries" if node in retried else _reaction(handler.body)
                        marker = self._marker(markers, guarded, handler, by=by, reaction=reaction)
                        handler.body.insert(0, marker)
            elif isinstance(node, ast.With) and called(node.items[0].context_expr) == "suppress":
                by = "broad" if _is_broad([node.items[0].context_expr]) else "narrow"
                marker = self._marker(markers, node.body, node, by=by, reaction="passes")
                watching = ast.ExceptHandler(None, None, [marker, ast.Raise(None, None)])
                wrapped = ast.copy_location(ast.Try(node.body, [watching], [], []), node)
                node.body = [ast.fix_missing_locations(wrapped)]
