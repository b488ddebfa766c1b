"""Spans that the user's code times by itself, and what a report's text says of them."""

from dataclasses import dataclass, field
from typing import Literal

from perfrepro.model.outputs import Leaf
from perfrepro.model.reason import Reason
from perfrepro.model.unfinished import Unfinished

METRIC = "stopwatch"
LAST = "(last)"  # names the stopwatch that ends last
Statistic = Literal["steady", "first", "mean", "total", "least", "median"]


@dataclass(frozen=True)
class Spent:
    """Seconds of all its spans, for a processor's clock and for a stopwatch that runs alone."""

    shown: float
    wall: float
    queued: float  # waiting for a core


@dataclass(frozen=True)
class Batch:
    """A collection, or a count of turns, that a span's code works through."""

    key: str  # a variable's name, or empty where the size tells which collection it is
    size: int  # 0 if it is unknown
    is_count: bool
    is_turn: bool  # a span covers one turn of a loop over it, and not all


@dataclass(frozen=True)
class Wear:
    """What a timer's statement does to its input. An iterator that is used up has no seconds."""

    name: str
    fresh: float | None = None  # seconds of a run on the input as it was
    worn: float | None = None  # and as the timer left it


@dataclass(frozen=True)
class Stopwatch:
    """All spans of one process that have the same call stack and loop values.

    A tick counts the clock readings so far. Times are seconds, and a timer's are for one loop.
    """

    site: str  # the call stack, and the place of the code
    by: str  # clock, or the timer's name
    code: str
    count: int
    total: float
    first: float
    values: dict[str, str] = field(default_factory=dict)  # of the loops around it
    calls: tuple[str, ...] = ()  # that led there, outermost first
    stored: str = ""  # where the script keeps the time
    given: str = ""  # a label that the timer was given
    comment: str = ""  # only stored journals have it
    file: str = ""
    line: int = 0  # of its outermost call, or else of its code
    region: str = ""  # its statements, if they stand in one block
    steady: float | None = None  # the mean of the later spans that compiled nothing
    least: float = 0.0  # this and the median are of the last thousand spans
    median: float = 0.0
    slowest: tuple[float, ...] = ()  # of the spans that `steady` is the mean of
    compiled: int = 0  # spans in which something was compiled
    compile_seconds: float = 0.0
    turns: int | None = None  # of the loop that only repeats its code
    divisor: float | None = None  # what the script divides it by
    summed: bool = False
    paced: bool = False  # it holds a loop that a clock ends
    caught: bool = False  # a handler of the user's caught an exception while it ran
    forms: tuple[float, ...] = ()  # numbers that the script made of it, and might print
    begun: int = 0  # ticks
    first_ended: int = 0
    ended: int = 0
    finished: float = 0.0  # seconds into the script
    spent: Spent | None = None
    # Whether the device had work left at one of its readings; None where that was not seen.
    pending_at_start: bool | None = None
    pending_at_stop: bool | None = None
    # Only a first process looks for these three.
    batches: tuple[Batch, ...] = ()
    wear: Wear | None = None
    unfinished: Unfinished | None = None
    outputs: tuple[Leaf, ...] = ()
    unchecked: Reason | None = None

    @property
    def id(self) -> str:
        return " ".join([self.site, *(f"{name}={value}" for name, value in self.values.items())])


@dataclass(frozen=True)
class Printed:
    tick: int
    text: str


@dataclass(frozen=True)
class Span:
    """Which stopwatch a cell reads, and how, to get the figure that its script shows."""

    id: str
    statistic: Statistic = "steady"
    divided: bool = True
    per_turn: bool = False  # divided by its loop's turns, out of the probe's sight


@dataclass(frozen=True)
class Target:
    site: str
    values: dict[str, str]
    region: str
    count: int


@dataclass(frozen=True)
class Watch:
    """What the probe does about a script's stopwatches, besides recording them."""

    purpose: str = ""  # part of the cell's name
    wait: bool = False  # for the device, at each reading
    again: tuple[Target, ...] = ()  # code that compiles is run again, and only then timed
    skip: Target | None = None
    results: tuple[Target, ...] = ()  # whose result is captured, and which `instead` replaces
    last: tuple[Target, ...] = ()  # the process ends once all these have
    pending: bool = False  # each reading notes whether the device has work left
    keeps_arrays: bool = False  # of JAX, so that those which the script drops show that too


@dataclass(frozen=True)
class Figure:
    """A time in the reporter's text. Without a unit, `value` is the bare number."""

    value: float
    label: str = ""
    has_unit: bool = False
    code: str = ""  # the line that it stands beside or below


@dataclass(frozen=True)
class Said:
    """What the claims about a script's stopwatches are fixed from."""

    title: str = ""
    sentences: tuple[str, ...] = ()  # stored cases have them, and nothing reads them
    figures: tuple[Figure, ...] = ()
