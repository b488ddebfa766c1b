"""What the investigations share: they measure scripts, and start no Snakemake."""

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.cases.command import Command, block_of
from perfrepro.engine.host.gpu import find_gpu
from perfrepro.engine.host.turns import heavy_work
from perfrepro.engine.loop import first_samples, measure_block
from perfrepro.engine.resume import resumable
from perfrepro.environments.requested import Provider, is_interpreter
from perfrepro.errors import InputError
from perfrepro.files import make_folder
from perfrepro.model.case import (
    DEFAULT_MARGIN,
    Block,
    Cell,
    Claim,
    checking_processes,
    gauging,
    slug,
)
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.progress import Say
from perfrepro.model.sample import Round
from perfrepro.model.secrets import postable_words
from perfrepro.model.stopwatch import METRIC
from perfrepro.owned import claim_folder
from perfrepro.report.wording import sentence


@dataclass(frozen=True)
class Options:
    conditions: Conditions
    out: Path  # holds reports/ and results/
    timeout: float  # seconds, for one process
    budget: float  # seconds, for one verdict
    whole: bool = False  # scripts never run in slices


@dataclass(frozen=True)
class Where:
    """An interpreter, or an environment's name or requirements. Neither means the default."""

    python: str | None = None
    environment: str | None = None

    @property
    def shown(self) -> str:
        """As the user gave it, without folders. An interpreter goes by its environment's."""
        asked = self.environment or ""
        if "/" in asked and is_interpreter(asked) and Path(asked).parent.name == "bin":
            asked = str(Path(asked).absolute().parent.parent)
        return postable_words({}, [asked])[0] if "/" in asked else asked


@dataclass(frozen=True)
class Criterion:
    """What counts as slower: the whole time, or the script's own figure."""

    margin: float = DEFAULT_MARGIN
    figure: str | None = None
    higher_is_better: bool = False
    metric: str = "time"

    @property
    def is_time(self) -> bool:
        return self.metric == "time"

    @property
    def identity(self) -> object:
        return self.figure if self.is_time else self.metric

    def __post_init__(self) -> None:
        if self.higher_is_better and not self.figure:
            raise InputError("--higher-is-better needs --figure")
        if self.figure and not self.is_time:
            raise InputError("--figure and --metric each choose what is judged; give one")

    def claim(self, case: str, says: str, slow: Cell, fast: Cell) -> Claim:
        if not self.is_time:
            slow, fast = gauging(slow, self.metric), gauging(fast, self.metric)
            return Claim(
                case, "gap", "slower", says, self.metric, slow, fast, threshold=self.margin
            )
        slow, fast = (
            replace(cell, figure=self.figure, rate=self.higher_is_better) for cell in (slow, fast)
        )
        metric = METRIC if slow.watch else "printed" if self.figure else "total"
        return Claim(case, "gap", "slower", says, metric, slow, fast, threshold=self.margin)


class Session:
    def __init__(self, name: str, options: Options, say: Say, case: Block | None = None) -> None:
        """With a block of a `case`, the scripts are that case's, and run as its samples do."""
        self.name, self.options, self.say, self._case = name, options, say, case
        device = options.conditions.device
        gpu = find_gpu() if device == "cuda" else None
        self.provider = Provider(device, say, gpu.require if gpu else None)
        self.report_folder = options.out / "reports" / name
        self.results_folder = options.out / "results" / name
        make_folder(options.out)
        claim_folder(self.results_folder)

    def changed(self, options: Options) -> "Session":
        other = copy.copy(self)
        other.options = options
        return other

    def environment(
        self, where: Where, needed: Sequence[str], python: str | None = None
    ) -> Environment:
        with heavy_work():
            if where.environment:
                return self.provider.asked(where.environment, needed, python)
            if where.python:
                return self.provider.own(where.python)
            return self.provider.default(needed)

    def environments(self, asked: Sequence[tuple[Where, Sequence[str]]]) -> list[Environment]:
        """With one Python where they can have that, and with names that tell them apart."""
        found: dict[int, Environment] = {}
        python = None
        for n in sorted(
            range(len(asked)), key=lambda n: not is_interpreter(asked[n][0].environment or "")
        ):
            found[n] = self.environment(*asked[n], python)
            python = found[n].minor or python
        for n in (n for n in found if found[n].minor not in ("", python)):
            other = self.environment(*asked[n], python)
            found[n] = other if other.minor == python else found[n]
        every = [found[n] for n in sorted(found)]
        return [
            replace(one, name=f"{one.name}-{every.index(one) + 1}")
            if any(one.name == other.name and one != other for other in every)
            else one
            for one in every
        ]

    @property
    def is_untrusted(self) -> bool:
        return self._case is not None and self._case.untrusted

    def cell(self, command: Command, variant: str, environment: str) -> Cell:
        return command.cell(variant, environment, self.options.timeout)

    def block(self, claims: Sequence[Claim]) -> Block:
        budget = self.options.budget * len(claims)
        if self._case is None:
            return replace(block_of(claims, budget), whole=self.options.whole)
        name = slug(claims[0].name)
        return replace(self._case, name=name, claims=tuple(claims), budget=budget, main_only=True)

    def journals(self, *identity: object) -> AbstractContextManager[Path]:
        return resumable(self.results_folder / stored.digest(identity))

    def measure(
        self,
        claim: Claim,
        environments: dict[str, Environment],
        journals: Path,
        so_far: Callable[[Measured], None] | None = None,
    ) -> tuple[Block, Measured]:
        return self.measure_all([claim], environments, journals, so_far=so_far)

    def measure_all(
        self,
        claims: Sequence[Claim],
        environments: dict[str, Environment],
        journals: Path,
        firsts: Round | None = None,
        so_far: Callable[[Measured], None] | None = None,
    ) -> tuple[Block, Measured]:
        block, conditions = self.block(claims), self.options.conditions
        used = {name: environments[name] for name in block.environments}
        journal = journals / f"{block.name}.jsonl"
        return block, measure_block(block, used, conditions, journal, self.say, so_far, firsts)

    def first_samples(
        self, cells: Sequence[Cell], environments: dict[str, Environment], journals: Path
    ) -> Round:
        claims = [Claim(self.name, cell.name, "cell", "", "total", cell) for cell in cells]
        block, conditions = self.block(claims), self.options.conditions
        used = {name: environments[name] for name in block.environments}
        return first_samples(block, cells, used, conditions, journals / "first.jsonl", self.say)[0]

    def say_failures(self, measured: Measured) -> None:
        for environment in measured.environments.values():
            if environment.failure:
                self.say(f"perfrepro: {environment.name} cannot be had: {environment.failure}")
        ours = checking_processes(measured.claims)
        for sample in {sample.cell: sample for sample in measured.samples}.values():
            if sample.status == "failed" and sample.cell not in ours:
                self.say(
                    f"perfrepro: {sample.cell} failed: {sentence(sample.error)}\n{sample.tail}"
                )
