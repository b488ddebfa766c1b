"""A workload's parameters, as far as its text tells them. Nothing here runs it."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from perfrepro.inputs import scripts
from perfrepro.inputs.scalars import WORDS, Word


def _mentions(node: ast.AST, name: str) -> bool:
    return any(
        name in (getattr(inner, key, None) for key in ("id", "attr", "value"))
        for inner in ast.walk(node)
    )


def _holds_word(node: ast.AST) -> bool:
    texts = (inner.value for inner in ast.walk(node) if isinstance(inner, ast.Constant))
    return any(isinstance(text, str) and text.lower() in WORDS for text in texts)


class Workload:
    def __init__(self, path: Path) -> None:
        # Empty also if its Python is newer than ours.
        self._tree = scripts.parse(scripts.source(path)) or ast.Module([], [])
        functions = (
            node for node in reversed(self._tree.body) if isinstance(node, ast.FunctionDef)
        )
        self._prepare = next((node for node in functions if node.name == "prepare"), None)

    @property
    def takes(self) -> list[str] | None:
        """None if it may take any."""
        found = self._prepare
        if found is None or found.decorator_list or found.args.kwarg:
            return None
        return [one.arg for one in found.args.args[1:] + found.args.kwonlyargs]

    def _declared(self, name: str) -> type | None:
        """bool or str, by the parameter's default or annotation."""
        if self._prepare is None:
            return None
        given = self._prepare.args
        defaults = dict(zip(reversed(given.args), reversed(given.defaults), strict=False))
        defaults |= {a: d for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d}
        for one in (one for one in given.args + given.kwonlyargs if one.arg == name):
            default = getattr(defaults.get(one), "value", None)
            for kind in (bool, str):
                annotated = one.annotation and _mentions(one.annotation, kind.__name__)
                if isinstance(default, kind) or annotated:
                    return kind
        return None

    def _spells_out(self, name: str) -> bool:
        """Whether it compares the parameter with such a word, or has a table of them."""
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Compare | ast.Match) and _mentions(node, name):
                if _holds_word(node):
                    return True
            elif isinstance(node, ast.Dict) and any(key and _holds_word(key) for key in node.keys):
                return True
        return False

    def meant(self, name: str, value: Any, siblings: Iterable[Any] = ()) -> Any:
        """`no` is false and `none` is None, unless the workload or other variants use them as text.

        `siblings` are the values that the case gives this parameter elsewhere.
        """
        if isinstance(value, list):
            return [self.meant(name, item, value) for item in value]
        if isinstance(value, dict):
            return {key: self.meant(key, item) for key, item in value.items()}
        if not isinstance(value, Word):
            return value
        declared = self._declared(name)
        if declared is not bool and self._spells_out(name):
            return str(value)
        if value.lower() == "none":  # torch's reduction="none" is text, and Python's None is not
            return None if value == "None" else str(value)
        among_texts = any(type(other) is str for other in siblings)
        is_text = declared is str or (declared is None and among_texts)
        return str(value) if is_text else WORDS[value.lower()]
