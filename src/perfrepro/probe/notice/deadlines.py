"""Loops that a clock ends. The text shows where one may be, and a marker reports that it did."""

from __future__ import annotations

import ast
import re
from time import perf_counter
from typing import Any, Callable, Iterator

from ..events import Events
from ..origins import place
from .markers import Markers, called, markable

_CLOCK = re.compile(
    r"(time|perf_counter|monotonic|process_time|thread_time|clock_gettime)(_ns)?"
    r"|default_timer|timeit|now|utcnow"
)
_KEEPS_TIME = ("int", "float", "round", "abs", "min", "max", "ceil", "floor")
_TIMERS = ("Timer", "alarm", "setitimer", "call_later")
_LOOPS = (ast.For, ast.While)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def _name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


class _Times:
    """Which expressions of a module derive from a clock."""

    def __init__(self, tree: ast.Module) -> None:
        self._clocks: set[str] = set()  # other names for a clock, and functions that return a time
        self._names: set[str] = set()
        assigned: dict[str, list[ast.AST]] = {}
        returned: dict[str, list[ast.AST]] = {}
        for node in ast.walk(tree):
            if isinstance(node, ast.alias) and node.asname and _CLOCK.fullmatch(node.name):
                self._clocks.add(node.asname)
            elif isinstance(node, ast.FunctionDef):
                values = (n.value for n in ast.walk(node) if isinstance(n, ast.Return))
                returned[node.name] = [value for value in values if value]
            for target, value in self._assignments(node):
                if isinstance(value, ast.Lambda):
                    returned[_name(target)] = [value.body]
                elif isinstance(value, ast.Attribute) and _CLOCK.fullmatch(value.attr):
                    self._clocks.add(_name(target))
                elif not isinstance(value, ast.Constant):
                    assigned.setdefault(_name(target), []).append(value)
        for _ in range(5):
            for found, table in ((self._names, assigned), (self._clocks, returned)):
                found |= {n for n, all_ in table.items() if n and all_ and all(map(self.of, all_))}

    def _assignments(self, node: Any) -> Iterator[tuple[ast.AST, ast.AST]]:
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    yield from zip(target.elts, node.value.elts)
                else:
                    yield target, node.value

    def is_reading(self, node: ast.AST) -> bool:
        """Of a clock that sees a pause, or the setting of a timer."""
        name = called(node)
        if name.startswith(("process_time", "thread_time")):
            return False
        return name in _TIMERS or name in self._clocks or bool(_CLOCK.fullmatch(name))

    def of(self, node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            name = called(node)
            if name == "total_seconds":
                return self.of(getattr(node.func, "value", node.func))
            if name in _KEEPS_TIME:
                return any(map(self.of, node.args))
            return name in self._clocks or bool(_CLOCK.fullmatch(name))
        if isinstance(node, (ast.BinOp, ast.Compare, ast.NamedExpr)):
            return any(map(self.of, ast.iter_child_nodes(node)))
        if isinstance(node, ast.Attribute) and node.attr == "seconds":
            return self.of(node.value)
        return _name(node) in self._names


def _within(loop: Any) -> Iterator[ast.AST]:
    """Its own statements and expressions, less those of inner loops and functions."""
    waiting = list(loop.body)
    while waiting:
        node = waiting.pop()
        yield node
        if not isinstance(node, (*_LOOPS, *_SCOPES)):
            waiting.extend(ast.iter_child_nodes(node))


def _only_waits(loop: Any, times: _Times) -> bool:
    """Spinning until a moment is a way to sleep, and sleeping is as long as it is asked to be."""
    return not any(
        (isinstance(node, (ast.Call, ast.BinOp)) and not times.of(node)) or isinstance(node, _LOOPS)
        for node in _within(loop)
    )


def _leaves(block: list[ast.stmt], loop: Any) -> bool:
    flags = {_name(node) for node in ast.walk(loop.test)} if isinstance(loop, ast.While) else set()
    return any(
        isinstance(statement, (ast.Break, ast.Return, ast.Raise))
        or (isinstance(statement, ast.Assign) and _name(statement.targets[0]) in flags - {""})
        for statement in block
    )


def _waits_for_flag(loop: Any) -> bool:
    test = loop.test.operand if isinstance(loop.test, ast.UnaryOp) else loop.test
    if isinstance(test, (ast.Name, ast.Attribute)):
        return not any(_name(node) == _name(test) for node in _within(loop))
    return called(test) == "is_set"


class _Loop:
    def __init__(self, events: Events, where: str) -> None:
        self._events, self._where, self._since = events, where, 0.0

    def begin(self) -> None:
        self._since = perf_counter()

    def end(self) -> None:
        now = perf_counter()
        seconds, self._since = now - self._since, now
        self._events.note("paced", by="a loop until a deadline", where=self._where, seconds=seconds)


class Deadlines:
    def __init__(self, events: Events) -> None:
        self._events = events

    def _watched(
        self, test: ast.expr, ends_on: bool, times: _Times, marker: Callable[[Any], ast.expr]
    ) -> ast.expr:
        """The same test, whose parts about time reach a marker when they say to stop."""
        if isinstance(test, ast.BoolOp):
            test.values = [self._watched(one, ends_on, times, marker) for one in test.values]
        elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            test.operand = self._watched(test.operand, not ends_on, times, marker)
        elif times.of(test):
            if ends_on:
                marking = ast.BoolOp(ast.And(), [test, ast.UnaryOp(ast.Not(), marker(test))])
            else:
                marking = ast.BoolOp(ast.Or(), [test, marker(test)])
            return ast.fix_missing_locations(ast.copy_location(marking, test))
        return test

    def _marked(
        self, loop: Any, path: str, times: _Times, timers: bool, markers: Markers
    ) -> list[ast.stmt]:
        if not isinstance(loop, _LOOPS) or _only_waits(loop, times):
            return [loop]
        watch, before = _Loop(self._events, place(path, loop.lineno)), len(markers)

        def marker(at: ast.AST) -> ast.expr:
            return markers.expression(watch.end, at)

        if isinstance(loop, ast.While):
            decided_before = timers and _waits_for_flag(loop)
            loop.test = self._watched(loop.test, False, times, marker)
        else:  # a number of turns that was worked out from a trial's time
            counts = getattr(loop.iter, "args", ()) if called(loop.iter) == "range" else ()
            decided_before = any(map(times.of, counts))
        for node in list(_within(loop)):
            if isinstance(node, ast.If) and _leaves(node.body, loop) != _leaves(node.orelse, loop):
                node.test = self._watched(node.test, _leaves(node.body, loop), times, marker)
        after = [markers.statement(watch.end, loop)] if decided_before else []
        if len(markers) == before:
            return [loop]
        return [markers.statement(watch.begin, loop), loop, *after]

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        times, nodes = _Times(tree), markable(tree)
        timers = any(called(node) in _TIMERS and getattr(node, "args", ()) for node in nodes)
        if read := next((node for node in ast.walk(tree) if times.is_reading(node)), None):
            self._events.note("clock", where=place(path, vars(read)["lineno"]))
        for node in nodes:
            for name in ("body", "orelse", "finalbody"):
                block = getattr(node, name, None)
                if isinstance(block, list):
                    marked = (self._marked(one, path, times, timers, markers) for one in block)
                    block[:] = [statement for some in marked for statement in some]
