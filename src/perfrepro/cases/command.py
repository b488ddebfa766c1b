"""Cells, blocks and a case for scripts that belong to no case folder."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.inputs.timing import is_timed
from perfrepro.model.case import Block, Case, Cell, Claim, Source, slug
from perfrepro.model.secrets import postable_code, postable_words
from perfrepro.model.stopwatch import Watch

_MOST_FILES = 200
_VARIABLE = re.compile(r"[A-Za-z_]\w*=.*", re.S)


@dataclass(frozen=True)
class Command:
    script: Path  # of a module, the file or folder that it has in the working directory
    arguments: tuple[str, ...]
    needed: tuple[str, ...]
    variables: dict[str, str] = field(default_factory=dict)
    module: str | None = None
    may_time_itself: bool = False
    statement: str | None = None  # which the script was written to measure

    @property
    def shown(self) -> str:
        """Without folders and secrets, since it gets posted."""
        if self.statement:
            return "; ".join(line.strip() for line in postable_code(self.statement).splitlines())
        given = postable_words(self.variables)
        what = ["-m", self.module] if self.module else [self.script.name]
        return " ".join([*map(shlex.quote, given), *what, *postable_words({}, self.arguments)])

    def cell(self, variant: str, environment: str, timeout: float) -> Cell:
        cell = Cell(variant, environment, str(self.script.absolute()), 1, timeout, script=True)
        cell = (
            replace(cell, watch=Watch(wait=True))
            if self.statement and self.may_time_itself
            else cell
        )
        return replace(cell, arguments=self.arguments, variables=self.variables, module=self.module)


def _module(text: str, words: list[str], variables: dict[str, str]) -> Command:
    if not words or not all(part.isidentifier() for part in words[0].split(".")):
        raise InputError(f"{text}: -m needs the name of a module, such as benchmarks.train")
    top = words[0].partition(".")[0]
    own = sorted(Path(top).rglob("*.py"))[:_MOST_FILES] + list(Path().glob(f"{top}.py"))
    code = [scripts.source(path) for path in own] or [f"import {top}"]
    needed = dict.fromkeys(name for one in code for name in scripts.needed_packages(one, Path()))
    timing = any(map(is_timed, code))
    return Command(Path(top), tuple(words[1:]), tuple(needed), variables, words[0], timing)


def read_command(text: str) -> Command:
    """A file's name, or as one quoted string: [NAME=value ...] SCRIPT or -m MODULE, [ARGS]."""
    try:
        words = [text] if os.path.exists(text) else shlex.split(text) or [text]
    except ValueError as error:
        raise InputError(f"{text}: {error}") from None
    variables = {}
    while words and _VARIABLE.fullmatch(words[0]) and not os.path.exists(words[0]):
        name, _, variables[name] = words.pop(0).partition("=")
    if words[1:] and re.fullmatch(r"python[\d.]*", words[0]):
        raise InputError(f'{text}: leave out "{words[0]}"; --python chooses the interpreter')
    if not words:
        raise InputError(f"{text}: names variables and no script; quote them together")
    if words[0] == "-m":
        return _module(text, words[1:], variables)
    script = Path(words[0]).expanduser()
    code = scripts.source(script, stopwatches=True)
    needed = scripts.needed_packages(code, script.parent, variables.get("KERAS_BACKEND"))
    timing = is_timed(code)
    return Command(script, tuple(words[1:]), tuple(needed), variables, None, timing)


def block_of(claims: Sequence[Claim], budget: float) -> Block:
    cells = [cell for claim in claims for cell in claim.cells]
    files = tuple(sorted({cell.workload for cell in cells if not cell.module}))
    sources = scripts.conversions(Path(), files, any(cell.watch for cell in cells))
    return Block(slug(claims[0].name), "", files, tuple(claims), budget, sources=sources)


def case_of(title: str, variants: dict[str, str], blocks: Sequence[Block]) -> Case:
    claims = tuple(claim for block in blocks for claim in block.claims)
    return Case(claims[0].case, title, Source(), (), variants, {}, claims, tuple(blocks))
