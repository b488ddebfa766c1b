"""Tells whether a file that the code read is one that it would have made, had it been missing."""

from __future__ import annotations

import ast
import re
from types import CodeType
from typing import Collection, Iterator

from .markers import called, holds_line, parsed

_SAVING = re.compile(r"save\w*|dump|to_\w+|tofile|write_\w+")
_LOOKING = ("exists", "isfile", "is_file")
_OF_A_PATH = (*_LOOKING, "open", "read_text", "read_bytes", "write_text", "write_bytes")


def _operands(call: ast.Call) -> Iterator[ast.AST]:
    """What may be its path: an argument, or the path whose method it is."""
    yield from call.args[: 1 if called(call) == "open" else 2]
    if isinstance(call.func, ast.Attribute) and called(call) in _OF_A_PATH:
        yield call.func.value


def _saves(call: ast.Call) -> bool:
    words = (getattr(one, "value", None) for one in (*call.args, *(k.value for k in call.keywords)))
    writes = any(isinstance(word, str) and re.fullmatch(r"[wx][bt+]*", word) for word in words)
    return bool(_SAVING.fullmatch(called(call))) or (called(call) == "open" and writes)


def _is_a_module(node: ast.AST, modules: set[str]) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return getattr(node, "id", None) in modules


def would_make(code: CodeType, line: int, wrote_at: Collection[int]) -> bool:
    """Whether that line reads a path that is looked for, and saved by a line that did not run.

    `wrote_at` are the lines of its file that did write.
    """
    nodes = [node for statement in parsed(code.co_filename) for node in ast.walk(statement)]
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    imports = (node for node in nodes if isinstance(node, ast.Import))
    modules = {one.asname or one.name.partition(".")[0] for node in imports for one in node.names}
    functions = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == code.co_name]
    tries = (node for node in nodes if isinstance(node, ast.Try) and node.handlers)
    is_tried = any(holds_line(statement, line) for node in tries for statement in node.body)
    for path in (one for call in calls if holds_line(call, line) for one in _operands(call)):
        if _is_a_module(path, modules):
            continue
        names = {getattr(node, "id", None) for node in ast.walk(path)} - {"self"}
        is_local = not names.isdisjoint(code.co_varnames)
        uses = [
            call
            for call in calls
            if ast.dump(path) in map(ast.dump, _operands(call))
            and (not is_local or any(holds_line(one, call.lineno) for one in functions))
        ]
        saving = [call for call in uses if _saves(call)]
        has_run = any(holds_line(call, at) for call in saving for at in wrote_at)
        if saving and not has_run and (is_tried or any(called(use) in _LOOKING for use in uses)):
            return True
    return False
