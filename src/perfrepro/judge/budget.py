"""Which undecided claims a block's time budget can still bring to their next look."""

from collections.abc import Sequence

from perfrepro.judge.intervals import LOOKS, next_look
from perfrepro.judge.progress import Progress
from perfrepro.judge.readings import ignores_cache
from perfrepro.model.case import Cell, window
from perfrepro.model.sample import Round


def needs_cold(cell: Cell, metric: str, rounds: Sequence[Round]) -> bool:
    """A warm cache will do for later calls, unless a sample shows that they compile."""
    samples = [taken[cell.name] for taken in rounds if cell.name in taken]
    calls = window(metric)
    if calls and calls.start:
        return not all(ignores_cache(sample, metric) for sample in samples)
    return metric != "steady"


def cost(cell: Cell, metric: str, rounds: Sequence[Round]) -> float:
    samples = [taken[cell.name] for taken in rounds if cell.name in taken]
    cold = needs_cold(cell, metric, rounds)
    alike = [sample for sample in samples if sample.cold == cold] or samples
    return alike[-1].wall if alike else 0.0


def unaffordable(
    wanting: Sequence[Progress], rounds: Sequence[Round], budget: float
) -> list[Progress]:
    """Cheap claims go first. The first look is always taken, since less tells nothing."""
    used = {row.samples[0].round for state in wanting for row in state.rows}
    spent = sum(s.wall for taken in rounds for s in taken.values() if s.round in used)

    def costs(state: Progress) -> dict[str, float]:
        left = next_look(len(state.rows)) - len(state.rows)
        return {c.name: left * cost(c, state.claim.metric, rounds) for c in state.needs}

    planned: dict[str, float] = {}
    dropped = []
    for state in sorted(wanting, key=lambda s: (len(s.rows) >= LOOKS[0], sum(costs(s).values()))):
        own = {name: max(cost, planned.get(name, 0)) for name, cost in costs(state).items()}
        # Once on its way to a look, a claim goes on: to stop would waste its last rounds.
        if len(state.rows) in LOOKS and spent + sum((planned | own).values()) > budget:
            dropped.append(state)
        else:
            planned |= own
    return dropped
