"""Measures a block, round after round, until every claim has ended."""

import os
import random
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfrepro.cases.blocks import Block, Claim
from perfrepro.environments import cache
from perfrepro.environments.records import Environment
from perfrepro.errors import BuildError
from perfrepro.files import locked
from perfrepro.measure import budget, machine, variables
from perfrepro.measure.bench import Bench, Conditions
from perfrepro.measure.evidence import Round
from perfrepro.measure.gpu import Gpu, find_gpu
from perfrepro.measure.journal import Journal, Stop
from perfrepro.measure.judgement import Judgement
from perfrepro.measure.machine import Machine
from perfrepro.measure.privacy import scrub
from perfrepro.measure.sample import Sample
from perfrepro.measure.standing import Situation, Standing
from perfrepro.measure.workspace import scratch_folder
from perfrepro.stored import digest
from perfrepro.verdicts.findings import Diagnosis, Operator

Say = Callable[[str], None]


@dataclass(frozen=True)
class Measured:
    """A block's record: all that its part of the report is made from."""

    judgements: dict[str, Judgement]  # by the claim's name
    samples: tuple[Sample, ...]
    machine: Machine
    variables: dict[str, str]
    environments: dict[str, Environment]
    used: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each claim's rounds
    trouble: bool = False
    again: bool = False
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict)  # by cell
    operators: tuple[Operator, ...] = ()


def _usable(environment: Environment, device: str, gpu: Gpu | None) -> Environment:
    """Checked again on the node that measures, which may not be the one that built it."""
    try:
        if environment.failure:
            raise BuildError(environment.failure)
        if device == "cuda" and gpu is None:
            raise BuildError("the device is cuda, but this node shows no NVIDIA GPU")
        if gpu:
            gpu.require(environment.cuda)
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
    def __init__(self, situation: Situation, bench: Bench, journal: Journal, say: Say) -> None:
        self.block, self.bench, self.journal, self.say = situation.block, bench, journal, say
        self.earlier = _by_round(s for s in journal.samples if bench.keys.get(s.cell) == s.key)
        self.fresh: list[Round] = []
        self.situation = replace(situation, rounds=self.earlier, fresh=self.fresh)
        self.id = f"{time.time_ns():x}"

    def _stop(self, claim: Claim) -> Stop:
        keys = [self.bench.keys[cell.name] for cell in claim.sides]
        return Stop(digest(keys, claim.kind, claim.metric, claim.threshold), self.block.budget)

    def standings(self) -> dict[str, Standing]:
        self.situation = replace(self.situation, rounds=self.earlier + self.fresh)
        found = self.situation.standings()
        reason = f"undecided when the time budget of {self.block.budget / 60:g} min ran out"
        stopped = [s for s in found.values() if self._stop(s.claim) in self.journal.stops]
        wanting = [s for s in found.values() if s.needs and s not in stopped]
        for standing in budget.unaffordable(wanting, self.situation.rounds, self.block.budget):
            self.journal.append(self._stop(standing.claim))
            stopped.append(standing)
        for standing in stopped:
            if standing.needs and standing.judged.verdict == "inconclusive":
                judged = replace(standing.judged, reason=reason)
                found[standing.claim.name] = replace(standing, judged=judged, needs=())
        return found

    def round(self, wanting: list[Standing]) -> None:
        rounds = self.situation.rounds
        needs = [(cell, standing.claim.metric) for standing in wanting for cell in standing.needs]
        cold = {cell.name for cell, metric in needs if budget.needs_cold(cell, metric, rounds)}
        order = [self.block.cells[name] for name in sorted({cell.name for cell, _ in needs})]
        random.Random(f"{self.block.name} {len(rounds)}").shuffle(order)
        number = min(len(standing.rows) for standing in wanting) + 1
        undecided = dict.fromkeys(standing.claim.id for standing in wanting)
        self.say(f"round {number}, {len(order)} cells; undecided: {', '.join(undecided)}")
        taken: Round = {}
        round_id = f"{self.id}-{len(self.fresh) + 1:03}"
        for sample in self.bench.take(order, cold, round_id):
            taken[sample.cell] = sample
            self.journal.append(sample)
            remark = sample.error or (sample.disturbance and f"disturbed: {sample.disturbance}")
            if remark or sample.wall > 10:
                self.say(f"  {sample.cell}: {remark or f'{sample.wall:.0f} s'}")
        self.fresh.append(taken)

    def record(self, standings: dict[str, Standing]) -> Measured:
        unfinished = "the run was cut off before this was decided"
        return Measured(
            judgements={
                name: replace(s.judged, reason=unfinished) if s.needs else s.judged
                for name, s in standings.items()
            },
            samples=tuple(
                replace(sample, outputs=(), printed=())
                for taken in self.situation.rounds
                for sample in taken.values()
            ),
            machine=self.bench.machine,
            variables=variables.shown(self.bench.variables),
            environments=self.bench.environments,
            used={
                name: tuple(row.samples[0].round for row in s.rows[: s.judged.rounds])
                for name, s in standings.items()
            },
            trouble=any(standing.trouble for standing in standings.values()),
            again=any(standing.again or standing.needs for standing in standings.values()),
        )


@contextmanager
def open_bench(
    block: Block, environments: dict[str, Environment], conditions: Conditions
) -> Iterator[Bench]:
    """Holds the node's turn, and keeps the environments from being pruned."""
    with ExitStack() as stack:
        turn = stack.enter_context(locked(machine.TURN, waiting=machine.WAITING))
        for environment in environments.values():
            if environment.locked and cache.is_built(environment.identity):
                stack.enter_context(cache.in_use(environment.identity))
        gpu = find_gpu() if conditions.device == "cuda" else None
        usable = {name: _usable(one, conditions.device, gpu) for name, one in environments.items()}
        yield Bench(block, usable, conditions, gpu, stack.enter_context(scratch_folder()), turn)


def measure_block(
    block: Block,
    environments: dict[str, Environment],
    conditions: Conditions,
    journal_file: Path,
    say: Say,
    so_far: Callable[[Measured], None] | None = None,
) -> Measured:
    """The one way to measure. Goes on from what the journal holds."""
    with open_bench(block, environments, conditions) as bench:
        usable = bench.environments
        situation = Situation(block, usable, (), (), smoke=conditions.scale == "smoke")
        attempt = _Attempt(situation, bench, Journal(journal_file), say)
        standings = attempt.standings()
        while wanting := [standing for standing in standings.values() if standing.needs]:
            if so_far:
                so_far(attempt.record(standings))
            attempt.round(wanting)
            standings = attempt.standings()
    for name, standing in standings.items():
        judged = standing.judged
        say(f"{name}: {judged.verdict}" + (f" ({judged.reason})" if judged.reason else ""))
    return attempt.record(standings)
