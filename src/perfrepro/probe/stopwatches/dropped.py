"""Keeps the latest results of the user's calls alive.

JAX can only be asked whether an array is ready, and a script may drop the array at once.
"""

from __future__ import annotations

import ast
import collections
from typing import Any

from ..notice.markers import Markers, markable

_MOST = 8


class Dropped:
    def __init__(self) -> None:
        self._arrays: collections.deque[Any] = collections.deque(maxlen=_MOST)
        self._trees: collections.deque[Any] = collections.deque(maxlen=_MOST)

    def keep(self, result: Any) -> Any:
        """Nothing else is kept, since a file or a lock may have to be let go."""
        if type(result).__name__ == "ArrayImpl":
            self._arrays.append(result)
        elif isinstance(result, (tuple, list, dict)) or hasattr(result, "__dataclass_fields__"):
            self._trees.append(result)
        return result

    __matmul__ = keep

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        for node in markable(tree):
            if isinstance(node, (ast.Expr, ast.Assign, ast.Return)):
                if isinstance(node.value, (ast.Call, ast.BinOp)):
                    node.value = markers.through(self, node.value)
            elif isinstance(node, ast.Lambda):
                node.body = markers.through(self, node.body)
