"""Says where the undecided claims stand, and how long it is to their next look."""

from collections.abc import Sequence

from perfrepro.judge.budget import cost
from perfrepro.judge.intervals import next_look
from perfrepro.judge.progress import Progress
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.measuring import CheckBegins, Checked, RoundBegins, Standing
from perfrepro.model.sample import Round


def round_line(wanting: Sequence[Progress], cells: int, rounds: Sequence[Round]) -> Reason:
    if all(state.judged.rounds and not state.rows for state in wanting):
        return CheckBegins(Checked.SLICES if wanting[0].whole else Checked.STOPWATCHES, cells)
    done = min(len(state.rows) for state in wanting if state.rows or not state.judged.rounds)
    undecided = dict.fromkeys(
        Standing(state.claim.id, state.judged.low, state.judged.high)
        for state in wanting
        if not state.claim.aside
    )
    costs = {c.name: cost(c, s.claim.metric, rounds) for s in wanting for c in s.needs}
    look = max(next_look(done), done + 1)
    return RoundBegins(done + 1, look, cells, tuple(undecided), sum(costs.values()) * (look - done))
