"""A run's settings: `config/config.yaml`, overridden by `--config`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from perfrepro.errors import InputError
from perfrepro.inputs.document import Document, read_yaml
from perfrepro.inputs.schema import Format, Section, Text, Texts, check, choice
from perfrepro.model.case import SCALES
from perfrepro.model.conditions import Conditions, Sandbox
from perfrepro.stored import FORMAT

FILE = Path("config/config.yaml")
EVERY_CASE = "*"


def _by_case(value: Any) -> Any:
    return value if isinstance(value, dict) else {EVERY_CASE: value}


class Config(Section):
    format: Format = FORMAT
    project: Text = "."
    cases: Texts = Field(default_factory=list)
    environments: Texts = Field(default_factory=list)
    matrix: Annotated[
        dict[str, Texts],
        BeforeValidator(
            _by_case, json_schema_input_type=dict[str, list[str] | str] | list[str] | str
        ),
    ] = Field(default_factory=dict)
    scale: Annotated[Literal["smoke", "standard", "faithful"], choice(*SCALES)] | None = None
    device: Annotated[Literal["cpu", "cuda"], choice("cpu", "cuda")] | None = None
    explain: bool = False
    budget: Annotated[float, Field(gt=0, le=1e5)] | None = None  # minutes
    python: Text | None = None
    threads: Annotated[int, Field(ge=1, le=4096)] | None = None
    pass_variables: Texts = Field(default_factory=list)
    busy_limit: Annotated[float, Field(gt=0, le=1)] = Conditions.busy_limit
    allow_network: bool = False
    allow_read: Texts = Field(default_factory=list)
    allow_partial_sandbox: bool = False
    no_sandbox: bool = False

    def conditions(self, device: str) -> Conditions:
        return Conditions(
            device=device,
            scale=self.scale or ("faithful" if device == "cuda" else "standard"),
            threads=self.threads,
            pass_variables=tuple(self.pass_variables),
            busy_limit=self.busy_limit,
            sandbox=Sandbox(
                self.allow_network,
                tuple(str(Path(path).expanduser().absolute()) for path in self.allow_read),
                self.allow_partial_sandbox,
                self.no_sandbox,
            ),
        )


def _saved() -> Config:
    if FILE.exists():
        return check(Config, read_yaml(FILE, Config.model_fields))
    for other in FILE.parent.glob("*"):
        if re.fullmatch(r"config\.ya?ml(\.txt)?", other.name, re.I):
            raise InputError(f"{other}: settings are read from {FILE} alone; rename it")
    return Config()


def read_config(overrides: Mapping[str, Any], source: str = "--config") -> Config:
    saved = _saved()
    given = check(Config, Document(source, dict(overrides)))
    return saved.model_copy(update=given.model_dump(exclude_unset=True))
