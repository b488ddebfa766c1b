"""A reading: what an issue says, apart from how to measure it. docs/readings.md explains it."""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, Literal

from packaging.version import InvalidVersion, Version
from pydantic import AfterValidator, BeforeValidator, Field

from perfrepro.cases.schema import FigureSection, Variables
from perfrepro.environments.pastes import normal_name
from perfrepro.errors import nearest
from perfrepro.inputs import magics, scripts
from perfrepro.inputs.document import Place, parse_yaml
from perfrepro.inputs.schema import Format, Section, Text, Texts, check, choice, listed
from perfrepro.model.gauges import METRICS, OF_ONE_SIDE
from perfrepro.reading.variables import is_barred
from perfrepro.stored import FORMAT

LATEST, SIZE = "latest", "{size}"
MOST_SIDES = 8


def _package(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,60}", name):
        raise ValueError(f'"{name}" is not the bare name of a package, as in `numpy: 2.2.6`')
    return normal_name(name)


def _release(text: str) -> str:
    plain = text.strip().lower().removeprefix("==").removeprefix("v")
    try:
        return plain if plain == LATEST or Version(plain) else ""
    except InvalidVersion:
        raise ValueError(f'"{text}" is neither one release, such as 2.2.6, nor "latest"') from None


def _file(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,50}\.py", name):
        raise ValueError(f'"{name}" must be a plain name such as bench.py')
    return name


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text[:10]).isoformat()
    except ValueError:
        raise ValueError(f'"{text}" is not a date written as YYYY-MM-DD') from None


Packages = dict[
    Annotated[str, AfterValidator(_package)], Annotated[Text, AfterValidator(_release)] | None
]
Size = Annotated[int, Field(gt=0)]


class Side(Section):
    name: Annotated[Text, Field(max_length=100)] = ""
    script: Text
    statement: Text | None = None
    stopwatch: Text | None = None
    packages: Packages = Field(default_factory=dict)
    arguments: Texts = Field(default_factory=list)
    variables: Variables = Field(default_factory=dict)
    reported_seconds: Annotated[float, Field(gt=0)] | None = None
    size: Size | None = None
    added: bool = False

    @property
    def work(self) -> "Side":
        """Without what only describes it."""
        return self.model_copy(update={"name": "", "reported_seconds": None, "added": False})

    @property
    def code(self) -> "Side":
        """Without its releases too."""
        return self.work.model_copy(update={"packages": {}})


class Fix(Section):
    name: Annotated[Text, Field(max_length=100)]
    comment: Size | None = None
    script: Text | None = None
    instead: Text | None = None


class Reading(Section):
    format: Format = FORMAT
    title: Text = ""
    url: Text | None = None
    date: Annotated[Text, AfterValidator(_day)] | None = None
    question: Text | None = None
    scripts: dict[Annotated[str, AfterValidator(_file)], Text] = Field(default_factory=dict)
    slow: Side | None = None
    fast: Side | None = None
    sides: Annotated[list[Side], BeforeValidator(listed)] = Field(default_factory=list)
    packages: Packages = Field(default_factory=dict)
    metric: Annotated[Literal["time", "import", "memory", "leak", "drift"], choice(*METRICS)] = (
        "time"
    )
    sizes: Annotated[list[Size], BeforeValidator(listed)] = Field(default_factory=list)
    device: Annotated[Literal["cpu", "gpu", "unknown"], choice("cpu", "gpu", "unknown")] | None = (
        None
    )
    compiling: bool = False
    fixes: Annotated[list[Fix], BeforeValidator(listed)] = Field(default_factory=list)
    figures: list[FigureSection] = Field(default_factory=list)
    remarks: Texts = Field(default_factory=list)
    notes: Texts = Field(default_factory=list)
    pins: Packages | None = None

    @property
    def placed(self) -> list[tuple[Place, Side]]:
        named: list[tuple[Place, Side | None]] = [(("slow",), self.slow), (("fast",), self.fast)]
        named += [(("sides", index), side) for index, side in enumerate(self.sides)]
        return [(place, side) for place, side in named if side]

    @property
    def every(self) -> list[Side]:
        return [side for _, side in self.placed]

    def changed(self, **values: Any) -> "Reading":
        return self.model_copy(update=values)


