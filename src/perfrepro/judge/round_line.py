"""Says where the undecided claims stand, and how long it is to their next look."""

from collections.abc import Sequence

from perfrepro.judge.budget import cost, duration
from perfrepro.judge.intervals import next_look
from perfrepro.judge.progress import Progress
from perfrepro.model.progress import ONGOING
from perfrepro.model.sample import Round


def _standing(state: Progress) -> str:
    low, high = state.judged.low, state.judged.high
    return state.claim.id + (f" ({low:.3g} to {high:.3g})" if low and high else "")


def round_line(wanting: Sequence[Progress], cells: int, rounds: Sequence[Round]) -> str:
    if all(state.judged.rounds and not state.rows for state in wanting):
        what = "the slices against whole runs" if wanting[0].whole else "the stopwatches"
        return f"checking {what}, {cells} cells{ONGOING}"
    done = min(len(state.rows) for state in wanting if state.rows or not state.judged.rounds)
    undecided = dict.fromkeys(_standing(state) for state in wanting if not state.claim.aside)
    aim = f"undecided: {', '.join(undecided)}" if undecided else "for the matrix"
    costs = {c.name: cost(c, s.claim.metric, rounds) for s in wanting for c in s.needs}
    look = max(next_look(done), done + 1)
    left = sum(costs.values()) * (look - done)
    ahead = f"; {duration(left)} left to round {look}" * (left >= 1)
    return f"round {done + 1} of {look}, {cells} cells; {aim}{ahead}{ONGOING}"
