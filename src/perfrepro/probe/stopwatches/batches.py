"""The collections and counts of which a span covers one turn, or all.

A collection is known by its length, so that a list and the array made of it are the same batch.
"""

from __future__ import annotations

import ast
import collections
from typing import Any, Iterable, Iterator, Mapping, NamedTuple, Sequence

from .inputs import variables_of
from .sites import Loop, names_in

Scope = Mapping[str, Any]

_SIZED = (list, tuple, set, frozenset, dict, range, collections.deque)
_LEAST = 3  # items; a pair is rarely a batch


class _Batch(NamedTuple):
    key: str
    size: int  # 0 if it is unknown
    is_count: bool = False


def _turns(count: Any) -> set[_Batch]:
    return {_Batch("turns", count, True)} if type(count) is int and count >= _LEAST else set()


def _batch(name: str, value: Any) -> set[_Batch]:
    if type(value) is int:
        return {_Batch(name, value, True)} if value >= _LEAST else set()
    if isinstance(value, (str, bytes, type)) or not hasattr(type(value), "__iter__"):
        return set()
    # `len` would compute a lazy collection, or run the user's code.
    shape = (len(value),) if isinstance(value, _SIZED) else getattr(value, "shape", None)
    if isinstance(shape, tuple) and shape and type(shape[0]) is int:
        return {_Batch("", shape[0])} if shape[0] >= _LEAST else set()
    return {_Batch(name, 0)}


def _of_names(names: Iterable[str], scope: Scope, depth: int = 2) -> set[_Batch]:
    """With what the user's functions among them refer to."""
    found = set()
    for name in (name for name in names if name in scope):
        found.update(_batch(name, scope[name]))
        inner = variables_of(scope[name]) if depth else {}
        found.update(_of_names(inner, inner, depth - 1))
    return found


def _root(node: Any) -> list[str]:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def _uses(node: Any, turning: set[str]) -> Iterator[tuple[str, str]]:
    """Each name, and whether it is used whole, indexed by a loop's variable, or otherwise."""
    if isinstance(node, ast.Subscript):
        is_turn = bool(turning.intersection(names_in(node.slice)))
        how = "turn" if is_turn else "whole" if isinstance(node.slice, ast.Slice) else "item"
        yield from ((name, how) for name in _root(node))
    elif isinstance(node, ast.Name):
        if isinstance(node.ctx, ast.Load) and node.id not in turning:
            yield node.id, "whole"
    else:
        for inner in ast.iter_child_nodes(node):
            yield from _uses(inner, turning)


def _used(nodes: Sequence[Any], scope: Scope, turning: set[str], how: str) -> set[_Batch]:
    names = [name for node in nodes for name, use in _uses(node, turning) if use == how]
    return _of_names(names, scope)


def _turned_over(loop: Loop, scope: Scope) -> set[_Batch]:
    found = _of_names(names_in(loop.over), scope, depth=0)
    if not loop.counts_up:
        return {one for one in found if not one.is_count}
    count = vars(loop.over)["args"][0]
    is_name = isinstance(count, ast.Name)
    return found | _turns(scope.get(count.id) if is_name else getattr(count, "value", None))


def batches(
    levels: Sequence[tuple[Sequence[Loop], Sequence[Any], Scope]], turns: int | None
) -> list[dict[str, Any]]:
    """Fields of `Batch`. For each frame, outermost first, come its loops, code and variables.

    `turns` are those of a loop within the span that only repeats.
    """
    whole = _turns(turns)
    turn_of: set[_Batch] = set()
    for loops, nodes, scope in reversed(levels):
        turning = {name for loop in loops for name in loop.variables}
        whole.update(_used(nodes, scope, turning, "whole"))
        turned = _used(nodes, scope, turning, "turn")
        for loop in loops:
            turned.update(_turned_over(loop, scope))
        turn_of |= turned - whole  # a turn that takes all of it only repeats
    return [dict(one._asdict(), is_turn=one in turn_of) for one in sorted(whole | turn_of)]
