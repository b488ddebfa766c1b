"""Lets a script go on to its later stopwatch, though the code of the earlier was skipped.

A statement that fails for want of the skipped result is passed over, and what it was to assign or
return is missing in turn. That holds only in the calls that were under way at the skip.
"""

from __future__ import annotations

import ast
import copy
import os
import re
import sys
from types import FrameType
from typing import Any, Callable

from ..notice.markers import Markers, called, holds_line
from .clocks import CLOCK_NAMES
from .sites import source_of
from .spans import blocks
from .watcher import Watcher

_MOST_FAILURES = 10_000  # the statement that fails may be the one that ends a loop
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_UNGUARDED = (*_FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal)


class _Missing:
    """Can be passed on and taken apart, but not used."""

    def __getitem__(self, _: Any) -> _Missing:
        return self

    def _used(self, *_: Any) -> Any:
        raise NameError("the code that gives this value was skipped")

    __bool__ = __iter__ = __contains__ = __eq__ = _used


class _Guard:
    """Of one statement. It is true if the failure that is being handled is passed over."""

    def __init__(self, skipping: Skipping, is_timed: bool, leads_there: bool, in_try: bool) -> None:
        self._skipping, self._is_timed, self.leads_there = skipping, is_timed, leads_there
        self._kinds = NameError if in_try else (Exception, SystemExit)  # others are the script's
        self._skips_before = 0

    def begin(self) -> None:
        self._skips_before = self._skipping.skips

    def __bool__(self) -> bool:
        skipping, error = self._skipping, sys.exc_info()[1]
        with skipping.watcher.off_the_clock():
            if sys._getframe(1) not in skipping.frames or not isinstance(error, self._kinds):
                return False
            if self._is_timed or (self.leads_there and self._skips_before == skipping.skips):
                skipping.report_need()
            if self._is_timed:
                os._exit(0)
            skipping.failures += 1
            return skipping.failures < _MOST_FAILURES


def _holds(statement: Any, place: tuple[int, int]) -> bool:
    start = statement.lineno, statement.col_offset
    return bool(start <= place < (statement.end_lineno, statement.end_col_offset))


def _in_its_place(statement: Any, missing: ast.expr) -> list[Any]:
    """It still takes its readings of a clock, which may end the later stopwatch."""
    made: list[Any] = [
        ast.Expr(copy.deepcopy(node))
        for node in (() if blocks(statement) else ast.walk(statement))
        if isinstance(node, ast.BinOp)
        and called(node.left) in (*CLOCK_NAMES, "default_timer")
        and isinstance(node.right, ast.Name)
    ]
    if isinstance(statement, ast.Assign):
        stored = (node for target in statement.targets for node in ast.walk(target))
        names = [n for n in stored if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
        made += [ast.Assign([ast.Name(one.id, ast.Store())], missing) for one in names]
    elif isinstance(statement, ast.Return) and isinstance(statement.value, ast.Tuple):
        made.append(ast.Return(ast.Tuple([missing for _ in statement.value.elts], ast.Load())))
    elif isinstance(statement, ast.Return) and statement.value:
        made.append(ast.Return(missing))
    return made


class Skipping:
    def __init__(self, watcher: Watcher, report_need: Callable[[], None]) -> None:
        """`report_need` says that the later timed code cannot do without the earlier's result."""
        self.watcher, self.report_need = watcher, report_need
        self.frames: set[FrameType] = set()
        self.skips = self.failures = 0

    def skipped(self, frame: FrameType | None) -> None:
        self.skips += 1
        while frame:
            self.frames.add(frame)
            frame = frame.f_back

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        watch = self.watcher.watch
        if not (watch["skip"] and watch["last"]):
            return

        def places(text: str) -> list[tuple[int, int]]:
            found = re.findall(rf"(?:^|/){re.escape(source_of(path).name)}:(\d+)\.(\d+)", text)
            return [(int(line), int(column)) for line, column in found]

        earlier, later = places(watch["skip"]["site"]), watch["last"][0]
        way, region = places(later["site"]), places(later["region"])

        def guard(block: list[Any], in_try: bool) -> None:
            starts = [(one.lineno, one.col_offset) for one in block]
            timed = range(0)
            if region and region[0] in starts:
                first = starts.index(region[0])
                timed = range(first, first + int(later["region"].rpartition("+")[2]))
            for index, one in enumerate(block):
                is_docstring = isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant)
                if is_docstring or isinstance(one, _UNGUARDED):
                    continue
                is_timed, catches = index in timed, bool(getattr(one, "handlers", ()))
                for inner in () if is_timed else blocks(one):
                    guard(inner, in_try or catches)
                leads_there = not blocks(one) and any(_holds(one, place) for place in way)
                block[index] = _guarded(one, _Guard(self, is_timed, leads_there, in_try), markers)

        functions = [
            node
            for node in ast.walk(tree)
            if isinstance(node, _FUNCTIONS) and any(holds_line(node, line) for line, _ in earlier)
        ]
        for scope in (tree, *functions) if earlier else ():
            guard(vars(scope)["body"], in_try=False)


def _guarded(statement: Any, guard: _Guard, markers: Markers) -> ast.stmt:
    instead = _in_its_place(statement, markers.item(_Missing(), statement)) or [ast.Pass()]
    choice = ast.If(markers.item(guard, statement), instead, [ast.Raise()])
    body = [markers.statement(guard.begin, statement)] if guard.leads_there else []
    made = ast.Try([*body, statement], [ast.ExceptHandler(None, None, [choice])], [], [])
    return ast.fix_missing_locations(ast.copy_location(made, statement))