def _syntax(code: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(magics.without_timing(code))
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("it is too deeply nested, or holds a null character")
    return None


def _of_code(reading: Reading) -> Iterator[tuple[Place, str]]:
    pieces: list[tuple[Place, str | None]] = [
        (("scripts", n), c) for n, c in reading.scripts.items()
    ]
    pieces += [((*place, "statement"), side.statement) for place, side in reading.placed]
    pieces += [(("fixes", n, "instead"), fix.instead) for n, fix in enumerate(reading.fixes)]
    for place, code in pieces:
        if code and (error := _syntax(code)):
            line = f" on its line {error.lineno}" * bool(error.lineno)
            yield place, f"{place[-1]} is not Python{line}: {error.msg}"
    for name, code in reading.scripts.items():
        if name[:-3] in (*sys.stdlib_module_names, *scripts.imported(magics.without_timing(code))):
            yield ("scripts", name), f"{name} would hide the module {name[:-3]}; rename it"


def _of_sides(reading: Reading) -> Iterator[tuple[Place, str]]:
    if reading.fast and not reading.slow:
        yield ("fast",), '"fast" needs "slow"; sides in no order stand under "sides"'
    if len(reading.every) > MOST_SIDES or len(reading.fixes) > MOST_SIDES:
        yield ("sides",), f"at most {MOST_SIDES} sides, and as many fixes, are measured"
    if reading.slow and reading.fast and reading.slow.work == reading.fast.work:
        yield ("fast",), "the fast side is the same as the slow one; say how it differs"
    slow, fast = (side and side.reported_seconds for side in (reading.slow, reading.fast))
    if isinstance(slow, float) and isinstance(fast, float) and slow < fast:
        yield ("slow", "reported_seconds"), "the slow side's reported time is the shorter one"
    for place, side in reading.placed:
        if side.statement and side.stopwatch:
            yield (*place, "stopwatch"), 'a side has "statement" or "stopwatch", and not both'
        for name in filter(is_barred, side.variables):
            yield (*place, "variables", name), f"an issue may not set {name}, as it chooses code"
        if SIZE in repr((side.arguments, side.variables)) and not reading.sizes:
            yield place, f'{SIZE} needs "sizes"'
    if reading.sizes and (len(reading.every) > 1 or not 2 <= len({*reading.sizes}) <= MOST_SIDES):
        yield ("sizes",), f'"sizes" takes 2 to {MOST_SIDES} different sizes, and one side'


def _of_metric(reading: Reading) -> Iterator[tuple[Place, str]]:
    metric, needs_fast = reading.metric, reading.metric not in OF_ONE_SIDE
    is_lone = len(reading.sides) == 1 == len(reading.every) and not needs_fast
    if not is_lone and (reading.sides or (needs_fast and not reading.fast)):
        sides = '"slow" and "fast"' if needs_fast else '"slow", and may have "fast"'
        yield ("metric",), f'the metric "{metric}" needs {sides}, and takes no "sides"'
    if reading.sizes or any(side.stopwatch for side in reading.every):
        yield ("metric",), f'the metric "{metric}" takes neither "sizes" nor a "stopwatch"'


def _mistakes(reading: Reading) -> Iterator[tuple[Place, str]]:
    """A reading that asks a question may hold code that does not run."""
    if not (reading.every or reading.question):
        yield (), 'it has no side; give "slow" and "fast", or "sides", or else a "question"'
    used = [(place, side.script) for place, side in reading.placed]
    for index, fix in enumerate(reading.fixes):
        if bool(fix.script) == bool(fix.instead):
            yield ("fixes", index), 'a fix has either "script" or "instead"'
        used += [(("fixes", index), fix.script)] if fix.script else []
    for place, name in used:
        if name not in reading.scripts:
            problem = f'"{name[:60]}" is not under "scripts"; {nearest(name[:60], reading.scripts)}'
            yield (*place, "script"), problem
    yield from _of_sides(reading)
    yield from () if reading.question or reading.metric == "time" else _of_metric(reading)
    yield from () if reading.question else _of_code(reading)


def parse_reading(text: str, place: str) -> Reading:
    """Of YAML, and so of JSON too."""
    document = parse_yaml(text, place, Reading.model_fields)
    reading = check(Reading, document)
    for at, problem in _mistakes(reading):
        raise document.error(at, problem)
    return reading


def json_schema(without: tuple[str, ...] = ()) -> dict[str, Any]:
    schema = Reading.model_json_schema()
    for section in (schema, *schema["$defs"].values()):
        kept = {key: one for key, one in section["properties"].items() if key not in without}
        section["properties"] = {
            key: {word: value for word, value in one.items() if word != "title"}
            for key, one in kept.items()
        }
    if "figures" in without:
        del schema["$defs"]["FigureSection"]
    return schema
