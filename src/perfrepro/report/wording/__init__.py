"""The sentence of each reason. A pack carries this, so it needs only the standard library."""

import dataclasses
import functools
import importlib
import pkgutil
import re
from collections.abc import Iterable
from typing import Any, overload

from perfrepro.model.reason import Reason, Verbatim

_LONGEST_CLAUSE = 200


@functools.singledispatch
def words(reason: Reason) -> str:
    """Each module of this package registers the reasons of its topic."""
    raise NotImplementedError(f"{type(reason).__name__} has no sentence")


@words.register
def _verbatim(reason: Verbatim) -> str:
    return reason.text


@functools.singledispatch
def clause_words(reason: Reason) -> str:
    """What can follow "as": no capital, full stop, remedy, or id of a cell or an environment.

    Only a reason whose `words` are not of that form registers here.
    """
    return words(reason)


@clause_words.register
def _verbatim_clause(reason: Verbatim) -> str:
    first = re.split(r"(?<=[.?!])\s+(?=[A-Z])", " ".join(reason.text.split()))[0].rstrip(".")
    first = re.sub(r"^(The|An?|Its?|Which|What|Variant)\b", lambda found: found[0].lower(), first)
    return first if len(first) <= _LONGEST_CLAUSE else f"{first[:_LONGEST_CLAUSE]}…"


@functools.cache
def _register_all() -> None:
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        importlib.import_module(module.name)


@overload
def sentence(reason: Reason) -> str: ...
@overload
def sentence(reason: None) -> None: ...
def sentence(reason: Reason | None) -> str | None:
    if reason is None:
        return None
    _register_all()
    return words(reason)


def clause(reason: Reason) -> str:
    """To stand within a sentence for the thread."""
    _register_all()
    return clause_words(reason)


def in_a_row(sentences: Iterable[str]) -> str:
    """A reason that stands alone has no full stop, and needs one before the next."""
    *first, last = [*sentences] or [""]
    return " ".join([*(one if one.endswith(".") else f"{one}." for one in first), last])


def as_json(value: Any) -> Any:
    """As commands print it, with each reason as its sentence."""
    if isinstance(value, Reason):
        return sentence(value)
    if dataclasses.is_dataclass(value):
        return {one.name: as_json(getattr(value, one.name)) for one in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    return list(map(as_json, value)) if isinstance(value, list | tuple) else value
