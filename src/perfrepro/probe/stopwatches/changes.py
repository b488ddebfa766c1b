"""Changes the code under a stopwatch: runs it again, skips it, replaces it, or keeps its result."""

from __future__ import annotations

import ast
import re
import sys
import textwrap
from types import FrameType
from typing import Any, Iterator

from ..notice.markers import Markers, called
from ..outputs import capture
from .sites import source_of
from .skipping import Skipping
from .spans import blocks, is_aside, repetition
from .watcher import Watcher, is_target

TIMED = "# In place of the timed code:"
_GROWS = ("append", "extend", "add", "update", "insert")
_NOTHING = object()


def _result_name(statement: Any) -> str | None:
    """The variable that a statement, or the last one within it, changes."""
    while blocks(statement):
        statement = statement.body[-1]
    target = (getattr(statement, "targets", None) or [getattr(statement, "target", None)])[0]
    value = getattr(statement, "value", None)
    if target is None and isinstance(value, ast.Call) and called(value) in _GROWS:
        target = getattr(value.func, "value", None)
        if getattr(target, "id", "") in ("np", "jnp", "torch", "tf"):
            return None
    while isinstance(target, (ast.Subscript, ast.Tuple)):
        target = target.value if isinstance(target, ast.Subscript) else target.elts[0]
    return getattr(target, "id", None)


def _keeping(statements: list[Any], keep: Any) -> list[Any]:
    """The same statements, which also pass their result through `keep`."""
    work = [one for one in statements if not is_aside(one)]
    name = _result_name(work[-1]) if work else None
    if name:
        read = ast.copy_location(ast.Name(name, ast.Load()), work[-1])
        return [*statements, ast.copy_location(ast.Expr(keep(read)), work[-1])]
    if work and blocks(work[-1]):
        work[-1].body = _keeping(work[-1].body, keep)
    elif work and isinstance(work[-1], ast.Expr):
        work[-1].value = keep(work[-1].value)
    return statements


def _placed(code: str, at: Any) -> list[Any]:
    statements = ast.parse(code).body
    for node in (node for statement in statements for node in ast.walk(statement)):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=at.lineno, end_lineno=at.lineno)
            vars(node).update(col_offset=at.col_offset, end_col_offset=at.col_offset)
    return statements


def _replaced(own: list[Any], new: list[Any], keep: Any, choose: Any) -> list[Any]:
    """With `new` for the statements that give its variables, or else for all, and the result kept.

    Of several variables, the result is a dictionary. `choose` gives a statement that runs `new` in
    place of the old ones.
    """
    work = [one for one in own if not is_aside(one)] or own
    names = list(dict.fromkeys(filter(None, map(_result_name, work))))
    given = set(filter(None, map(_result_name, new)))
    fits = bool(new) and _result_name(new[-1]) in names
    old = [one for one in work if _result_name(one) in given] if fits else work
    first, last = own.index(old[0]), own.index(old[-1]) + 1
    rest = own[last:]
    if len(names) > 1 and _result_name(work[-1]) and (fits or not new):
        lost = set(map(_result_name, own[first:last])) - given if new else set()
        (read,) = _placed(
            f"{{{', '.join(f'{n!r}: {n}' for n in names if n not in lost)}}}", work[-1]
        )
        read.value = keep(read.value)
        rest.append(read)
    elif not new:
        return _keeping(own, keep)
    elif work[-1] is not old[-1]:
        rest = _keeping(rest, keep)
    elif len(names) > 1 and _result_name(work[-1]):
        key = ast.Constant(_result_name(work[-1]))
        new[:] = _keeping(new, lambda v: keep(ast.copy_location(ast.Dict([key], [v]), v)))
    else:
        new[:] = _keeping(new, keep)
    return [*own[:first], *([choose(own[first:last])] if new else own[first:last]), *rest]


def _loop(turns: ast.expr, body: list[Any], at: Any) -> ast.stmt:
    loop = ast.For(ast.Name("__perfrepro_turn__", ast.Store()), turns, body, [])
    return ast.fix_missing_locations(ast.copy_location(loop, at))


