"""Takes the user's clock readings with their call stacks, and makes spans of them.

What that costs is taken off the clocks that the user's code sees, and so off every span.
"""

from __future__ import annotations

import _thread
import contextlib
import inspect
import os
import re
import sys
from time import perf_counter
from types import FrameType
from typing import Any, Iterator, Sequence

from ..events import Events, Unfinished
from ..frameworks.base import Framework
from ..notice.threads import working_threads
from ..origins import OWN, origin
from .batches import Scope, batches
from .lazy import unfinished
from .ledger import Entry, Ledger, described, named
from .printing import Printing
from .sites import Loop, Site, source_of
from .spans import Code, is_aside

_DEEPEST = 12  # frames of the user's that tell stopwatches apart
_MOST_LOOSE, _MOST_SAVED_SINGLY = 200, 40
# With other threads about, longer bookkeeping means that one of them ran in between.
_LONGEST_BOOKKEEPING = 200e-6
_RUNS_TASKS = re.compile(r"/(?:threading|asyncio/\w+|futures/thread)\.py$")
_COPIES_LOCALS = sys.version_info < (3, 13)


class Stack:
    """The user's frames, outermost first."""

    __slots__ = ("entering", "sites", "values")

    def __init__(self, sites: tuple[Site, ...], values: tuple[Any, ...], entering: int) -> None:
        self.sites = sites
        self.values = values  # for each frame, its loops with their values
        self.entering = entering  # the frame whose `with` statement is starting, or -1

    def loops(self, depth: int) -> tuple[Any, ...]:
        return tuple(pair for frame in self.values[: depth + 1] for pair in frame)

    def path(self, depth: int) -> str:
        return "".join(f"{site.place}/" for site in self.sites[:depth])


class Mark:
    """A reading. Only those of one `clock` can be subtracted."""

    __slots__ = (
        "at",
        "clock",
        "pending",
        "spans",
        "stack",
        "state",
        "threads",
        "tick",
        "wall",
        "watcher",
    )

    def __init__(self, watcher: Watcher, clock: str, at: float, stack: Stack) -> None:
        self.watcher, self.clock, self.at, self.stack = watcher, clock, at, stack
        self.tick, self.state = watcher.tick, watcher.state()
        self.spans: dict[int, Entry] = {}
        self.pending: bool | None = None  # whether the device had work left, if that was seen
        self.threads: Sequence[Unfinished] = ()  # that were at work, if that was looked for
        self.wall: tuple[float, float] | None = None  # and the wait for a core, up to here

    def until(self, other: Mark) -> Entry | None:
        if other.clock != self.clock or other is self:
            return None
        start, end = (self, other) if self.tick < other.tick else (other, self)
        entered = perf_counter()
        entry = self.watcher.span(start, end, end.at - start.at)
        self.watcher.spend(entered)
        return entry


def is_target(target: dict[str, Any], site: str, values: Any) -> bool:
    return bool(target["site"] == site and target["values"].items() <= named(values).items())


