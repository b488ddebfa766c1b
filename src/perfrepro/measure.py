"""Measures a block, round after round, until every claim has ended."""

import random
import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro.judge import budget
from perfrepro.judge.outcome import assessed
from perfrepro.judge.outlook import round_line
from perfrepro.judge.progress import Progress, Situation
from perfrepro.judge.stopwatches.binding import settled
from perfrepro.judge.stopwatches.claims import Findings
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.judge.stopwatches.unsettled import without_claims
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement
from perfrepro.model.measured import Measured
from perfrepro.model.progress import ONGOING
from perfrepro.model.sample import Round, Sample
from perfrepro.record.casefiles import contents
from perfrepro.record.journal import Journal, Stop
from perfrepro.record.opening import open_recorder
from perfrepro.record.recorder import Recorder
from perfrepro.stored import digest

Say = Callable[[str], None]


def _by_round(samples: Iterable[Sample]) -> list[Round]:
    rounds: dict[str, Round] = {}
    for sample in samples:
        rounds.setdefault(sample.round, {})[sample.cell] = sample
    return list(rounds.values())


def _without_outputs(sample: Sample) -> Sample:
    stopwatches = tuple(replace(one, outputs=(), forms=()) for one in sample.stopwatches)
    sample = replace(sample, stopwatches=stopwatches, printed_lines=())
    return replace(sample, outputs=(), later=(), stdout=None, stderr=None, warnings=())


class _Attempt:
    def __init__(
        self, situation: Situation, recorder: Recorder, journal: Journal, say: Say
    ) -> None:
        self.block, self.recorder, self.journal, self.say = situation.block, recorder, journal, say
        self.conditions = situation.conditions
        self.cells = self.block.cells
        self.earlier = _by_round(map(self._assessed, filter(recorder.can_reuse, journal.samples)))
        self.earlier[:0] = situation.rounds
        self.fresh: list[Round] = []
        self.situation = replace(situation, rounds=self.earlier, fresh=self.fresh)
        self.id = f"{time.time_ns():x}"

    def _assessed(self, sample: Sample) -> Sample:
        return assessed(sample, self.cells[sample.cell], self.conditions)

    def _stop(self, state: Progress) -> Stop:
        claim, first = state.claim, [row.samples[0].round for row in state.rows[:1]]
        keys = [self.recorder.keys[cell.name] for cell in claim.sides]
        spans = [cell.span for cell in claim.sides if cell.span]
        identity = digest(keys, first, claim.kind, claim.metric, claim.threshold, *spans)
        return Stop(identity, self.block.budget)

    def progress(self) -> dict[str, Progress]:
        self.situation = replace(self.situation, rounds=self.earlier + self.fresh)
        found = self.situation.progress()
        reason = f"undecided when the time budget of {self.block.budget / 60:g} min ran out"
        stopped = [s for s in found.values() if s.needs and self._stop(s) in self.journal.stops]
        wanting = [s for s in found.values() if s.needs and s not in stopped]
        for state in budget.unaffordable(wanting, self.situation.rounds, self.block.budget):
            self.journal.append(self._stop(state))
            stopped.append(state)
        for state in stopped:
            if state.needs and state.judged.verdict == "inconclusive":
                judged = replace(state.judged, reason=reason)
                found[state.claim.name] = replace(state, judged=judged, needs=())
        return found

    def round(self, wanting: list[Progress]) -> None:
        rounds = self.situation.rounds
        needs = [(cell, state.claim.metric) for state in wanting for cell in state.needs]
        cold = {cell.name for cell, metric in needs if budget.needs_cold(cell, metric, rounds)}
        order = [self.cells[name] for name in sorted({cell.name for cell, _ in needs})]
        random.Random(f"{self.block.name} {len(rounds)}").shuffle(order)
        self.say(round_line(wanting, len(order), rounds))
        self.take(order, cold)

    def take(self, order: list[Cell], cold: Collection[str]) -> None:
        taken: Round = {}
        round_id = f"{self.id}-{len(self.fresh) + 1:03}"
        for raw in self.recorder.take(order, cold, round_id):
            self.journal.append(raw)
            sample = taken[raw.cell] = self._assessed(raw)
            remark = sample.error or (sample.disturbance and f"disturbed: {sample.disturbance}")
            if remark or sample.wall > 10:
                self.say(f"  {sample.cell}: {remark or f'{sample.wall:.0f} s'}")
        self.fresh.append(taken)

    def _judgement(self, state: Progress) -> Judgement:
        """Fit to be posted. What stands in quotes came from the user's files or output."""

        def postable(text: str) -> str:
            return re.sub(
                r'"[^"]+"', lambda m: self.recorder.postable(m[0], state.claim.slow), text
            )

        judged = state.judged
        reason = "the run was cut off before this was decided" if state.needs else judged.reason
        return replace(
            judged,
            reason=reason and postable(reason),
            outputs_reason=judged.outputs_reason and postable(judged.outputs_reason),
            caveats=tuple(map(postable, judged.caveats)),
        )

    def record(self, progress: dict[str, Progress]) -> Measured:
        return Measured(
            judgements={name: self._judgement(state) for name, state in progress.items()},
            samples=tuple(
                _without_outputs(sample)
                for taken in self.situation.rounds
                for sample in taken.values()
            ),
            machine=self.recorder.machine,
            variables=self.recorder.variables.shown,
            environments=self.recorder.environments,
            used={
                name: tuple(row.samples[0].round for row in s.rows[: s.judged.rounds])
                for name, s in progress.items()
            },
            trouble=any(state.trouble for state in progress.values()),
            again=any(state.again or state.needs for state in progress.values()),
        )


