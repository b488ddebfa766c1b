"""Profiles a cell, in as many processes as it takes, and counts the calls of its functions."""

import bisect
import contextlib
import functools
import math
import platform
import tempfile
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.engine.left_behind import read_observed
from perfrepro.engine.recorder import Beside, Recorder
from perfrepro.model.case import Cell, window
from perfrepro.model.profile import Function, Profile, Stack
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.diagnosis import CannotTrace, NoObservation, TooShortToProfile
from perfrepro.profiling.interpreter import Layout, PythonFrame
from perfrepro.profiling.naming import Naming
from perfrepro.profiling.native import Libraries
from perfrepro.profiling.sampling import Moment, Sampling

_USUAL, _SHORTEST = 0.001, 0.0001  # seconds between two looks
_MOST_LOOKS = 20_000  # for a process, whose timed part may be a small one
_MOST_PROCESSES, _MOST_SECONDS = 30, 20  # after which no further process starts
_FEWEST_LOOKS, _MOST_STACKS = 5, 3000


class NoProfile(Exception):
    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class _Count:
    file: str
    name: str
    line: int
    calls: int | None


@dataclass(frozen=True)
class _Timed:
    """As `probe/observe/timed.py` writes it."""

    edges: tuple[float, ...]  # the start and the end of each window, in turn
    turns: int  # how often the timed code ran in them
    counts: tuple[_Count, ...]
    path: tuple[str, ...]
    is_qualified: bool

    def __post_init__(self) -> None:
        numbers = (
            *self.edges,
            self.turns,
            *(n for c in self.counts for n in (c.line, c.calls or 0)),
        )
        texts = (*self.path, *(text for one in self.counts for text in (one.file, one.name)))
        if not all(isinstance(n, int | float) and 0 <= n < math.inf for n in numbers):
            raise TypeError("the profiled code has written to it")
        if not all(isinstance(text, str) and "\0" not in text for text in texts):
            raise TypeError("the profiled code has written to it")


def _interval(wanted: int, timed: float, whole: float) -> float:
    return min(max(timed / wanted / 2, whole / _MOST_LOOKS, _SHORTEST), _USUAL)


class Profiler:
    def __init__(self, recorder: Recorder, metric: str, folder: Path) -> None:
        self._recorder, self._metric, self._out = recorder, metric, folder / "timed.json"
        self._libraries = Libraries()

    def close(self) -> None:
        self._libraries.close()

    def _run(self, cell: Cell, beside: Beside | None, count: Collection[str] = ()) -> _Timed:
        calls = window(self._metric)
        if self._metric == "steady":
            calls = range(cell.calls // 2, cell.calls)
        options = {
            "out": str(self._out),
            "timed": True,
            "span": cell.span and asdict(cell.span),
            "calls": calls and not cell.script and (calls.start, calls.stop),
            "count": list(count),
        }
        self._out.unlink(missing_ok=True)
        sample = self._recorder.observe(replace(cell, figure=None), options, beside)
        if sample.error or not (timed := read_observed(_Timed, self._out)):
            raise NoProfile(NoObservation(sample.error, sample.tail))
        return timed

    def _naming(self, cell: Cell, timed: _Timed) -> Naming:
        return Naming(timed.path, *self._recorder.folders(cell), timed.is_qualified)

    def _sampled(self, cell: Cell, interval: float) -> tuple[_Timed, Sampling, list[Moment]]:
        layout = functools.partial(read_observed, Layout, self._out)
        sampling = Sampling(layout, self._libraries, interval)
        timed = self._run(cell, sampling.beside)
        if sampling.refusal and not sampling.moments:
            raise NoProfile(CannotTrace())
        within = [one for one in sampling.moments if bisect.bisect(timed.edges, one.at) % 2]
        return timed, sampling, within

    def profile(self, cell: Cell, wanted: int, expected: float | None) -> Profile:
        """With that many looks, if the time allows. `expected` are a process's timed seconds."""
        if platform.machine() != "x86_64":
            raise NoProfile(CannotTrace(platform.machine()))
        seconds = defaultdict[tuple[tuple[Function, ...], bool], float](float)
        squares, turns, end = 0.0, 0, time.monotonic() + _MOST_SECONDS
        interval = _interval(wanted, expected, expected) if expected else _USUAL
        for _ in range(_MOST_PROCESSES):
            timed, sampling, within = self._sampled(cell, interval)
            looks = (look for moment in within for look in moment.looks)
            stacks = self._naming(cell, timed).stacks(looks, sampling.interpreter or "")
            for moment in within:
                for look in moment.looks:
                    seconds[stacks[look], look.waits] += moment.seconds / len(moment.looks)
            squares, turns = squares + sum(one.seconds**2 for one in within), turns + timed.turns
            total = sum(seconds.values())
            if (squares and total**2 / squares >= wanted) or time.monotonic() > end:
                break
            whole, own = (sum(one.seconds for one in ones) for ones in (sampling.moments, within))
            interval = _interval(wanted, own, whole)
        if not (squares and turns) or total**2 / squares < _FEWEST_LOOKS:
            raise NoProfile(TooShortToProfile())
        kept = sorted(seconds.items(), key=lambda row: -row[1])[:_MOST_STACKS]
        places = {f: n for n, f in enumerate(dict.fromkeys(f for (s, _), _ in kept for f in s))}
        rows = (
            Stack(tuple(map(places.__getitem__, stack)), own / total, waits)
            for (stack, waits), own in kept
        )
        postable = functools.partial(self._recorder.postable, cell=cell)
        functions = stored.with_text(tuple(places), postable)
        return Profile(functions, tuple(rows), total**2 / squares, total / turns)

    def calls(self, cell: Cell, functions: Collection[Function]) -> dict[Function, float | None]:
        """Of the Python functions of these names, each time that the timed code runs."""
        timed = self._run(cell, None, {one.name.rpartition(".")[2] for one in functions})
        naming, found = self._naming(cell, timed), dict[Function, float | None]()
        for one in timed.counts if timed.turns else ():
            if function := naming.python(PythonFrame(one.file, one.name, one.line)):
                before = found.get(function, 0)
                is_known = before is not None and one.calls is not None
                found[function] = (
                    (before or 0) + (one.calls or 0) / timed.turns if is_known else None
                )
        return found


@contextlib.contextmanager
def open_profiler(recorder: Recorder, metric: str) -> Iterator[Profiler]:
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Profiler(recorder, metric, Path(folder))) as profiler,
    ):
        yield profiler