class Watcher:
    def __init__(self, watch: dict[str, Any], events: Events, frameworks: dict[str, Framework]):
        self.watch, self._events, self._frameworks = watch, events, frameworks
        self.ledger, self.printing = Ledger(), Printing(self)
        self.is_first = watch["purpose"] == "first"  # so no verdict uses its times
        self.tick = self._known = 0
        self.spent = 0.0  # seconds that the user's clocks do not show
        self.stalled = 0.0  # those among them that were spent waiting for a core, where it matters
        self.results: dict[str, dict[str, Any]] = {}  # by a target's site and values
        self._thread, self._slow = _thread.get_ident(), False
        self._sites: dict[tuple[int, int], tuple[Any, Site | None]] = {}
        self._codes: dict[tuple[Site, Site, bool], Code] = {}
        self._loose: list[Mark] = []
        self._counts = [0] * len(watch["last"])
        self._begun = self._saved = perf_counter()
        self._activity, self._compile_seconds, self._discarded = 0, 0.0, (0, 0.0)

    def spend(self, since: float) -> None:
        if _thread.get_ident() == self._thread:
            seconds, bounded = perf_counter() - since, _thread._count() and not self._slow
            self.spent += min(seconds, _LONGEST_BOOKKEEPING) if bounded else seconds
            self._slow = False

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        spent, start = self.spent, perf_counter()
        try:
            yield
        finally:
            self.spent = spent + perf_counter() - start

    def state(self) -> tuple[int, float, int, int]:
        """Compilations, their seconds, loops that a clock ended, and exceptions caught."""
        activity = sum(framework.activity() for framework in self._frameworks.values())
        if activity != self._activity:
            self._activity, self._slow = activity, True
            counters = (framework.counters() for framework in self._frameworks.values())
            self._compile_seconds = sum(one.get("compile_seconds", 0) for one in counters)
        times, seconds = self._discarded
        noted = self._events.noted
        return activity - times, self._compile_seconds - seconds, noted["paced"], noted["caught"]

    def passes(self, again: bool) -> Iterator[None]:
        """Once for code that compiles nothing. A pass that does is taken off the clock."""
        for left in (2, 1, 0) if again else (0,):
            before, spent, start = self.state(), self.spent, perf_counter()
            self.spend(start)
            yield
            after = self.state()
            if not left or after[0] == before[0]:
                return
            self.wait()
            times, seconds = self._discarded
            self._discarded = times + after[0] - before[0], seconds + after[1] - before[1]
            self.spent = spent + perf_counter() - start

    def wait(self) -> None:
        """A second wait finds the device idle, and shows what waiting itself costs."""
        for framework in self._frameworks.values() if self.watch["wait"] else ():
            if framework.runs_ahead():
                framework.drain()
                start = perf_counter()
                framework.drain()
                self.spent += 2 * (perf_counter() - start)

    def _is_pending(self) -> bool | None:
        """None if a framework that runs ahead cannot tell."""
        found = [one.is_pending() for one in self._frameworks.values() if one.runs_ahead()]
        return any(found) or (None if None in found else False)

    def _site(self, frame: FrameType) -> Site | None:
        key = id(frame.f_code), frame.f_lasti
        if key not in self._sites:
            path, self._slow = frame.f_code.co_filename, True
            site = source_of(path).site(frame) if origin(path) == OWN else None
            self._sites[key] = frame.f_code, site
        return self._sites[key][1]

    def stack(self, frame: FrameType | None) -> Stack:
        sites: list[Site] = []
        values: list[Any] = []
        entering, inner = 0, ""
        while frame is not None:
            site = self._site(frame)
            if site:
                sites.append(site)
                is_task = (
                    site.task
                    and frame.f_back
                    and _RUNS_TASKS.search(frame.f_back.f_code.co_filename)
                )
                loops = site.task + site.loops if is_task else site.loops
                values.append(_loop_values(loops, frame) if loops else ())
                entering = len(sites) if inner.endswith("enter__") else entering
            inner, frame = frame.f_code.co_name, frame.f_back
        depth = len(sites) - entering if entering else -1
        return Stack(tuple(sites[::-1][:_DEEPEST]), tuple(values[::-1][:_DEEPEST]), depth)

    def mark(self, clock: str, at: float, frame: FrameType) -> Mark:
        self.tick += 1
        pending = self._is_pending() if self.watch["pending"] else None  # before the slow part
        mark = Mark(self, clock, at, self.stack(frame))
        mark.pending = pending
        is_main = _thread.get_ident() == self._thread
        if self.is_first and is_main and _thread._count() and self.tick < _MOST_LOOSE:
            mark.threads, self._slow = working_threads(), True
        if len(self._loose) < _MOST_LOOSE:
            self._loose.append(mark)
        if self.is_first and self._known < len(self.ledger.entries) <= _MOST_SAVED_SINGLY:
            self._known, self._slow = len(self.ledger.entries), True
            self.save(final=False)  # the span that begins here may never end
        return mark

    def _code(self, start: Stack, end: Stack) -> tuple[int, Code]:
        """Of the frame in which the two readings part."""
        depth, deepest = 0, min(len(start.sites), len(end.sites)) - 1
        while depth < deepest and depth != start.entering:
            ours, theirs = start.sites[depth : depth + 2], end.sites[depth : depth + 2]
            if ours[0].place != theirs[0].place or _function(ours[1]) is not _function(theirs[1]):
                break
            depth += 1
        key = start.sites[depth], end.sites[depth], depth == start.entering
        if key not in self._codes:
            self._codes[key], self._slow = Code(*key), True
        return depth, self._codes[key]

    def span(self, start: Mark, end: Mark, seconds: float, by: str = "clock") -> Entry | None:
        if start.tick in end.spans or not (start.stack.sites and end.stack.sites):
            return end.spans.get(start.tick)
        depth, code = self._code(start.stack, end.stack)
        site, values = end.stack.path(depth) + code.place, end.stack.loops(depth)
        if code.lap and start.stack.values[: depth + 1] != end.stack.values[: depth + 1]:
            values = self._of_lap(start, end, depth, site)
        entry = self.ledger.find(site, values)
        if entry is None:
            here, self._slow = sys._getframe(), True
            facts = described(end.stack.sites[:depth], code, (self.stack(here).sites or [None])[-1])
            facts.update(by=by, code=code.text, region=code.region, turns=_turns(code, here))
            if self.is_first:
                with contextlib.suppress(Exception):  # odd variables cost only these facts
                    facts.update(self._covered(code, start.stack, end.stack, depth, facts["turns"]))
            entry = self.ledger.open(site, values, facts, start.tick)
        end.spans[start.tick] = entry
        self.book(entry, start, end, seconds)
        return entry

    def scopes(self, sites: Sequence[Site]) -> list[Scope]:
        """The variables of each. A frame that has ended leaves only the global ones."""
        frames: list[tuple[Any, FrameType]] = []
        frame: FrameType | None = sys._getframe()
        while frame:
            if site := self._site(frame):
                frames.insert(0, (_function(site), frame))
            frame = frame.f_back
        found: list[Scope] = []
        for site in sites:
            frame = next((one for function, one in frames if function is _function(site)), None)
            names = [*frame.f_globals, *frame.f_locals] if frame else []
            found.append(
                dict(zip(names, _names(frame, names))) if frame else frames[0][1].f_globals
            )
        return found

    def _covered(
        self, code: Code, start: Stack, end: Stack, depth: int, turns: int | None
    ) -> dict[str, Any]:
        """The batches that a span works on, and whether its result is lazy."""
        *outer, own = self.scopes(end.sites[: depth + 1])
        loops = [loop for loop in end.sites[depth].loops if loop in start.sites[depth].loops]
        work = [one for one in code.statements if not is_aside(one)]
        levels = [(site.loops, [site.node], scope) for site, scope in zip(end.sites, outer)]
        kept = [
            getattr(target, "id", "") for one in work[-1:] for target in getattr(one, "targets", ())
        ]
        return {
            "batches": batches([*levels, (loops, work, own)], turns),
            "unfinished": unfinished([own.get(name) for name in kept]),
        }

    def _of_lap(self, start: Mark, end: Mark, depth: int, site: str) -> tuple[Any, ...]:
        """Readings against one start, as a progress line takes them, make one stopwatch."""
        for entry in self.ledger.entries.values():
            if entry.site == site and entry.started == start.tick:
                for ours, theirs in zip(entry.values, end.stack.loops(depth)):
                    ours[0].repeats |= ours != theirs
                return tuple(entry.values)
        return end.stack.loops(depth)

    def book(self, entry: Entry, start: Mark, end: Mark, seconds: float) -> None:
        extends = entry.count and entry.started == start.tick
        if extends:
            entry.extend(seconds)
        else:
            entry.first_ended = entry.first_ended if entry.count else end.tick
            entry.record(seconds, end.state[0] != start.state[0])
            entry.compile_seconds += end.state[1] - start.state[1]
        now = perf_counter()
        entry.started, entry.ended, entry.finished = start.tick, end.tick, now - self._begun
        if start.wall and end.wall:
            entry.add_spent(seconds, end.wall[0] - start.wall[0], end.wall[1] - start.wall[1])
        for key, mark in (("pending_at_start", start), ("pending_at_stop", end)):
            if mark.pending is not None:
                entry.pending[key] = entry.pending.get(key) or mark.pending
        if begun := [one for one in end.threads if one not in start.threads]:
            entry.facts["unfinished"] = begun[0]._asdict()
        elif extends:  # an earlier reading only reported progress
            entry.facts["unfinished"] = None
        entry.paced |= end.state[2] != start.state[2]
        entry.caught |= end.state[3] != start.state[3]
        for index, target in enumerate(self.watch["last"] if self._counts else ()):
            self._counts[index] += not extends and is_target(target, entry.site, entry.values)
        if now - self._saved > 1 + (now - self._begun) / 10:  # in case it is cut off
            self._saved, self._slow = now, True
            self.save(final=False)

    def end_if_done(self) -> None:
        """At the next reading, so that the script has divided its last span."""
        counts = zip(self._counts, self.watch["last"])
        is_done = self._counts and all(count >= target["count"] for count, target in counts)
        if is_done and not self._events.in_fork:
            os._exit(0)

    def _pair_the_rest(self) -> None:
        """A script that subtracts where it cannot be seen, as with `int` or `numpy.diff`."""
        for start, end in zip(self._loose, self._loose[1:]):
            if start.clock == end.clock != "event" and start.stack.sites and end.stack.sites:
                code = self._code(start.stack, end.stack)[1]
                if code.region and code.works and len(self._loose) < _MOST_LOOSE:
                    self.span(start, end, end.at - start.at)

    def save(self, final: bool = True) -> None:
        if final and not self.ledger.entries:
            self._pair_the_rest()
        if final:  # a reading in an exit handler must not cut the ending short
            self._counts = []
        printed = self.printing.lines()
        found = self.ledger.stopwatches([line["tick"] for line in printed], final)
        for one in found:
            one.update(self.results.get(f"{one['site']} {one['values']}", {}))
        self._events.emit("facts", {"stopwatches": found, "printed_lines": printed})


def _function(site: Site) -> Any:
    above = site.source.ancestors(site.node)
    return next((node for node in above if hasattr(node, "decorator_list")), site.source)


def _names(frame: FrameType, wanted: Any) -> list[Any]:
    names = frame.f_locals
    found = [names[name] if name in names else frame.f_globals.get(name) for name in wanted]
    if _COPIES_LOCALS and frame.f_code.co_flags & inspect.CO_OPTIMIZED and not sys.gettrace():
        names.clear()  # or that copy would keep the function's arrays alive
    return found


def _loop_values(around: list[Loop], frame: FrameType) -> tuple[Any, ...]:
    loops = [loop for loop in around if not loop.repeats]
    return tuple((loop, tuple(map(loop.describe, _names(frame, loop.names)))) for loop in loops)


def _turns(code: Code, frame: FrameType | None) -> int | None:
    count = code.loop.iter.args[0] if code.loop and len(code.loop.iter.args) == 1 else None
    value = getattr(count, "value", None)
    while frame and hasattr(count, "id") and type(value) is not int:
        if origin(frame.f_code.co_filename) == OWN:
            value = _names(frame, [vars(count)["id"]])[0]
        frame = frame.f_back
    return value if type(value) is int else None
