"""The shape of `case.yaml`. docs/cases.md explains each key."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from perfrepro.errors import nearest
from perfrepro.inputs.schema import Format, Name, Section, Text, Texts, choice, listed
from perfrepro.model.case import Kind, window
from perfrepro.model.gauges import GAUGES
from perfrepro.model.stopwatch import METRIC


def _metric(text: str) -> str:
    metric = re.sub(r"\s*(?:-|–|to)\s*(?=\d)", "-", " ".join(text.lower().split()))
    metric = re.sub(r"first[ _]call", "first-call", metric)
    calls = window(metric)
    if calls is None and metric not in ("steady", "total", "printed", METRIC, *GAUGES):
        valid = ["steady", "first-call", "total", "calls 3-12", "printed", METRIC, *GAUGES]
        raise ValueError(f'"{text}" is not known; {nearest(metric, valid)}')
    if calls is not None and (not calls or calls.start < 0):
        raise ValueError(f'"{text}" covers no call; calls count from 1')
    return metric


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError(f'"{name}" is not the name of an environment variable')
    return name


Positive = Annotated[float, Field(gt=0)]
Variables = dict[Annotated[str, AfterValidator(_variable)], Text]
Device = Annotated[Literal["cpu", "cuda"], choice("cpu", "cuda")]
Environments = Annotated[Texts, Field(min_length=1)]


class SourceSection(Section):
    url: Text | None = None
    date: Text | None = None
    hardware: Text | None = None
    versions: dict[str, Text] = Field(default_factory=dict)


class VariantSection(Section):
    workload: Text | None = None
    script: Text | None = None
    arguments: Texts = Field(default_factory=list)
    instead: Text | None = None
    figure: Text | None = None
    higher_is_better: bool = False
    about: Text = ""
    environment: Text | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    variables: Variables = Field(default_factory=dict)
    compiled: bool = False
    wait: bool = True
    primed: bool = False
    unchecked: Text | None = None
    device: Device | None = None
    # For a claim with `sides`.
    stopwatch: Text | None = None
    size: Annotated[int, Field(gt=0)] | None = None
    releases: dict[str, Text] = Field(default_factory=dict)
    added: bool = False

    @property
    def file(self) -> str:
        return self.workload or self.script or ""


class ClaimSection(Section):
    id: Name
    kind: Annotated[Kind, choice("slower", "same", "at-least", "cause", "fix", "growth")]
    says: Text
    slow: Text | None = None
    fast: Text | None = None
    sides: Annotated[Texts, Field(min_length=1)] | None = None
    measured: bool = False
    follows: bool = False
    gap: Text | None = None
    changed: Text | None = None
    variant: Text | None = None
    over: Text | None = None
    sizes: Annotated[list[Annotated[int, Field(gt=0)]], BeforeValidator(listed)] | None = None
    metric: Annotated[Text, AfterValidator(_metric)] | None = None
    stopwatches: Annotated[Texts, Field(min_length=1, max_length=2)] | None = None
    compiling: bool = False
    margin: Annotated[float, Field(gt=1)] | None = None
    factor: Annotated[float, Field(gt=1)] | None = None
    slope: Positive | None = None
    tolerance: Positive | None = None
    environments: Environments | None = None
    device: Device | None = None
    reported_on: Annotated[str, choice("cpu", "cuda", "unknown")] | None = None
    reported: Text | None = None


class MatrixSection(Section):
    variants: Annotated[Texts, Field(min_length=1)] | None = None
    environments: Environments | None = None


class FigureSection(Section):
    value: Annotated[float, Field(ge=0)]
    label: Text = ""
    has_unit: bool = False
    code: Text = ""


class SaidSection(Section):
    sentences: Texts = Field(default_factory=list)
    figures: list[FigureSection] = Field(default_factory=list)


class ReaderSection(Section):
    model: Text | None = None
    lines: Texts = Field(default_factory=list)


class ClaimsFile(Section):
    format: Format
    claims: Annotated[list[ClaimSection], Field(min_length=1)]


class CaseFile(Section):
    format: Format
    title: Text
    untrusted: bool = False
    todo: Texts = Field(default_factory=list)
    source: SourceSection = SourceSection()
    said: SaidSection = SaidSection()
    notes: Texts = Field(default_factory=list)
    remarks: Texts = Field(default_factory=list)
    reader: ReaderSection | None = None
    commits: Text | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    variants: Annotated[dict[Name, VariantSection], Field(min_length=1)]
    environments: Environments | None = None
    matrix: MatrixSection = MatrixSection()
    claims: Annotated[list[ClaimSection], Field(min_length=1)]
    tolerance: Positive | None = None
    shared_cache: bool = False
    interleave: bool = False
    timeout_seconds: Positive = 900
    budget_minutes: Positive = 20

    @property
    def is_untrusted(self) -> bool:
        """A case from an issue that lacks the key is known by what the issue said."""
        given = self.model_fields_set
        return self.untrusted if "untrusted" in given else "said" in given


_READING = ("metric", "stopwatches", "compiling")
# For each kind: the keys that it needs, and those that it may have besides the general ones.
KEYS: dict[Kind, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "slower": (("slow", "fast"), (*_READING, "margin", "tolerance", "sides", "measured")),
    "same": (("slow", "fast"), (*_READING, "margin", "tolerance")),
    "at-least": (("slow", "fast", "factor"), (*_READING, "tolerance")),
    "cause": (("gap", "changed"), ("margin", "tolerance")),
    "fix": (("gap", "changed"), ("margin", "tolerance", "follows")),
    "growth": (("variant", "over", "sizes"), ("metric", "slope", "sides", "measured", "compiling")),
}
GENERAL_KEYS = ("id", "kind", "says", "environments", "device", "reported", "reported_on")
