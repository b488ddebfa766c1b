"""Where in the user's source a frame stands, and which loops are around that place."""

from __future__ import annotations

import ast
import dis
import functools
import itertools
import os
import re
import tokenize
import warnings
from types import CodeType, FrameType
from typing import Any, Iterator

from ..notice.markers import called

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COUNTS = re.compile(
    r"_+|n?_?(epoch|step|it|iter|iteration|rep|repeat|trial|run|seed|round|attempt|batch)(_?i\w*)?"
)
_STREAM = re.compile(r"loader|dataset|batches|\bds\b|_ds\b", re.I)
_LONGEST = 400  # characters of code


def position(node: Any) -> str:
    return f"{node.lineno}.{node.col_offset}"


def names_in(*nodes: ast.AST) -> list[str]:
    return [one.id for node in nodes for one in ast.walk(node) if isinstance(one, ast.Name)]


def _used(name: str, nodes: list[Any]) -> bool:
    """Otherwise than to print it, to test it, or to say where a result goes."""
    for node in nodes:
        is_store = isinstance(getattr(node, "ctx", None), ast.Store)
        if called(node) == "print" or is_store:
            continue
        if getattr(node, "id", None) == name:
            return True
        inner = [one for one in ast.iter_child_nodes(node) if one is not getattr(node, "test", 0)]
        if _used(name, inner):
            return True
    return False


class Loop:
    """One whose values may tell stopwatches apart. `repeats` is learnt as it runs."""

    def __init__(self, target: ast.expr, over: ast.expr, body: list[Any], source: Source) -> None:
        self.variables = names_in(target)
        while called(over) in ("tqdm", "enumerate", "list") and vars(over)["args"]:
            if called(over) == "enumerate" and isinstance(target, ast.Tuple):
                target = target.elts[-1]
            over = vars(over)["args"][0]
        self.over, self.names = over, names_in(target)
        self.is_range = called(over) in ("range", "trange")
        if self.is_range:
            self.names = [n for n in self.names if not _COUNTS.fullmatch(n) and _used(n, body)]
        # `range(10)` only repeats, unless each turn is reported.
        self.counts_up = self.is_range and len(getattr(over, "args", ())) == 1
        self.repeats = not self.names or bool(_STREAM.search(source.text(over)))
        self.seen: set[tuple[str, ...]] = set()
        listed = getattr(over, "elts", ()) if isinstance(target, ast.Name) else ()
        self._listed = [source.text(item) for item in listed]
        self._order: dict[int, int] = {}
        self._held: tuple[Any, str] = None, ""

    def _container(self, value: Any) -> str:
        if isinstance(value, list):
            return self.describe(tuple(value))
        return ", ".join(f"{key}={self.describe(item)}" for key, item in value.items())

    def describe(self, value: Any) -> str:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return str(value)[:60]
        if self._listed:
            index = self._order.setdefault(id(value), len(self._order))
            return self._listed[min(index, len(self._listed) - 1)][:60]
        if isinstance(value, (list, dict)) and len(value) <= 6:  # the loop may change it
            if self._held[0] is not value:
                self._held = value, self._container(value)
            return self._held[1]
        if isinstance(value, tuple) and len(value) <= 6:
            return f"({', '.join(map(self.describe, value))})"
        if isinstance(getattr(value, "__name__", None), str):
            line = getattr(getattr(value, "__code__", None), "co_firstlineno", 0)
            return f"lambda at line {line}" if value.__name__ == "<lambda>" else str(value.__name__)
        if re.search("dtype|device", kind.__name__, re.I) or isinstance(value, (int, float)):
            return str(value)[:60]
        if hasattr(value, "shape") and hasattr(value, "dtype"):
            is_number = kind.__module__ == "numpy" and not value.shape
            return str(value) if is_number else f"{value.dtype}{list(value.shape)}"
        return kind.__name__


class Site:
    def __init__(self, source: Source, node: Any) -> None:
        """`node` is a call, or else a statement."""
        self.source, self.node = source, node
        above = [node, *source.ancestors(node)]
        self.statement: Any = next((one for one in above if isinstance(one, ast.stmt)), node)
        self.place = f"{source.name}:{position(node)}-{node.end_lineno}.{node.end_col_offset}"
        self.loops: list[Loop] = []
        self.task = source.task(next((one for one in above if isinstance(one, _FUNCTIONS)), None))
        for inner, outer in zip(above, above[1:]):
            if isinstance(outer, _FUNCTIONS):
                break
            self.loops[:0] = source.loops(outer, inner)


