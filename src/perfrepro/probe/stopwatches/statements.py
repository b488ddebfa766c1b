"""Looks at the statement under a `timeit.Timer`: is its result lazy, and does its input wear out?

That runs it some more times, so it is done only in the first process, whose times no verdict uses.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import math
import sys
from time import perf_counter
from types import CodeType, FrameType, FunctionType
from typing import Any, Callable, Iterator

from ..usage import queued
from .inputs import Inputs, is_used_up
from .lazy import unfinished
from .sites import names_in
from .watcher import Watcher

_APART = 2.0  # between a run on the fresh input and one on the worn
_LEAST_SECONDS = 2e-6  # between the two
_EVICTION = 1e-3  # of the time to put an input back; the run after that finds its caches cold
_MOST_PAIRS, _PATIENCE = 5, 1.0  # of runs; seconds after which no further pair begins
_MOST_TRIALS = 3


def showing_results(timer: Any, show: Callable[[Any], Any], only_first: bool) -> FunctionType:
    """The timer's function, whose loops now pass their result through `show`."""
    tree: Any = ast.parse(timer.src)
    function = tree.body[0]
    at = max(index for index, one in enumerate(function.body) if isinstance(one, ast.For))
    loop = function.body[at]
    if only_first:
        rest = copy.deepcopy(loop)
        rest.body = [ast.Pass() if isinstance(one, ast.Global) else one for one in rest.body]
        function.body.insert(at + 1, rest)
    last = next((one for one in reversed(loop.body) if not isinstance(one, ast.Pass)), None)
    if isinstance(last, (ast.Expr, ast.Assign)):
        last.value = ast.Call(ast.Name("_show", ast.Load()), [last.value], [])
    if only_first:
        loop.body.append(ast.Break())
    function.args.args.append(ast.arg("_show"))
    function.args.defaults.append(ast.Constant(None))
    module = compile(ast.fix_missing_locations(tree), "<timeit-src>", "exec")
    code = next(one for one in module.co_consts if isinstance(one, CodeType))
    defaults = (*(timer.inner.__defaults__ or ()), show)
    return FunctionType(code, timer.inner.__globals__, "inner", defaults)


