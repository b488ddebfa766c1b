"""Measures a block, round after round, until every claim has ended."""

import os
import random
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from perfrepro.environments import cache
from perfrepro.environments.system import require_system
from perfrepro.errors import BuildError
from perfrepro.host import turns
from perfrepro.host.gpu import Gpu, find_gpu
from perfrepro.host.privacy import scrub
from perfrepro.judge import budget
from perfrepro.judge.outcome import assessed
from perfrepro.judge.progress import Progress, Situation
from perfrepro.model.case import Block
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement
from perfrepro.model.measured import Measured
from perfrepro.model.sample import Round, Sample
from perfrepro.record.casefiles import contents
from perfrepro.record.journal import Journal, Stop
from perfrepro.record.recorder import Recorder
from perfrepro.record.scratch import scratch_folder
from perfrepro.stored import digest

Say = Callable[[str], None]


def _usable(environment: Environment, device: str, gpu: Gpu | None) -> Environment:
    """Checked again on the node that measures, which may not be the one that built it."""
    try:
        if environment.failure:
            raise BuildError(environment.failure)
        if device == "cuda" and gpu is None:
            raise BuildError("the device is cuda, but this node shows no NVIDIA GPU")
        if gpu:
            gpu.require(environment.cuda, environment.packages)
        if environment.locked:
            require_system()
        if not os.access(environment.interpreter, os.X_OK):
            raise BuildError(
                "this node cannot see its interpreter; on a cluster, set PERFREPRO_CACHE "
                "to a folder that all nodes share"
            )
    except BuildError as error:
        return replace(environment, failure=scrub(str(error)))
    return environment


def _by_round(samples: Iterable[Sample]) -> list[Round]:
    rounds: dict[str, Round] = {}
    for sample in samples:
        rounds.setdefault(sample.round, {})[sample.cell] = sample
    return list(rounds.values())


class _Attempt:
    def __init__(
        self, situation: Situation, recorder: Recorder, journal: Journal, say: Say
    ) -> None:
        self.block, self.recorder, self.journal, self.say = situation.block, recorder, journal, say
        self.conditions = situation.conditions
        self.earlier = _by_round(map(self._assessed, filter(recorder.can_reuse, journal.samples)))
        self.fresh: list[Round] = []
        self.situation = replace(situation, rounds=self.earlier, fresh=self.fresh)
        self.id = f"{time.time_ns():x}"

    def _assessed(self, sample: Sample) -> Sample:
        return assessed(sample, self.block.cells[sample.cell], self.conditions)

    def _stop(self, state: Progress) -> Stop:
        claim, first = state.claim, [row.samples[0].round for row in state.rows[:1]]
        keys = [self.recorder.keys[cell.name] for cell in claim.sides]
        identity = digest(keys, first, claim.kind, claim.metric, claim.threshold)
        return Stop(identity, self.block.budget)

    def progress(self) -> dict[str, Progress]:
        self.situation = replace(self.situation, rounds=self.earlier + self.fresh)
        found = self.situation.progress()
        reason = f"undecided when the time budget of {self.block.budget / 60:g} min ran out"
        stopped = [s for s in found.values() if self._stop(s) in self.journal.stops]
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
        order = [self.block.cells[name] for name in sorted({cell.name for cell, _ in needs})]
        random.Random(f"{self.block.name} {len(rounds)}").shuffle(order)
        number = min(len(state.rows) for state in wanting) + 1
        undecided = dict.fromkeys(s.claim.id for s in wanting if not s.claim.aside)
        aim = f"undecided: {', '.join(undecided)}" if undecided else "for the matrix"
        self.say(f"round {number}, {len(order)} cells; {aim}")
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
                replace(sample, outputs=(), later=(), stdout=None, stderr=None, warnings=())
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


@contextmanager
def open_recorder(
    block: Block, environments: dict[str, Environment], conditions: Conditions
) -> Iterator[Recorder]:
    """Holds the node's turn, and keeps the environments from being pruned."""
    with ExitStack() as stack:
        turn = stack.enter_context(turns.turn())
        for environment in environments.values():
            if environment.locked and cache.is_built(environment.identity):
                stack.enter_context(cache.in_use(environment.identity))
        gpu = find_gpu() if conditions.device == "cuda" else None
        usable = {name: _usable(one, conditions.device, gpu) for name, one in environments.items()}
        yield Recorder(block, usable, conditions, gpu, stack.enter_context(scratch_folder()), turn)


def measure_block(
    block: Block,
    environments: dict[str, Environment],
    conditions: Conditions,
    journal_file: Path,
    say: Say,
    so_far: Callable[[Measured], None] | None = None,
) -> Measured:
    """The one way to measure. Goes on from what the journal holds."""
    if block.folder and (left_out := contents(Path(block.folder))[1]):
        say(f"not copied, as environments or links that lead nowhere: {', '.join(left_out)}")
    with open_recorder(block, environments, conditions) as recorder:
        usable = recorder.environments
        situation = Situation(block, usable, (), (), conditions)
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
