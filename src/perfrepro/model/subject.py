"""What a triage or a comparison was about, as it was measured. Exports are made from it."""

from dataclasses import dataclass, field

from perfrepro.model.environment import Environment
from perfrepro.model.stopwatch import Stopwatch


@dataclass(frozen=True)
class Program:
    """One side."""

    name: str  # for people
    file: str
    code: str
    environment: Environment
    variables: dict[str, str] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    stopwatch: Stopwatch | None = None
    is_statement: bool = False  # perfrepro wrote that stopwatch, which waits for the device
    modules: tuple[str, ...] = ()  # that it imports from its own folder
    folder: str = ""
    revision: str | None = None


@dataclass(frozen=True)
class Subject:
    title: str
    finding: str  # the verdict, as a sentence
    metric: str
    sides: tuple[Program, ...]  # the slow one first, and the fast one last
    device: str
    threads: int | None = None
    url: str | None = None
    is_real: bool = False
    is_growth: bool = False
    loaded: tuple[str, ...] = ()
    directory: str = ""  # where the sides ran
    hides_secrets: bool = False
    package: str | None = None
    mended_in: str | None = None  # a release of that package
