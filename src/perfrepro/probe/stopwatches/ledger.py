"""Adds up the spans of each stopwatch, in bounded memory."""

from __future__ import annotations

import ast
import collections
import heapq
import statistics
from typing import Any, Iterable

from .sites import Loop, Site
from .spans import Code

_MOST_STOPWATCHES, _SLOWEST = 2000, 3
_MOST_VALUES = 24  # of one loop; with more, it only repeats


def named(values: Iterable[tuple[Loop, tuple[str, ...]]]) -> dict[str, str]:
    pairs = (pair for loop, texts in values if not loop.repeats for pair in zip(loop.names, texts))
    return {name: text for name, text in pairs if text}


class Entry:
    def __init__(self, site: str, values: Any, facts: dict[str, Any], begun: int) -> None:
        self.site, self.values, self.facts = site, values, facts
        self.begun = self.first_ended = self.ended = self.started = begun
        self.count = self.compiled = self.steady_count = 0
        self.total = self.first = self.steady_total = self.compile_seconds = self.finished = 0.0
        self.recent: collections.deque[float] = collections.deque(maxlen=1000)
        self.slowest = [0.0] * _SLOWEST  # of the steady spans, as a heap
        self.divisor: float | None = None
        self.summed = self.paced = self.caught = False
        self.pending: dict[str, bool] = {}  # fields of `Stopwatch`, where that was looked for
        self.spent: dict[str, float] = collections.defaultdict(float)  # fields of `Spent`
        self._forms: list[float] = []

    def note(self, form: float) -> None:
        """The first few and the last few."""
        self._forms[6:] = [*self._forms[6:][-5:], form]

    def add(self, other: Entry) -> bool:
        """The script adds two spans, so the loops in which they differ only repeat."""
        if other is not self and other.site == self.site:
            for ours, theirs in zip(self.values, other.values):
                ours[0].repeats |= ours != theirs
        self.summed |= other.site == self.site
        return other.site == self.site

    def record(self, seconds: float, compiled: bool) -> None:
        if not self.count:
            self.first = seconds
        elif not compiled:
            self.steady_total += seconds
            self.steady_count += 1
            if seconds > self.slowest[0]:
                heapq.heapreplace(self.slowest, seconds)
        self.count += 1
        self.total += seconds
        self.compiled += compiled
        self.recent.append(seconds)

    def add_spent(self, shown: float, wall: float, queued: float) -> None:
        """`queued` is NaN where the kernel does not count it."""
        self.spent["shown"] += shown
        self.spent["wall"] += wall
        self.spent["queued"] += queued if queued > 0 else 0.0

    def extend(self, seconds: float) -> None:
        """A later reading against the same start, as a progress line takes it."""
        more = seconds - self.recent[-1]
        self.total, self.recent[-1] = self.total + more, seconds
        if self.count == 1:
            self.first = seconds
        elif self.steady_count:
            self.steady_total += more


def _merged(parts: list[Entry]) -> dict[str, Any]:
    first, last = parts[0], max(parts, key=lambda part: part.ended)
    later = [part.first for part in parts[1:] if not part.compiled]
    steady = sum(part.steady_count for part in parts) + len(later)
    recent = [seconds for part in parts for seconds in part.recent]
    forms = [*first._forms, *last._forms, recent[-1]]
    return {
        **first.facts,
        "site": first.site,
        "values": named(first.values),
        "count": sum(part.count for part in parts),
        "total": sum(part.total for part in parts),
        "first": first.first,
        "steady": (sum(p.steady_total for p in parts) + sum(later)) / steady if steady else None,
        "least": min(recent),
        "median": statistics.median(recent),
        "slowest": heapq.nlargest(_SLOWEST, [*later, *(s for p in parts for s in p.slowest if s)]),
        "compiled": sum(part.compiled for part in parts),
        "compile_seconds": sum(part.compile_seconds for part in parts),
        "divisor": next((part.divisor for part in parts if part.divisor), None),
        "summed": any(part.summed for part in parts) and len(recent) > 1,
        "paced": any(part.paced for part in parts),
        "caught": any(part.caught for part in parts),
        **{key: any(part.pending.get(key) for part in parts) for key in first.pending},
        "spent": {key: sum(part.spent[key] for part in parts) for key in first.spent} or None,
        "forms": [float(f"{form:.6g}") for form in dict.fromkeys(forms) if abs(form) < 1e300],
        "begun": first.begun,
        "first_ended": first.first_ended,
        "ended": last.ended,
        "finished": last.finished,
    }


def _stored(site: Site) -> str:
    statement = site.statement
    if isinstance(statement, ast.Expr) and "append" in ast.dump(statement.value)[:200]:
        return site.source.text(getattr(statement.value, "func", statement)).rpartition(".")[0]
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    is_loop = isinstance(statement, ast.For)
    return site.source.text(targets[0]) if targets[0] and not is_loop else ""


def described(calls: Iterable[Site], code: Code | None, keeper: Site | None) -> dict[str, Any]:
    """`keeper` is where the script subtracts."""
    calls = list(calls)
    keeper = calls[0] if calls else keeper
    return {
        "calls": [site.source.text(site.node) for site in calls],
        "stored": _stored(keeper) if keeper else "",
        "file": calls[0].source.name if calls else code.source.name if code else "",
        "line": calls[0].statement.lineno if calls else code.line if code else 0,
    }


class Ledger:
    def __init__(self) -> None:
        self.entries: dict[tuple[str, Any], Entry] = {}

    def find(self, site: str, values: Any) -> Entry | None:
        return self.entries.get((site, values))

    def open(self, site: str, values: Any, facts: dict[str, Any], begun: int) -> Entry:
        for loop, texts in values:
            loop.seen.add(texts)
            loop.repeats |= len(loop.seen) > _MOST_VALUES
        entry = Entry(site, values, facts, begun)
        if len(self.entries) < _MOST_STOPWATCHES:
            self.entries[site, values] = entry
        return entry

    def stopwatches(self, printed_at: list[int], final: bool) -> list[dict[str, Any]]:
        """`printed_at` are the ticks of the printed lines."""
        entries = [entry for entry in self.entries.values() if entry.count]
        silent = set()
        for loop in {loop for entry in entries for loop, _ in entry.values if loop.counts_up}:
            turns: dict[Any, list[int]] = {}
            for entry in entries:
                if loop in dict(entry.values):
                    turns.setdefault(dict(entry.values)[loop], []).append(entry.first_ended)
            ticks = sorted(min(ends) for ends in turns.values())
            pairs = zip(ticks, ticks[1:])
            if not all(any(a <= tick < b for tick in printed_at) for a, b in pairs):
                silent.add(loop)
        for loop in silent if final else ():
            loop.repeats = True
        groups: dict[Any, list[Entry]] = {}
        for entry in entries:
            groups.setdefault((entry.site, *named(entry.values).items()), []).append(entry)
        return sorted(map(_merged, groups.values()), key=lambda one: one["first_ended"])
