"""Checks a document against a pydantic model, and words the first mistake for people."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from perfrepro.errors import nearest
from perfrepro.inputs.document import Document
from perfrepro.inputs.scalars import WrittenInteger, WrittenNumber
from perfrepro.stored import FORMAT

M = TypeVar("M", bound=BaseModel)


def _as_written(value: Any) -> Any:
    if isinstance(value, WrittenNumber | WrittenInteger):
        return value.text
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else value


def _plain_name(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", value):
        raise ValueError(f'"{value}" must be at most 60 letters, digits, "-" or "_"')
    return value


def _known_format(value: int) -> int:
    if value != FORMAT:
        raise ValueError(f"this perfrepro reads format {FORMAT}, not {value}")
    return value


def listed(value: Any) -> Any:
    """One item may stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def choice(*valid: str) -> BeforeValidator:
    """One of some words, in any letter case."""

    def check(value: Any) -> str:
        word = str(value).strip().lower().replace("_", "-")
        if word not in valid:
            raise ValueError(f'"{value}" is not known; {nearest(word, valid)}')
        return word

    return BeforeValidator(check)


Text = Annotated[str, BeforeValidator(_as_written)]
Texts = Annotated[list[Text], BeforeValidator(listed)]
Name = Annotated[Text, AfterValidator(_plain_name)]
Format = Annotated[int, AfterValidator(_known_format)]


class Section(BaseModel):
    """A mapping with fixed keys, in any letter case. A key without a value counts as absent."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields: dict[str, Any] = {}
        for key, value in data.items():
            name = str(key).strip().lower().replace("-", "_")
            if name in fields:
                problem = f'"{key}" is given twice'
            elif name not in cls.model_fields and value is None and " " in name:
                problem = f'unknown key "{key}"; within {{...}}, put text with a comma in quotes'
            elif name not in cls.model_fields:
                problem = f'unknown key "{key}"; {nearest(name, cls.model_fields)}'
            else:
                fields[name] = value
                continue
            raise PydanticCustomError("key", "{problem}", {"problem": problem, "key": key})
        return {name: value for name, value in fields.items() if value is not None}


def check(model: type[M], document: Document) -> M:
    try:
        return model.model_validate(document.data)
    except ValidationError as failure:
        error = failure.errors()[0]
    place = tuple(part for part in error["loc"] if part != "[key]")
    key = next((part for part in reversed(place) if isinstance(part, str)), "the file")
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "key":
        raise document.error((*place, error["ctx"]["key"]), message)
    if error["type"] == "missing":
        raise document.error(place, f'"{key}" is missing')
    if error["type"] in ("model_type", "dict_type"):
        message = "should hold keys and values, such as `name: value`"
    elif error["type"] != "value_error":
        message = f"{message.removeprefix('Input ')}, not {str(error['input'])[:60]!r}"
    raise document.error(place, f"{key}: {message}")
