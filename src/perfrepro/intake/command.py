"""Cells, blocks and a case for scripts that belong to no case folder."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.model.case import Block, Case, Cell, Claim, Source, slug


@dataclass(frozen=True)
class Command:
    script: Path
    arguments: tuple[str, ...]
    needed: tuple[str, ...]

    @property
    def shown(self) -> str:
        """Without folders, since it gets posted."""
        words = [os.path.basename(word) if "/" in word else word for word in self.arguments]
        return " ".join([self.script.name, *words])

    def cell(self, variant: str, environment: str, timeout: float) -> Cell:
        file = str(self.script.absolute())
        return Cell(variant, environment, file, 1, timeout, script=True, arguments=self.arguments)


def read_command(text: str) -> Command:
    """A file's name, or that name and the script's arguments as one quoted string."""
    try:
        words = [text] if os.path.exists(text) else shlex.split(text) or [text]
    except ValueError as error:
        raise InputError(f"{text}: {error}") from None
    script = Path(words[0]).expanduser()
    needed = scripts.needed_packages(scripts.source(script), script.parent)
    return Command(script, tuple(words[1:]), tuple(needed))


def block_of(claims: Sequence[Claim], budget: float) -> Block:
    files = tuple(sorted({cell.workload for claim in claims for cell in claim.cells}))
    return Block(
        slug(claims[0].name),
        "",
        files,
        tuple(claims),
        budget,
        sources=scripts.conversions(Path(), files),
    )


def case_of(title: str, variants: dict[str, str], blocks: Sequence[Block]) -> Case:
    claims = tuple(claim for block in blocks for claim in block.claims)
    return Case(claims[0].case, title, Source(), (), variants, {}, claims, tuple(blocks))
