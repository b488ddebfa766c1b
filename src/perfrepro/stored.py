"""Dataclasses as JSON with a format number.

This uses the standard library alone, because measuring must work on hosts where nothing can be
installed. A field added later needs a default, so that older files still open.
"""

import dataclasses
import functools
import hashlib
import json
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

from perfrepro.errors import InputError
from perfrepro.files import write_whole

FORMAT = 1
T = TypeVar("T")


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def encode(value: Any, indent: int | None = None) -> str:
    return json.dumps(stamped(_fields(value)), default=_fields, indent=indent)


def digest(*values: Any) -> str:
    text = json.dumps(values, default=_fields, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


_hints = functools.cache(typing.get_type_hints)


def restore(kind: Any, data: Any) -> Any:
    """Parsed JSON as a value of the annotated type."""
    if data is None:
        return None
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return restore(arguments[0], data)
    if origin is tuple:
        if arguments[0] in (float, int, str):
            return tuple(data)
        return tuple(restore(arguments[0], item) for item in data)
    if origin is dict:
        return {key: restore(arguments[1], item) for key, item in data.items()}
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
