"""A case after expansion: concrete cells and claims for one scale and device."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["slower", "same", "at-least", "cause", "fix", "growth", "cell"]
DEFAULT_MARGIN = 1.1
SCALES = ("smoke", "standard", "faithful")


@dataclass(frozen=True)
class Cell:
    variant: str
    environment: str
    workload: str
    calls: int
    timeout: float  # seconds
    params: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    compiled: bool = False
    wait: bool = True
    primed: bool = False
    unchecked: str | None = None
    size: int | None = None
    script: bool = False  # `workload` is then run whole, with `arguments`
    arguments: tuple[str, ...] = ()
    figure: str | None = None  # the label of the number that the metric `printed` reads
    rate: bool = False  # more of that number is better
    switch: str | None = None  # a suspected cause that the probe switches off
    device: str | None = None  # where it must run, if not simply on the run's device

    @property
    def label(self) -> str:
        return self.variant if self.size is None else f"{self.variant}[{self.size}]"

    @property
    def name(self) -> str:
        return f"{self.label}@{self.environment}"


@dataclass(frozen=True)
class Claim:
    """`fast` is the changed side of a cause or fix; its gap's fast side is then `baseline`.

    The matrix adds claims `aside`, which only blocks hold. One of kind `cell` has `slow` measured.
    Any other is the main claim in one more column, judged on the rounds that there are.
    """

    case: str
    id: str
    kind: Kind
    says: str
    metric: str
    slow: Cell
    fast: Cell | None = None
    baseline: Cell | None = None
    sizes: tuple[Cell, ...] = ()
    gap: str | None = None  # the name of the claim that a cause or fix explains
    threshold: float = DEFAULT_MARGIN  # the margin; the factor of `at-least`; the slope of `growth`
    tolerance: float | None = None
    reported: str | None = None
    not_run: str | None = None
    device: str | None = None  # the one that it is about
    aside: bool = False

    @property
    def name(self) -> str:
        other = self.fast.environment if self.fast else None
        also = f"+{other}" if other not in (None, self.slow.environment) else ""
        return f"{self.id}@{self.slow.environment}{also}"

    @property
    def sides(self) -> tuple[Cell, ...]:
        """The cells that the verdict rests on."""
        return (self.slow, self.fast) if self.fast else self.sizes or (self.slow,)

    @property
    def cells(self) -> tuple[Cell, ...]:
        return (*self.sides, self.baseline) if self.baseline else self.sides


@dataclass(frozen=True)
class Block:
    name: str
    folder: str  # empty where the workloads are loose scripts, named by absolute paths
    workloads: tuple[str, ...]  # of the whole case: a cell does not depend on the others' files
    claims: tuple[Claim, ...]
    budget: float  # seconds
    shared_cache: bool = False  # warm samples in one environment use one compile cache
    interleave: bool = False  # on a CPU, the calls of a round's samples alternate
    # As plain Python, the files that Python cannot run as they are: notebooks, and UTF-16.
    sources: dict[str, str] = field(default_factory=dict)

    @property
    def cells(self) -> dict[str, Cell]:
        return {cell.name: cell for claim in self.claims for cell in claim.cells}

    @property
    def environments(self) -> list[str]:
        return sorted({cell.environment for cell in self.cells.values()})


@dataclass(frozen=True)
class Entry:
    """A place in a case's matrix. `column` is an environment, though a variant may keep its own."""

    column: str
    cell: Cell
    metric: str
    empty: str | None = None  # why it is not measured


@dataclass(frozen=True)
class Source:
    url: str | None = None
    date: str | None = None
    hardware: str | None = None
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    source: Source
    notes: tuple[str, ...]
    variants: dict[str, str]  # what each one is
    scaled: dict[str, str]  # parameters that are not the reporter's at this scale
    claims: tuple[Claim, ...]
    blocks: tuple[Block, ...]
    matrix: tuple[Entry, ...] = ()

    @property
    def slug(self) -> str:
        return slug(self.name)


def slug(name: str) -> str:
    """A name that is safe in a path, a link and a Snakemake wildcard."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "case"


def window(metric: str) -> range | None:
    """The indices of the calls that a metric such as `calls 3-12` covers."""
    found = re.fullmatch(r"calls (\d{1,9})-(\d{1,9})", metric)
    if found:
        return range(int(found[1]) - 1, int(found[2]))
    return range(1) if metric == "first-call" else None
