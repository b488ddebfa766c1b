"""Tells from the stack of a thread or a task whether it is at work, or only stands by.

One that waits for another party, or goes round a loop that nothing in it ends, has no work to
finish: an idle worker, a server, a heartbeat, a monitor, a prefetcher.
"""

from __future__ import annotations

import ast
import opcode
from types import FrameType
from typing import Any, Iterable, Sequence

from ..origins import OWN, origin
from .markers import called, holds_line, parsed

_WAITS = {"wait", "acquire", "poll", "select", "accept", "_accept", "input", "pause", "put"}
_WAITS |= {"Future", "serve_forever", "join"}
_READS = {"read", "readline", "readinto", "recv", "recv_into", "recvfrom", "recv_bytes"}
_TAKES = {"get", "get_nowait", "pop", "popleft"}
LONG_SLEEP = 10  # seconds; a watchdog's, and no stand-in for work
_LOOPS = (ast.While, ast.For, ast.AsyncFor)
_FOR_ITER = opcode.opmap["FOR_ITER"]


def _calls(nodes: Iterable[ast.AST]) -> list[ast.Call]:
    return [one for node in nodes for one in ast.walk(node) if isinstance(one, ast.Call)]


def _takes(call: ast.Call) -> bool:
    """As from a queue. With a key, it is a lookup."""
    plain = all(isinstance(getattr(one, "value", ""), int) for one in call.args)
    return called(call) in _TAKES and plain


def _around(frame: FrameType) -> list[ast.AST]:
    """The statements and handlers of its function that hold its line, outermost first."""
    found: list[ast.AST] = []
    inner: Iterable[ast.AST] = parsed(frame.f_code.co_filename)
    while node := next((one for one in inner if holds_line(one, frame.f_lineno or -1)), None):
        if isinstance(node, ast.expr):
            break
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        found, inner = [] if is_function else [*found, node], ast.iter_child_nodes(node)
    return found


def _current_calls(frame: FrameType) -> list[ast.Call]:
    """Those of the statement that it is in, without the blocks below that."""
    around = _around(frame)
    parts = ast.iter_child_nodes(around[-1]) if around else ()
    return _calls(part for part in parts if not isinstance(part, (ast.stmt, ast.ExceptHandler)))


def _sleeps_long(call: ast.Call, frame: FrameType) -> bool:
    if called(call) != "sleep" or not call.args:
        return False
    names = {**frame.f_globals, **frame.f_locals}
    seconds: Any = 1
    for node in ast.walk(call.args[0]):  # a number, a name, or a product of them
        if isinstance(node, (ast.Constant, ast.Name)):
            value = node.value if isinstance(node, ast.Constant) else names.get(node.id)
            seconds *= value if type(value) in (int, float) else 0
        elif not isinstance(node, (ast.BinOp, ast.Mult, ast.Load)):
            return False
    return bool(seconds >= LONG_SLEEP)


def _waits(frame: FrameType, in_loop: bool) -> bool:
    """Reading in a loop is waiting for the next message. Reading once is fetching something."""
    if in_loop and frame.f_code.co_code[frame.f_lasti] == _FOR_ITER:
        return True
    return any(
        _takes(call)
        or (called(call) in _WAITS and (called(call) != "join" or not call.args))
        or (in_loop and called(call) in _READS)
        or _sleeps_long(call, frame)
        for call in _current_calls(frame)
    )


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    every = (one for node in nodes for one in ast.walk(node))
    return {getattr(one, "id", None) or getattr(one, "attr", "") for one in every} - {"", "self"}


def _ends_itself(loop: Any) -> bool:
    """A loop that pauses may watch any value, so only a count is taken to end that."""
    if not isinstance(loop, ast.While):
        return called(loop.iter) not in ("count", "cycle")
    inner = list(ast.walk(loop))
    exits = [
        node.test
        for node in inner
        if isinstance(node, ast.If)
        and any(isinstance(one, (ast.Break, ast.Return)) for one in node.body)
    ]
    changed: list[ast.AST] = [node.target for node in inner if isinstance(node, ast.AugAssign)]
    if not any(called(call) in ("sleep", "wait") for call in _calls([loop])):
        changed += [node for node in inner if isinstance(getattr(node, "ctx", None), ast.Store)]
    return bool(_names([loop.test, *exits]) & _names(changed))


def _has_taken_an_item(around: Sequence[ast.AST], line: int) -> bool:
    """Whether a `while` loop is busy with what it took from a queue."""
    if any(isinstance(node, ast.ExceptHandler) for node in around):
        return False
    for loop in (node for node in around if isinstance(node, ast.While)):
        blocks = (one.body if isinstance(one, (ast.Try, ast.With)) else [one] for one in loop.body)
        earlier = [one for block in blocks for one in block if one.lineno <= line]
        certain = [one for one in earlier if not isinstance(one, (ast.If, *_LOOPS))]
        if any(map(_takes, _calls([loop.test, *certain]))):
            return True
    return False


def own_frames(stack: Sequence[FrameType]) -> list[FrameType]:
    return [frame for frame in stack if origin(frame.f_code.co_filename) == OWN]


def is_at_work(stack: Sequence[FrameType]) -> bool:
    """`stack` has the outermost frame first."""
    own = own_frames(stack)
    stack = stack[stack.index(own[0]) :] if own else stack
    around = {frame: _around(frame) for frame in stack}
    loops = {f: [node for node in nodes if isinstance(node, _LOOPS)] for f, nodes in around.items()}
    in_loop = any(loops[frame] for frame in own or stack)
    if _waits(stack[-1], in_loop) or (own and _waits(own[-1], False)):
        return False
    if any(_has_taken_an_item(around[frame], frame.f_lineno or -1) for frame in own or stack):
        return True
    feeds = any(called(call) == "put" for frame in own for call in _calls(loops[frame]))
    return not feeds and all(_ends_itself(loop) for frame in stack for loop in loops[frame])
