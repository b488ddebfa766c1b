"""What `compare`, `diagnose` and `bisect` share: they measure scripts, and start no Snakemake."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.cli.output import make_folder, printable, say
from perfrepro.environments.requested import Provider
from perfrepro.errors import InputError
from perfrepro.host.gpu import choose_device, find_gpu
from perfrepro.host.turns import between_turns
from perfrepro.intake.loose import Command, block_of
from perfrepro.measure import measure_block
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.record.resume import resumable


@dataclass(frozen=True)
class Loose:
    name: str
    arguments: Namespace
    conditions: Conditions
    provider: Provider

    @classmethod
    def of(cls, name: str, arguments: Namespace) -> "Loose":
        device = choose_device(arguments.device)
        gpu = find_gpu() if device == "cuda" else None
        conditions = Conditions(
            device,
            "faithful",
            arguments.threads,
            tuple(arguments.pass_variables or ()),
            arguments.busy_limit or Conditions.busy_limit,
        )
        make_folder(arguments.out)
        return cls(name, arguments, conditions, Provider(device, say, gpu.require if gpu else None))

    @property
    def report_folder(self) -> Path:
        return Path(self.arguments.out, "reports", self.name)

    def environment(
        self, asked: str | None, needed: Sequence[str], python: str | None = None
    ) -> Environment:
        with between_turns():
            if asked:
                return self.provider.asked(asked, needed, python)
            if self.arguments.python:
                return self.provider.own(self.arguments.python)
            return self.provider.default(needed)

    def cell(self, command: Command, variant: str, environment: str) -> Cell:
        """For the commands that judge, and so have `--figure`."""
        figure, rate = self.arguments.figure or None, self.arguments.higher_is_better
        if rate and not figure:
            raise InputError("--higher-is-better needs --figure")
        cell = command.cell(variant, environment, self.arguments.timeout)
        return replace(cell, figure=figure, rate=rate)

    def claim(self, says: str, slow: Cell, fast: Cell) -> Claim:
        metric = "printed" if slow.figure else "total"
        return Claim(
            self.name, "gap", "slower", says, metric, slow, fast, threshold=self.arguments.margin
        )

    @contextmanager
    def journals(self, *identity: object) -> Iterator[Path]:
        with resumable(
            Path(self.arguments.out, "results", self.name, stored.digest(identity))
        ) as path:
            yield path

    def measure(
        self, claim: Claim, environments: dict[str, Environment], journals: Path
    ) -> tuple[Block, Measured]:
        block = block_of([claim], self.arguments.budget * 60)
        used = {name: environments[name] for name in block.environments}
        journal = journals / f"{block.name}.jsonl"
        return block, measure_block(block, used, self.conditions, journal, say)


def say_failures(measured: Measured) -> None:
    for environment in measured.environments.values():
        if environment.failure:
            say(printable(f"perfrepro: {environment.name} cannot be had: {environment.failure}"))
    for sample in {sample.cell: sample for sample in measured.samples}.values():
        if sample.status == "failed":
            say(printable(f"perfrepro: {sample.cell} failed: {sample.error}\n{sample.tail}"))
