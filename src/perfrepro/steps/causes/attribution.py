"""Gives each observed second to at most one cause: the first, most specific one that fits."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property

from perfrepro.steps.causes.observation import Observation, Operations, Spent

Site = tuple[str | None, int | None]
_LEAST_REMADE = 5
# A second compilation is usual: shapes become dynamic, variables get made, the last batch is short.
_LEAST_OWN_COMPILES = 4
# A framework's single operation is compiled for each shape that a model has.
_LEAST_OTHER_COMPILES = 25
_LEAST_SEEN = 10  # operations at one line
_SLOW_OPERATION = 1e-3  # seconds under observation, as for JAX under grad
_NEAR_LINES = 3


class Attribution:
    def __init__(self, seen: Observation, ruled_out: Collection[str] = ()) -> None:
        self.seen, self._ruled_out = seen, ruled_out
        self.remade = {one.site: one.count for one in seen.remade if one.count >= _LEAST_REMADE}
        self.spent: dict[str, list[Spent]] = {}
        for row in seen.spent:
            if cause := self._cause(row):
                self.spent.setdefault(cause, []).append(row)

    def seconds(self, cause: str) -> float:
        return sum(row.seconds for row in self.spent.get(cause, ()))

    def hottest(self, cause: str) -> Site:
        totals: Counter[Site] = Counter()
        for row in self.spent.get(cause, ()):
            totals[row.site] += round(row.seconds * 1e6) if row.file else 0
        return totals.most_common(1)[0][0] if totals else (None, None)

    @cached_property
    def unit_seconds(self) -> list[tuple[float, float]]:
        """For each unit, its first compilation and all later ones."""
        times = [[0.0, 0.0] for _ in self.seen.units]
        for row in self.seen.spent:
            for index, kind in enumerate(("compile", "again")):
                if number := row.label(kind):
                    times[int(number)][index] += row.seconds
        return [(first, later) for first, later in times]

    def repeats(self, number: int) -> bool:
        unit = self.seen.units[number]
        least = _LEAST_OWN_COMPILES if unit.own else _LEAST_OTHER_COMPILES
        return unit.count >= least or "grad mode" in unit.changes

    def _compiling(self, row: Spent) -> str | None:
        label = row.label("compile") or row.label("again")
        if label is None:
            return "compile-time" if "backward-compile" in row.labels else None
        number = int(label)
        first, later = self.unit_seconds[number]
        many = self.seen.units[number].count >= _LEAST_OWN_COMPILES
        # The first of many goes with the rest, unless it alone is what takes the time.
        if self.repeats(number) and (row.label("again") or (many and later > first / 4)):
            return "recompile"
        return "graph-breaks" if self.seen.units[number].after_break else "compile-time"

    @cached_property
    def operations(self) -> dict[Site, tuple[str, float]]:
        """The lines whose time small operations account for, with their cause and count."""
        watched: dict[Site, float] = {}
        whole: dict[Site, float] = {}
        for row in (row for row in self.seen.spent if "direct" in row.labels):
            whole[row.site] = whole.get(row.site, 0) + row.seconds
            watched[row.site] = watched.get(row.site, 0) + row.seconds * ("window" in row.labels)
        found = {}
        for one in self.seen.operations:
            count, within = one.small + one.row + one.conversion, watched.get(one.site, 0)
            # Operations that a window's edge cuts are not covered, and slow ones often are cut.
            least = within / (4 if one.covered > count * _SLOW_OPERATION else 2)
            if count >= _LEAST_SEEN and one.covered >= least:
                estimate = count * whole.get(one.site, 0) / max(within, one.covered)
                found[one.site] = self._kind(one, count), max(estimate, count)
        return found

    def _kind(self, one: Operations, count: int) -> str:
        if one.conversion >= count / 4:
            return "host-conversion"
        joined = any(
            other.joins
            and other.file == one.file
            and abs((other.line or 0) - (one.line or 0)) <= _NEAR_LINES
            for other in self.seen.operations
        )
        return "data-loading" if joined and one.row >= count * 0.8 else "dispatch-overhead"

    def _fallback(self, row: Spent) -> str | None:
        kinds = [one.name for one in self.seen.callbacks]
        if "callback" in row.labels and len(kinds) == 1:
            return "data-loading" if kinds == ["pipeline"] else "graph-breaks"
        if "fallback" in row.labels and self.seen.breaks:
            return "graph-breaks"
        return None

    def _cause(self, row: Spent) -> str | None:
        if row.label("setup") and row.site in self.remade:
            return "per-call-setup"
        if compiling := self._compiling(row):
            return compiling
        if "wait_for_device" in row.labels:
            return None
        if "input" in row.labels:
            return "data-loading"
        if "from_list" in row.labels:
            return "host-conversion"
        if row.label("mode") and "debug-mode" not in self._ruled_out:
            return "debug-mode"
        if fallback := self._fallback(row):
            return fallback
        if "direct" in row.labels and row.site in self.operations:
            return self.operations[row.site][0]
        return "rest"
