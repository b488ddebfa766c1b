"""Marks the loops that the user's script runs by itself, so that their turns can be counted."""

from __future__ import annotations

import ast
import operator
from typing import Any, Callable, Iterator

from ..notice.markers import NAME, Markers, called
from ..origins import place

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# A compiler may trace what any other decorator marks, and would stumble over a marker.
_PLAIN = ("staticmethod", "classmethod", "no_grad", "inference_mode", "profile", "command", "main")


class Loop:
    """One that starts within another is left alone, unless that has only a few turns."""

    def __init__(self, where: str, markers: Markers, watcher: Any) -> None:
        self.place, self._markers, self._watcher = where, markers, watcher
        self.slot = 0  # of its marker for a turn
        self.length: int | None = None
        self._entries: list[bool] = []

    def sized(self, items: Any) -> Any:
        if not self._entries[:-1]:
            self.length = operator.length_hint(items) or None
        return items

    def enter(self) -> None:
        is_watched = not self._entries and self._watcher.enter(self)
        self._entries.append(is_watched)
        self._markers[self.slot] = self._watcher.turn_of(self) if is_watched else 0

    def leave(self) -> None:
        if self._entries.pop():
            self._watcher.leave(self)
        self._markers[self.slot] = self._watcher.turn_of(self) if self._entries == [True] else 0


def _within(node: ast.AST) -> Iterator[ast.AST]:
    """What runs when it does: not the functions that it defines."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (*_DEFINITIONS, ast.Lambda)):
            yield child
            yield from _within(child)


def _is_plain(function: Any) -> bool:
    names = (
        called(one) or getattr(one, "attr", None) or getattr(one, "id", "")
        for one in function.decorator_list
    )
    is_generator = any(isinstance(one, (ast.Yield, ast.YieldFrom)) for one in _within(function))
    return not is_generator and all(name in _PLAIN for name in names)


class Loops:
    """Those at the top of the script, and in the functions that it calls by name."""

    def __init__(self, watcher: Any, is_main: Callable[[str], bool]) -> None:
        self._watcher, self._is_main = watcher, is_main
        self._called: set[str] = set()

    def _reached(self, tree: ast.Module, path: str) -> list[ast.AST]:
        left = [one for one in ast.walk(tree) if isinstance(one, _DEFINITIONS) and _is_plain(one)]
        reached: list[ast.AST] = []
        new: list[ast.AST] = [tree] if self._is_main(path) else []
        while new := new + [one for one in left if one.name in self._called]:
            left = [one for one in left if one not in new]
            self._called |= {called(inner) for one in new for inner in _within(one)}
            reached, new = reached + new, []
        return reached

    def _marked(self, node: Any, path: str, markers: Markers) -> list[ast.stmt]:
        loop = Loop(place(path, node.lineno), markers, self._watcher)
        loop.slot = len(markers)
        node.body.insert(0, markers.statement(int, node))
        if isinstance(node, ast.For):
            markers.append(loop.sized)
            sizing = markers.placed(f"{NAME}[{len(markers) - 1}] or (lambda items: items)", node)
            node.iter = ast.copy_location(ast.Call(sizing, [node.iter], []), node.iter)
        guarded = ast.Try([node], [], [], [markers.statement(loop.leave, node)])
        return [markers.statement(loop.enter, node), ast.copy_location(guarded, node)]

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        for scope in self._reached(tree, path):
            for holder in [scope, *_within(scope)]:
                for name in ("body", "orelse"):
                    block: Any = getattr(holder, name, None)
                    for at, node in reversed(list(enumerate(block))) if type(block) is list else ():
                        if isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
                            block[at : at + 1] = self._marked(node, path, markers)
