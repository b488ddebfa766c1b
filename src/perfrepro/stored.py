"""Dataclasses as JSON with a format number.

This uses the standard library alone, because measuring must work on hosts where nothing can be
installed. A field added later needs a default, so that older files still open.
"""

import dataclasses
import enum
import functools
import hashlib
import json
import types
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from perfrepro.errors import InputError
from perfrepro.files import write_whole

FORMAT = 1
T = TypeVar("T")


_TAG = "class"


class Tagged:
    """A dataclass that stands where any of its kin may, and so is stored with its class's name."""

    @classmethod
    def kinds(cls) -> dict[str, type["Tagged"]]:
        found: list[type[Tagged]] = [cls]
        for kind in found:
            found.extend(kind.__subclasses__())
        return {kind.__name__: kind for kind in found}

    @classmethod
    def of_text(cls, text: str) -> "Tagged":
        """What a record holds that was written before its field had a type."""
        raise TypeError(f"{cls.__name__} is no text")


@functools.cache
def _kind_named(base: Any, name: str) -> Any:
    if (kind := base.kinds().get(name)) is None:
        raise TypeError(f"{name} is unknown; upgrade perfrepro if a newer one wrote it")
    return kind


def _fields(value: Any) -> dict[str, Any]:
    tag = {_TAG: type(value).__name__} if isinstance(value, Tagged) else {}
    return tag | {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def encode(value: Any, indent: int | None = None) -> str:
    return json.dumps(stamped(_fields(value)), default=_fields, indent=indent)


def digest(*values: Any) -> str:
    text = json.dumps(values, default=_fields, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


_hints = functools.cache(typing.get_type_hints)


def restore(kind: Any, data: Any) -> Any:
    """Parsed JSON as a value of the annotated type."""
    if data is None or isinstance(data, Tagged):
        return data
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return restore(arguments[0], data)
    if origin is tuple:
        if arguments[0] in (float, int, str):
            return tuple(data)
        return tuple(restore(arguments[0], item) for item in data)
    if origin is dict:
        return {key: restore(arguments[1], item) for key, item in data.items()}
    if isinstance(kind, type) and issubclass(kind, Tagged):
        if isinstance(data, str):
            return kind.of_text(data)
        kind = _kind_named(typing.cast(Any, kind), data.get(_TAG))
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        return kind(data)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        hints = _hints(kind)
        return kind(**{key: restore(hints[key], data[key]) for key in hints if key in data})
    return data


def decode(kind: type[T], data: Any, place: str) -> T:
    found = data.get("format") if isinstance(data, dict) else None
    if found != FORMAT:
        raise InputError(
            f"{place}: has format {found}, and this perfrepro reads format {FORMAT}; "
            "upgrade perfrepro if a newer one wrote it"
        )
    try:
        return typing.cast(T, restore(kind, data))
    except (TypeError, AttributeError) as error:
        raise InputError(f"{place}: is not a whole {kind.__name__.lower()}: {error}") from None


def load(kind: type[T], path: Path) -> T:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: is not valid JSON: {error}") from None
    return decode(kind, data, str(path))


def save(path: Path, value: Any, indent: int | None = None) -> None:
    write_whole(path, encode(value, indent) + "\n")


def stamped(data: dict[str, Any]) -> dict[str, Any]:
    """With the format number first, as every stored or printed object has it."""
    return {"format": FORMAT, **data}


def with_text(value: T, change: Callable[[str], str]) -> T:
    """A copy in which every string is changed, however deep it lies. Keys stay."""
    found: Any = value
    if type(found) is str:
        found = change(found)
    elif dataclasses.is_dataclass(found) and not isinstance(found, type):
        names = (field.name for field in dataclasses.fields(found))
        found = dataclasses.replace(
            found, **{n: with_text(getattr(found, n), change) for n in names}
        )
    elif isinstance(found, dict):
        found = {key: with_text(item, change) for key, item in found.items()}
    elif isinstance(found, tuple | list):
        found = type(found)(with_text(item, change) for item in found)
    return typing.cast(T, found)
