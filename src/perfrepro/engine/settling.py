"""Takes the first processes of a block, and settles its claims on stopwatches by them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from perfrepro import deadline
from perfrepro.judge.intervals import LOOKS
from perfrepro.judge.stopwatches import survey
from perfrepro.judge.stopwatches.binding import bound
from perfrepro.judge.stopwatches.claims import with_sides, with_stopwatches
from perfrepro.judge.stopwatches.findings import Findings
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.measured import Measured
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.model.sample import Round

_SPARE_FIRSTS = 1.5  # the time that first processes leave, in their own limits
_SPARE_ROUNDS = 3  # and the rounds of a side that does not finish
_FOR_ONE_SIDE = 0.3  # of the budget, for the processes that give its time a range


@dataclass(frozen=True)
class Settled:
    planned: Block
    block: Block
    firsts: Round
    findings: Findings
    begun: Measured

    def completed(self, measured: Measured) -> Measured:
        environments, main = self.begun.environments | measured.environments, self.planned.claims[0]
        chosen = () if self.block.claims[0].not_run else self.block.claims[0].sides
        has_timings = self.planned.folder and main.slow.watch and not main.aside
        return replace(
            measured,
            environments=environments,
            claims=self.block.claims,
            stopwatches=self.findings.seconds(),
            calls=self.findings.calls(),
            timings=survey.timings(main, self.findings, environments, measured.samples, chosen)
            if has_timings
            else (),
        )


def _limit(parts: float) -> float | None:
    left = deadline.check()
    return left and max(round(left / parts), 1)


def _first_cells(claims: Sequence[Claim], known: Round) -> list[Cell]:
    """Where the sides are still open, none may take all the time that there is."""
    watched = (finding(cell) for claim in claims for cell in claim.cells if cell.watch)
    cells = [cell for name, cell in {c.name: c for c in watched}.items() if name not in known]
    if not any(claim.among for claim in claims):
        return cells
    return [replace(cell, limit=_limit(len(cells) + _SPARE_FIRSTS)) for cell in cells]


def _within_time(claim: Claim, planned: Block, findings: Findings) -> Claim:
    """A side that did not finish gets a limit at which the rounds for a verdict fit."""
    sides = (side for one in planned.claims for side in one.among)
    firsts = {side.cell.variant: findings.first(side.cell) for side in sides}
    slow, fast = (firsts.get(cell.variant) for cell in (claim.slow, claim.fast or claim.slow))
    if claim.slow.watch or not (claim.fast and slow and fast and slow.status == "timeout"):
        return claim
    limit = _limit(LOOKS[0] + _SPARE_ROUNDS)
    limit = limit and round(min(max(limit, slow.imports + 3 * fast.wall), slow.wall))
    return replace(claim, slow=replace(claim.slow, limit=limit))


def _for_ranges(claim: Claim, planned: Block, findings: Findings) -> Iterator[Claim]:
    """More processes of a lone side, where they are cheap."""
    sides = (side.cell for one in planned.claims[:1] for side in survey.candidates(one))
    firsts = {cell.name: (cell, first) for cell in sides if (first := findings.first(cell))}
    ended = [(cell, first) for cell, first in firsts.values() if first.status == "ok"]
    if LOOKS[0] * sum(first.wall for _, first in ended) < _FOR_ONE_SIDE * planned.budget:
        for cell, _ in ended:
            yield Claim(claim.case, f"time:{cell.variant}", "cell", "", "total", cell, aside=True)


def settle(
    block: Block,
    scripts: Mapping[str, str],
    take: Callable[[Sequence[Cell]], tuple[Round, Measured]],
) -> Settled:
    """A change that follows its gap has its cell only once that has its sides."""
    firsts, begun = take(_first_cells([one for one in block.claims if not one.follows], {}))
    claims = with_sides(block.claims, Findings(firsts, scripts), block.main_only)
    if cells := _first_cells([one for one in claims if not one.not_run], firsts):
        firsts = firsts | take(cells)[0]
    findings = Findings(firsts, scripts)
    claims = [_within_time(one, block, findings) for one in with_stopwatches(claims, findings)]
    claims = bound(claims, findings)
    if isinstance(claims[0].not_run, OneSide):
        claims += _for_ranges(claims[0], block, findings)
    return Settled(block, replace(block, claims=tuple(claims)), firsts, findings, begun)