class Statement:
    """One statement, through all the calls of its timer. It stands in for the timer's clock."""

    def __init__(self, watcher: Watcher) -> None:
        self.facts: dict[str, Any] = {}  # fields of `Stopwatch`
        self._watcher = watcher
        self._fresh: Inputs | None = None
        self._worn: dict[str, Any] | None = None  # its variables, after a call of several loops
        self._trials_left = _MOST_TRIALS

    @contextlib.contextmanager
    def looking_at(self, timer: Any, loops: int) -> Iterator[None]:
        inner, self._clock = timer.inner, timer.timer
        self._code, self._loops, self._is_running = timer._given.get("stmt", "pass"), loops, False
        self._globals = inner.__globals__
        with self._aside():
            timer.inner, timer.timer = showing_results(timer, self._show, only_first=True), self
        try:
            yield
        finally:
            timer.inner, timer.timer = inner, self._clock

    @contextlib.contextmanager
    def _aside(self) -> Iterator[None]:
        """An odd input costs the look at it, and not the script's run."""
        with self._watcher.off_the_clock(), contextlib.suppress(Exception):
            yield

    def _show(self, result: Any) -> Any:
        with contextlib.suppress(Exception):
            self.facts["unfinished"] = unfinished(result)
        return result

    def __call__(self) -> Any:
        self._is_running = not self._is_running
        if self._is_running:
            with self._aside():
                self._started(sys._getframe(1))
            return self._clock()
        reading = self._clock()
        if self._loops > 1 and self._trials_left:
            with self._aside():
                self._worn = self._variables(sys._getframe(1))
        return reading

    def _variables(self, frame: FrameType) -> dict[str, Any]:
        if callable(self._code):
            return {getattr(self._code, "__name__", "its argument"): self._code}
        own = (*frame.f_code.co_varnames, *frame.f_code.co_cellvars)
        inner, outer = frame.f_locals, frame.f_globals
        names = names_in(ast.parse(self._code))
        scopes = {name: inner if name in own else outer for name in names}
        return {name: scope[name] for name, scope in scopes.items() if name in scope}

    def _started(self, frame: FrameType) -> None:
        """The set-up has run, and may or may not have renewed the input."""
        if not self._trials_left:
            return
        now = self._variables(frame)
        if self._fresh and self._loops == 1:
            self._try(now)
        elif not self._fresh or any(
            name in frame.f_locals and value is not self._fresh.variables.get(name)
            for name, value in now.items()
        ):
            self._fresh = Inputs(now)

    def ended(self) -> None:
        """The script's call of the timer has, which may have been several of `timeit`."""
        worn, self._worn = self._worn, None
        if worn is not None:
            with self._aside():
                self._try(worn)

    def _runner(self, inputs: Inputs) -> Callable[[], Any]:
        if callable(self._code):
            return functools.partial(next(iter(inputs.variables.values())))
        code = compile(self._code, "<timeit-src>", "exec")
        return functools.partial(exec, code, {**self._globals, **inputs.variables})

    def _run_on(self, inputs: Inputs) -> tuple[float, float]:
        """Seconds to put them back, and seconds of one run without waiting for a core."""
        run, begun = self._runner(inputs), perf_counter()
        inputs.put_back()
        waited, start = queued(), perf_counter()
        run()
        seconds = perf_counter() - start
        waited = queued() - waited
        return start - begun, seconds - waited if waited < seconds else seconds

    def _try(self, variables: dict[str, Any]) -> None:
        fresh, self._trials_left = self._fresh, self._trials_left - 1
        if not self._trials_left:
            self._fresh = None
        if fresh is None:
            return
        name = fresh.changed() or self._rebound(fresh.variables, variables)
        if not (name or fresh.iterators):
            return
        worn = Inputs(variables)
        try:
            wear = self._used_up(fresh, worn)
            # An iterator cannot be put back, and the script may need what is left in it.
            if name and not wear and all(is_used_up(one) for _, one in worn.iterators.values()):
                wear = self._wear(name, fresh, worn)
        finally:
            worn.put_back()
        if wear:
            self.facts["wear"], self._fresh, self._trials_left = wear, None, 0

    def _rebound(self, before: dict[str, Any], now: dict[str, Any]) -> str | None:
        """A variable to which the statement gave another value."""
        nodes = () if callable(self._code) else ast.walk(ast.parse(self._code))
        stored = (n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        return next(
            (name for name in stored if before.get(name, now.get(name)) is not now.get(name)), None
        )

    def _used_up(self, fresh: Inputs, worn: Inputs) -> dict[str, Any] | None:
        for name, iterator in fresh.iterators.values():
            if worn.reaches(iterator) and is_used_up(iterator, may_take=True):
                self._run_on(worn)  # raises if the timer took exactly the items that there were
                return {"name": name}
        return None

    def _wear(self, name: str, fresh: Inputs, worn: Inputs) -> dict[str, Any] | None:
        """The runs alternate, and differ in nothing but the state of the input."""
        first = later = restoring = math.inf
        start = perf_counter()
        for _ in range(_MOST_PAIRS):
            (a, on_fresh), (b, on_worn) = self._run_on(fresh), self._run_on(worn)
            first, later, restoring = (
                min(first, on_fresh),
                min(later, on_worn),
                min(restoring, a + b),
            )
            if perf_counter() - start > _PATIENCE:
                break
        low, high = sorted((first, later))
        is_clear = high > max(low * _APART, low + _LEAST_SECONDS + restoring * _EVICTION)
        return {"name": name, "fresh": first, "worn": later} if is_clear else None