class _Region:
    """Iterating over it runs its statements: not at all, once, or again after they compiled."""

    def __init__(self, changes: Changes, place: str) -> None:
        self._changes, self._watcher, self._place = changes, changes.watcher, place
        self._active = False
        self._kept: Any = _NOTHING

    def __bool__(self) -> bool:
        return self._active

    def __matmul__(self, result: Any) -> Any:
        if self._active:
            self._kept = result
        return result

    def __iter__(self) -> Iterator[None]:
        watcher = self._watcher
        with watcher.off_the_clock():
            stack = watcher.stack(sys._getframe(1))
            depth = len(stack.sites) - 1
            here = stack.path(depth) + self._place, stack.loops(depth)
            watch = watcher.watch
            skipped = watch["skip"] and is_target(watch["skip"], *here)
            if skipped:
                self._changes.skipping.skipped(sys._getframe(1))
            again = any(is_target(target, *here) for target in watch["again"])
            target = next((one for one in watch["results"] if is_target(one, *here)), None)
        self._active = target is not None
        for _ in () if skipped else watcher.passes(again):
            yield
            if self._kept is not _NOTHING:
                watcher.wait()
                self._changes.keep(target, self._kept)
                self._kept = _NOTHING
        self._active = False


class _Untimed:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._done = watcher, False

    def __iter__(self) -> Iterator[None]:
        if not self._done:
            self._done = True
            with self._watcher.off_the_clock():
                yield


class Changes:
    def __init__(self, watcher: Watcher, instead: str | None, skipping: Skipping) -> None:
        self.watcher, self.skipping = watcher, skipping
        before, _, code = (instead or "").rpartition(TIMED)
        self._before, self._instead = before, code.strip("\n")

    def keep(self, target: Any, result: Any) -> None:
        key = f"{target['site']} {target['values']}"
        if key not in self.watcher.results:
            with self.watcher.off_the_clock():
                self.watcher.results[key] = capture(result)

    def _changed(self, statements: list[Any], region: _Region, markers: Markers) -> list[Any]:
        at, loop = statements[0], repetition(statements)
        own = loop.body if loop else statements
        new = _placed(self._instead, at)
        new = repetition(new).body if loop and repetition(new) else new
        own[:] = _replaced(
            own,
            new,
            lambda value: markers.through(region, value),
            lambda old: ast.copy_location(ast.If(markers.item(region, at), new, old), at),
        )
        before = _placed(self._before, at)
        if not before:
            return statements
        return [_loop(markers.item(_Untimed(self.watcher), at), before, at), *statements]

    def mark(self, tree: ast.Module, path: str, markers: Markers) -> None:
        watch = self.watcher.watch
        targets = [*watch["again"], *watch["results"], *filter(None, [watch["skip"]])]
        for place in sorted({target["region"] for target in targets}, key=_length):
            found = re.fullmatch(r"(.*):(\d+)\.(\d+)\+(\d+)", place)
            if not found or found[1] != source_of(path).name:
                continue
            start, count = (int(found[2]), int(found[3])), int(found[4])
            for block in [block for node in ast.walk(tree) for block in blocks(node)]:
                starts = [(one.lineno, one.col_offset) for one in block]
                if start in starts:
                    first, region = starts.index(start), _Region(self, place)
                    body = block[first : first + count]
                    at = body[0]
                    if any(target["region"] == place for target in watch["results"]):
                        body = self._changed(body, region, markers)
                    block[first : first + count] = [_loop(markers.item(region, at), body, at)]
                    break

    def change_timer(self, site: str, values: Any, timer: Any, frame: FrameType) -> None:
        wanted = self.watcher.watch["results"]
        target = next((one for one in wanted if is_target(one, site, values)), None)
        if target is None or f"{target['site']} {target['values']}" in self.watcher.results:
            return
        if timer is None:
            if self._instead:
                raise RuntimeError("the code under this timer cannot be replaced")
            return
        given = dict(timer._given)
        if self._instead:
            names = {**frame.f_globals, **frame.f_locals, **(given.get("globals") or {})}
            setup = given.get("setup", "pass")
            if isinstance(setup, str) and self._before:
                exec(textwrap.dedent(setup), names)
            exec(self._before, names)
            given.update(stmt=self._instead, globals=names)
            timer.__init__(**given)
        with self.watcher.off_the_clock():
            self.keep(target, _once(given))


def _length(place: str) -> int:
    """Shorter regions first, so that one within another keeps its statements."""
    return int(place.rpartition("+")[2] or 0)


def _once(given: dict[str, Any]) -> Any:
    """The result of a timer's statement."""
    names, kept = dict(given.get("globals") or {}), [None]
    setup, statement = given.get("setup", "pass"), given.get("stmt", "pass")
    setup() if callable(setup) else exec(textwrap.dedent(setup), names)
    if callable(statement):
        return statement()
    names["__keep__"] = kept.append
    tree = ast.parse(textwrap.dedent(statement))
    tree.body = _keeping(
        tree.body, lambda value: ast.Call(ast.Name("__keep__", ast.Load()), [value], [])
    )
    exec(compile(ast.fix_missing_locations(tree), "<timeit-src>", "exec"), names)
    return kept[-1]
