"""Gives each cell the span that it reads, and each claim the processes that check its verdict."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from perfrepro.judge.readings import seconds_of
from perfrepro.judge.stopwatches.findings import Findings
from perfrepro.judge.stopwatches.naming import Named
from perfrepro.judge.stopwatches.processes import target
from perfrepro.model.case import Cell, Claim
from perfrepro.model.stopwatch import METRIC, Span, Target, Watch

_WORTH_STOPPING = 2.0  # seconds that a script goes on for after the last span that is needed


def _span(one: Named, others: Sequence[Named]) -> Span:
    """A time that is printed whole and divided counts whole, unless the others divide too."""
    own = one.stopwatch
    repeats = own.divisor in (own.turns, own.count)
    divided = repeats or not one.shows_whole or all(other.stopwatch.divisor for other in others)
    return replace(one.span, divided=divided)


def _targets(named: Iterable[Named]) -> tuple[Target, ...]:
    every = {one.stopwatch.id: target(one.stopwatch) for one in named}
    return tuple(every[name] for name in sorted(every))


class Binding:
    def __init__(self, findings: Findings, claims: Sequence[Claim]) -> None:
        self._findings = findings
        self._cells = [cell for claim in claims for cell in claim.cells if cell.watch]
        self._steady = [c for claim in claims if not claim.of_compiling for c in claim.cells]

    def _beside(self, cell: Cell, among: Sequence[Cell]) -> list[Named]:
        """What is read from the same script."""
        name = replace(cell, instead=None).name
        return [self._findings.of(c) for c in among if replace(c, instead=None).name == name]

    def _last(self, cell: Cell) -> tuple[Target, ...]:
        """A script need not go on to where it fails, or for long."""
        needed, first = self._beside(cell, self._cells), self._findings.sample(cell)
        left = sum(first.calls) + first.imports - max(one.stopwatch.finished for one in needed)
        return _targets(needed) if first.status != "ok" or left > _WORTH_STOPPING else ()

    def _watched(self, cell: Cell, claim: Claim, watch: Watch) -> Cell:
        own = self._findings.of(cell)
        others = [self._findings.of(other) for other in claim.sides if other != cell]
        watch = replace(watch, last=watch.last or self._last(cell))
        return replace(cell, stopwatch=own.name, span=_span(own, others), watch=watch)

    def _plain(self, cell: Cell, claim: Claim) -> Cell:
        return self._watched(cell, claim, cell.watch or Watch())

    def _fair(self, cell: Cell, claim: Claim, results: bool = False) -> Cell:
        again = [one for one in self._beside(cell, self._steady) if not one.is_said_to_compile]
        watch = Watch("fair", True, _targets(one for one in again if one.stopwatch.compiled))
        if claim.of_compiling:
            watch = Watch("waited", True)
        if results:
            own = self._findings.of(cell)
            purpose = f"result-{self._findings.named(cell).index(own) + 1}"
            watch = replace(watch, purpose=purpose, results=_targets([own]), last=_targets([own]))
            watch = replace(watch, again=watch.results * (not claim.of_compiling))
        return self._watched(cell, claim, watch)

    def _has_jax(self, cell: Cell) -> bool:
        loaded = self._findings.sample(cell).code or ()
        return any("/jax/" in name or name.endswith("/jax") for name in loaded)

    def _pending(self, cell: Cell, claim: Claim) -> Cell:
        watch = Watch("pending", pending=True, keeps_arrays=self._has_jax(cell))
        return self._watched(cell, claim, watch)

    def _may_be_unfair(self, cell: Cell) -> bool:
        sample, own = self._findings.sample(cell), self._findings.of(cell)
        runs_ahead = (self._has_jax(cell) or sample.used_gpu) and not (
            cell.watch and cell.watch.wait
        )
        compiles = own.stopwatch.compiled and not own.is_said_to_compile
        return bool(runs_ahead or compiles)

    def _alone(self, claim: Claim) -> Cell | None:
        """The later of two stopwatches, in a process that skips the code of the earlier."""
        if len({cell.name for cell in claim.sides}) > 1:
            return None
        cells = sorted(claim.sides, key=lambda cell: self._findings.of(cell).stopwatch.begun)
        earlier, later = (self._findings.of(cell) for cell in cells)
        can_skip = earlier.stopwatch.region or earlier.stopwatch.by == "timeit"
        in_turn = earlier.stopwatch.ended <= later.stopwatch.begun
        if not (can_skip and in_turn) or earlier.is_said_to_compile or claim.of_compiling:
            return None
        numbers = (self._findings.named(claim.slow).index(one) + 1 for one in (later, earlier))
        purpose = "{}-without-{}".format(*numbers)
        watch = Watch(purpose, skip=target(earlier.stopwatch), last=_targets([later]))
        return self._watched(cells[1], claim, watch)

    def _misread(self, cells: Sequence[Cell]) -> float | None:
        """A script may work on its times where the probe cannot follow."""
        named = [self._findings.of(cell) for cell in cells]
        if any(one.stopwatch.count > 1 and len(one.printed) > 2 for one in named):
            return None  # it prints each span
        spans = zip(named, cells, strict=True)
        slow, fast = (seconds_of(one.stopwatch, cell.span or one.span) for one, cell in spans)
        shown = ([t.value for t in one.printed if t.number >= 15 * t.rounding] for one in named)
        ratios = [a / b for a, b in itertools.product(*shown)]
        are_rates = all(one.stopwatch.divisor for one in named)
        factors = [r * fast / slow for r in ratios + [1 / r for r in ratios if are_rates]]
        # Bare numbers may be in different units.
        agrees = any(abs(math.remainder(math.log(f), math.log(1000))) < 0.4 for f in factors)
        return factors[0] if factors and not agrees else None

    def bound(self, claim: Claim) -> Claim:
        if claim.metric != METRIC or claim.not_run:
            return claim
        if claim.sizes:  # a slope has no check, so it is timed fairly where that could matter
            read = self._fair if any(map(self._may_be_unfair, claim.sizes)) else self._plain
            sizes = tuple(read(cell, claim) for cell in claim.sizes)
            return replace(claim, slow=sizes[0], sizes=sizes)
        if claim.fast is None:
            return replace(claim, slow=self._plain(claim.slow, claim))
        if claim.kind in ("fix", "cause") or claim.checks_results:
            slow, fast = (self._fair(cell, claim, results=True) for cell in claim.sides)
            baseline = claim.baseline and self._fair(claim.baseline, claim)
            return replace(claim, slow=slow, fast=fast, baseline=baseline)
        slow, fast = (self._plain(cell, claim) for cell in claim.sides)
        unfair = not claim.aside and any(map(self._may_be_unfair, claim.sides))
        fair = tuple(self._fair(cell, claim) for cell in claim.sides) if unfair else ()
        pending = tuple(self._pending(cell, claim) for cell in claim.sides if unfair)
        alone = None if claim.aside else self._alone(claim)
        return replace(
            claim,
            slow=slow,
            fast=fast,
            fair=fair,
            pending=pending,
            alone=alone,
            misread=self._misread((slow, fast)),
        )


def unbound(claim: Claim) -> Claim:
    """A claim that was settled, fit to be measured again with other cells."""
    slow, fast = (
        replace(cell, watch=cell.watch and Watch(wait=cell.watch.wait)) for cell in claim.sides
    )
    return replace(claim, slow=slow, fast=fast, fair=(), pending=(), alone=None, misread=None)


def bound(claims: Sequence[Claim], findings: Findings) -> list[Claim]:
    binding = Binding(findings, [claim for claim in claims if not claim.not_run])
    return [binding.bound(claim) for claim in claims]
