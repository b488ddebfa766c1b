"""Stopwatches that a library holds for the user: timeit, torch's benchmark, events, do_bench."""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from time import perf_counter
from typing import Any, Callable, Iterator, Sequence

from ..hooks import wrap
from ..origins import OWN, asking, origin
from ..usage import queued
from .batches import batches
from .changes import Changes
from .clocks import PROCESSOR_CLOCKS
from .dropped import Dropped
from .inputs import variables_of
from .ledger import Entry, described
from .sites import Site, source_of
from .statements import Statement, showing_results
from .tagged import tagged
from .watcher import Mark, Watcher, is_target

_BENCHMARK = "torch.utils.benchmark"
_MOST_STATEMENTS = 3  # whose fresh inputs are kept while another is timed
_SKIPPED = 1e-6  # seconds, since a script may divide by it


def _text(statement: Any) -> str:
    if isinstance(statement, str):
        return "; ".join(line.strip() for line in statement.strip().splitlines())[:400]
    if isinstance(statement, functools.partial):
        return f"{_text(statement.func)[:-2]}(…)"
    code = getattr(statement, "__code__", None)
    if code and code.co_name == "<lambda>" and origin(code.co_filename) == OWN:
        source = source_of(code.co_filename)
        found = [node for node in ast.walk(source.tree) if isinstance(node, ast.Lambda)]
        texts = [source.text(node.body) for node in found if node.lineno == code.co_firstlineno]
        names = (*code.co_names, *code.co_freevars, *map(str, code.co_consts[1:]))
        if texts:
            return max(texts, key=lambda text: (sum(name in text for name in names), -len(text)))
    return f"{getattr(statement, '__name__', type(statement).__name__)}()"