def first_samples(
    block: Block,
    cells: Sequence[Cell],
    environments: dict[str, Environment],
    conditions: Conditions,
    journal_file: Path,
    say: Say,
) -> tuple[Round, Measured]:
    """One process of each cell, for a choice that the verdicts' own samples must not make."""
    claims = [
        Claim(block.claims[0].case, c.name, "cell", "", "total", c, aside=True) for c in cells
    ]
    block = replace(block, claims=tuple(claims))
    with open_recorder(block, environments, conditions) as recorder:
        situation = Situation(block, recorder.environments, (), (), conditions)
        attempt = _Attempt(situation, recorder, Journal(journal_file), say)
        found = {n: s for taken in attempt.earlier for n, s in taken.items() if _tells(s)}
        usable = (cell for cell in cells if not recorder.environments[cell.environment].failure)
        if missing := [cell for cell in usable if cell.name not in found]:
            say(f"a first process of {', '.join(cell.name for cell in missing)}{ONGOING}")
            attempt.take(missing, [cell.name for cell in missing])
            found |= attempt.fresh[-1]
        attempt.situation = replace(situation, rounds=[found])
        return found, attempt.record({})


def _tells(sample: Sample) -> bool:
    return sample.status == "ok" or bool(sample.stopwatches)


def _script(block: Block, name: str) -> str:
    path = Path(block.folder, name)
    return block.sources.get(name) or (path.read_text(errors="replace") if path.is_file() else "")


def _measured(
    block: Block,
    environments: dict[str, Environment],
    conditions: Conditions,
    journal_file: Path,
    say: Say,
    so_far: Callable[[Measured], None] | None,
    firsts: Round,
) -> Measured:
    with open_recorder(block, environments, conditions) as recorder:
        situation = Situation(block, recorder.environments, [firsts] * bool(firsts), (), conditions)
        attempt = _Attempt(situation, recorder, Journal(journal_file), say)
        progress = attempt.progress()
        while wanting := [state for state in progress.values() if state.needs]:
            if so_far:
                so_far(attempt.record(progress))
            attempt.round(wanting)
            progress = attempt.progress()
        measured = attempt.record(progress)
    for name, judged in measured.judgements.items():
        if not progress[name].claim.aside or progress[name].again:
            say(f"{name}: {judged.verdict}" + (f" ({judged.remarks})" if judged.remarks else ""))
    return measured


def measure_block(
    block: Block,
    environments: dict[str, Environment],
    conditions: Conditions,
    journal_file: Path,
    say: Say,
    so_far: Callable[[Measured], None] | None = None,
    firsts: Round | None = None,
) -> Measured:
    """The one way to measure. Goes on from what the journal holds, and from `first_samples`."""
    if block.folder and (left_out := contents(Path(block.folder))[1]):
        say(f"not copied, as environments or links that lead nowhere: {', '.join(left_out)}")
    watched = (finding(cell) for claim in block.claims for cell in claim.cells if cell.watch)
    cells = list({cell.name: cell for cell in watched}.values())
    if not cells:
        return _measured(block, environments, conditions, journal_file, say, so_far, firsts or {})

    firsts, begun = first_samples(block, cells, environments, conditions, journal_file, say)
    findings = Findings(firsts, {name: _script(block, name) for name in block.workloads})
    block = replace(block, claims=tuple(settled(block.claims, findings, block.main_only)))

    def with_claims(measured: Measured) -> Measured:
        return replace(measured, claims=block.claims, stopwatches=findings.seconds())

    if all(claim.not_run for claim in block.claims):
        return with_claims(without_claims(block, firsts, begun, conditions))
    saving = (lambda measured: so_far(with_claims(measured))) if so_far else None
    return with_claims(
        _measured(block, environments, conditions, journal_file, say, saving, firsts)
    )