class Source:
    def __init__(self, path: str) -> None:
        self.name = os.path.basename(path)
        try:
            with tokenize.open(path) as file, warnings.catch_warnings():
                warnings.simplefilter("ignore")
                text = file.read()
                self.tree = ast.parse(text)
        except (OSError, SyntaxError, ValueError):
            text, self.tree = "pass", ast.parse("pass")
        self.lines = text.split("\n")
        self._parents = {c: p for p in ast.walk(self.tree) for c in ast.iter_child_nodes(p)}
        self._loops: dict[ast.AST, Loop] = {}

    def ancestors(self, node: ast.AST) -> Iterator[Any]:
        while node in self._parents:
            node = self._parents[node]
            yield node

    def text(self, node: Any) -> str:
        """On one line, and without comments."""
        lines = [line.encode() for line in self.lines[node.lineno - 1 : node.end_lineno][:40]]
        if len(lines) > node.end_lineno - node.lineno:
            lines[-1] = lines[-1][: node.end_col_offset]
        lines[0] = lines[0][node.col_offset :]
        plain = (re.sub(r"""(^|\s)#[^'"]*$""", "", line.decode()) for line in lines)
        return " ".join(" ".join(plain).split())[:_LONGEST]

    def loops(self, outer: Any, inner: ast.AST) -> list[Loop]:
        """Those of `outer` that run `inner`."""
        if isinstance(outer, (ast.For, ast.AsyncFor)) and inner in outer.body:
            parts: list[tuple[Any, list[Any]]] = [(outer, outer.body)]
        elif isinstance(outer, _COMPREHENSIONS) and inner not in outer.generators:
            parts = [(part, list(ast.iter_child_nodes(outer))) for part in outer.generators]
        else:
            return []
        for part, body in parts:
            if part not in self._loops:
                self._loops[part] = Loop(part.target, part.iter, body, self)
        return [self._loops[part] for part, _ in parts]

    def task(self, function: Any) -> list[Loop]:
        """A thread's first argument tells its stopwatches apart, as a loop's value does."""
        names = [one.arg for one in function.args.args if one.arg != "self"] if function else []
        if names and function not in self._loops:
            first = function.args.args[-len(names)]
            self._loops[function] = Loop(ast.Name(names[0], ast.Load()), first, [], self)
        return [self._loops[function]] if names else []

    def _called_at(self, code: CodeType, offset: int, line: int) -> Any:
        """Before Python 3.11 an instruction has no column, so the line's calls are counted."""
        before = total = current = 0
        for one in dis.get_instructions(code):
            current = one.starts_line or current
            if current == line and one.opname.startswith("CALL_"):
                total += 1
                before += one.offset <= offset
        calls = [n for n in self._parents if isinstance(n, ast.Call) and n.lineno == line]
        inside = code.co_name.startswith("<") and code.co_name != "<module>"
        nested = (ast.Lambda, *_COMPREHENSIONS)
        calls = [
            n for n in calls if inside == any(isinstance(a, nested) for a in self.ancestors(n))
        ]
        calls.sort(key=lambda call: (call.end_lineno or 0, call.end_col_offset or 0))
        return calls[before - 1] if before and len(calls) == total else None

    def site(self, frame: FrameType) -> Site:
        code, line, column = frame.f_code, frame.f_lineno or 1, 10**6
        if hasattr(code, "co_positions"):
            at = next(itertools.islice(code.co_positions(), frame.f_lasti // 2, None))
            ending = (n for n in self._parents if isinstance(n, ast.Call))
            found = next((n for n in ending if (n.end_lineno, n.end_col_offset) == at[1::2]), None)
            line, column = at[0] or line, at[2] or 0
        else:
            found = self._called_at(code, frame.f_lasti, line)
        statements = (node for node in self._parents if isinstance(node, ast.stmt))
        begun = [n for n in statements if (n.lineno, n.col_offset) <= (line, column)]
        around = [n for n in begun if (n.end_lineno or 0) >= line] or self.tree.body
        return Site(self, found or max(around, key=lambda n: (n.lineno, n.col_offset)))


source_of = functools.lru_cache(maxsize=None)(Source)