class Timers:
    def __init__(self, watcher: Watcher, changes: Changes, dropped: Dropped | None) -> None:
        self._watcher, self._changes, self._dropped = watcher, changes, dropped
        self._inside = False
        self._statements: dict[tuple[str, Any], Statement] = {}  # the latest, by site and values
        self._statement: Statement | None = None  # the one that is being timed
        self._spent: list[tuple[float, float, float]] = []  # by its timer

    def attach(self, name: str, module: Any) -> None:
        if name == "timeit":
            wrap(module.Timer, "__init__", self._remember)
            wrap(module.Timer, "timeit", self._timeit)
            wrap(module.Timer, "autorange", self._autorange)
        elif name == f"{_BENCHMARK}.utils.timer":
            for method in ("timeit", "blocked_autorange", "adaptive_autorange"):
                wrap(module.Timer, method, self._benchmark)
        elif name == "triton.testing":
            for function in ("do_bench", "do_bench_cudagraph"):
                wrap(module, function, self._do_bench)
        elif name == "torch":
            wrap(module.cuda.Event, "record", self._record)
            wrap(module.cuda.Event, "elapsed_time", self._elapsed)

    def _remember(self, real: Any, timer: Any, /, *arguments: Any, **keywords: Any) -> None:
        real(timer, *arguments, **keywords)
        timer._given = dict(zip(("stmt", "setup", "timer", "globals"), arguments), **keywords)
        if self._dropped:
            timer.inner = showing_results(timer, self._dropped.keep, only_first=False)

    def _timed(
        self, by: str, statement: Any, timer: Any, run: Callable[[], tuple[Any, float]], **more: Any
    ) -> tuple[Any, Entry | None]:
        """`run` gives the timer's own result, and the seconds of one loop.

        `timer` is the `timeit.Timer` at the bottom, if there is one.
        """
        watcher, entered = self._watcher, perf_counter()
        frame = None if self._inside else asking(sys._getframe())
        if frame is None:
            return run()[0], None
        watcher.end_if_done()
        start = watcher.mark(by, 0.0, frame)
        depth = len(start.stack.sites)
        site, values = start.stack.path(depth).rstrip("/"), start.stack.loops(depth)
        site += f" {_text(statement)[:80]}"
        skip = watcher.watch["skip"]
        if skip and by == "timeit" and is_target(skip, site, values):
            self._changes.skipping.skipped(frame)
            return _SKIPPED, None
        watcher.spend(entered)
        self._inside, self._spent = True, []
        self._statement = (
            self._looked_at(timer, site, values) if timer and watcher.is_first else None
        )
        try:
            self._changes.change_timer(site, values, timer, frame)
            watcher.wait()
            for _ in watcher.passes(
                any(is_target(t, site, values) for t in watcher.watch["again"])
            ):
                result, seconds = run()
        finally:
            self._inside = False
        entered = perf_counter()
        entry = self._book(site, values, start, watcher.mark(by, 0.0, frame), seconds, statement)
        entry.facts.update(more)
        for spent in self._spent:
            entry.add_spent(*spent)
        watcher.spend(entered)
        if self._statement:
            self._statement.ended()
            entry.facts.update(self._statement.facts)
        return result, entry

    def _looked_at(self, timer: Any, site: str, values: Any) -> Statement:
        """The same for one timer wherever it is called, and for those made anew at one site."""
        earlier = self._statements.pop((site, values), None)
        found: Statement = vars(timer).setdefault("_statement", earlier or Statement(self._watcher))
        self._statements = dict(list(self._statements.items())[-_MOST_STATEMENTS:])
        self._statements[site, values] = found
        return found

    def _batches(self, sites: Sequence[Site], statement: Any) -> list[dict[str, Any]]:
        """The timer's own arguments only count its loops."""
        *outer, own = self._watcher.scopes(sites)
        levels = [(site.loops, [site.node], scope) for site, scope in zip(sites, outer)]
        work = ast.parse(_text(statement).replace("…", "")).body
        return batches([*levels, (sites[-1].loops, work, {**own, **variables_of(statement)})], None)

    def _book(
        self, site: str, values: Any, start: Mark, end: Mark, seconds: float, statement: Any
    ) -> Entry:
        ledger = self._watcher.ledger
        entry = ledger.find(site, values)
        if entry is None:
            facts = dict(described(start.stack.sites, None, None), by=start.clock)
            with contextlib.suppress(Exception):  # its text may be cut, or hold a block
                if self._watcher.is_first:
                    facts["batches"] = self._batches(start.stack.sites, statement)
            entry = ledger.open(site, values, dict(facts, code=_text(statement)), start.tick)
        self._watcher.book(entry, start, end, seconds)
        return entry

    def _waiting(self, timer: Any) -> None:
        watcher, clock = self._watcher, timer.timer
        if watcher.watch["wait"] and not hasattr(clock, "waits"):

            def waiting() -> float:
                watcher.wait()
                return float(clock() - watcher.spent)

            vars(waiting)["waits"] = True
            timer.timer = waiting

    @contextlib.contextmanager
    def _beside_wall_time(self, timer: Any) -> Iterator[None]:
        clock, readings = timer.timer, []

        def reading() -> Any:
            readings.append((queued(), perf_counter(), clock()))
            return readings[-1][2]

        timer.timer = reading
        try:
            yield
        finally:
            timer.timer = clock
        waited, wall, shown = (end - start for start, end in zip(*readings))
        self._spent.append((shown, wall, waited))

    def _timeit(self, real: Any, timer: Any, number: int = 1_000_000) -> Any:
        def run() -> tuple[Any, float]:
            with contextlib.ExitStack() as stack:
                if self._inside:
                    self._waiting(timer)
                    clock = getattr(timer._given.get("timer"), "__name__", "")
                    if clock in PROCESSOR_CLOCKS or self._watcher.watch["skip"]:
                        stack.enter_context(self._beside_wall_time(timer))
                    if self._statement:
                        stack.enter_context(self._statement.looking_at(timer, number))
                seconds = real(timer, number)
            return seconds, seconds / max(number, 1)

        seconds, entry = self._timed("timeit", timer._given.get("stmt", "pass"), timer, run)
        if entry is None:
            return seconds
        trial = vars(timer).pop("_trial", None)
        if trial:  # it only chose the number of loops
            entry.begun, trial.count = trial.begun, 0
        return tagged(seconds, span=entry)

    def _autorange(self, real: Any, timer: Any, *arguments: Any, **keywords: Any) -> Any:
        def run() -> tuple[Any, float]:
            loops, seconds = real(timer, *arguments, **keywords)
            return (loops, seconds), seconds / loops

        found, entry = self._timed("timeit", timer._given.get("stmt", "pass"), timer, run)
        timer._trial = entry
        if entry is None:
            return found if isinstance(found, tuple) else (1, found)
        return found[0], tagged(found[1], span=entry)

    def _benchmark(self, real: Any, timer: Any, *arguments: Any, **keywords: Any) -> Any:
        def run() -> tuple[Any, float]:
            measurement = real(timer, *arguments, **keywords)
            return measurement, float(measurement.median)

        task = timer._task_spec
        given = " ".join(filter(None, (task.label, task.sub_label, task.description)))
        inner = timer._timer if hasattr(timer._timer, "_given") else None
        return self._timed(_BENCHMARK, task.stmt, inner, run, given=given[:200])[0]

    def _do_bench(self, real: Any, fn: Any, *arguments: Any, **keywords: Any) -> Any:
        def run() -> tuple[Any, float]:
            found = real(fn, *arguments, **keywords)
            # Quantiles stand in the order that they were asked for, and "all" gives every time.
            every = sorted(found) if isinstance(found, (list, tuple)) else [found]
            return found, float(every[(len(every) - 1) // 2]) / 1e3

        return self._timed("do_bench", fn, None, run)[0]

    def _record(self, real: Any, event: Any, *arguments: Any, **keywords: Any) -> Any:
        found, entered = real(event, *arguments, **keywords), perf_counter()
        frame = asking(sys._getframe())
        if frame:
            event._mark = self._watcher.mark("event", 0.0, frame)
            self._watcher.spend(entered)
        return found

    def _elapsed(self, real: Any, start: Any, end: Any) -> Any:
        found, entered = real(start, end), perf_counter()
        if not (hasattr(start, "_mark") and hasattr(end, "_mark")):
            return found
        entry = self._watcher.span(start._mark, end._mark, found / 1e3, "CUDA events")
        self._watcher.spend(entered)
        return tagged(found, span=entry, unit=1e3)
