"""YAML with the line of every value."""

import difflib
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, RoundTripConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import ScalarNode

from perfrepro.errors import InputError
from perfrepro.inputs.scalars import scalar
from perfrepro.inputs.text import read_text

Place = tuple[str | int, ...]

_MOST_VALUES = 50_000  # aliases can make a small file huge
_MOST_DEPTH = 20
_FIRST_SETTING = re.compile(r"""\s*["']?[\w-]+["']?\s*:(\s|$)|[{\[%-]""")
_MISTYPED = re.compile(r"""["']?[\w-]+["']?\s*(?::(?!//)\S|[=\uff1a])""")
_TORN_OFF = re.compile(r"^\d+$|\)$")  # the end of 10,000 or of (3, 4)
# In "title: Issue #123 is slow", YAML would see a comment.
_REFERENCE = re.compile(
    r"(?i)\b(?:title|says|about|reported|hardware): +\w[^{}\[\]\n]*|\bnotes:.*(?:\n +.*|\n-.*)*"
)
_HASH = "\ue023"
_FORM = "write it as `name: value`, with a space after the colon"


@dataclass
class Document:
    source: str
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def error(self, place: Place, message: str) -> InputError:
        lowered = _lower(place)
        while lowered and lowered not in self.lines:
            lowered = lowered[:-1]
        line = f":{self.lines[lowered]}" if lowered in self.lines else ""
        return InputError(f"{self.source}{line}: {message}")


def _lower(place: Place) -> Place:
    return tuple(part.lower() if isinstance(part, str) else part for part in place)


class _Unquoted(str):
    pass


class _AsWritten(RoundTripConstructor):
    def construct_object(self, node: Any, deep: bool = False) -> Any:
        if isinstance(node, ScalarNode):
            text = str(node.value).replace(_HASH, "#")
            return text if node.style else _Unquoted(text)
        return super().construct_object(node, deep)


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.values = 0

    def convert(self, value: Any, place: Place) -> Any:
        self.values += 1
        if self.values > _MOST_VALUES or len(place) > _MOST_DEPTH:
            raise self.document.error(
                place, f"more than {_MOST_VALUES:,} values or {_MOST_DEPTH} levels of nesting"
            )
        if isinstance(value, list):
            return [self._item(value, index, (*place, index)) for index in range(len(value))]
        if isinstance(value, dict):
            if not all(isinstance(key, str) for key in value):
                raise self.document.error(place, "a key must be plain text")
            return {str(key): self._item(value, key, (*place, str(key))) for key in value}
        return scalar(str(value)) if isinstance(value, _Unquoted) else value

    def _item(self, holder: Any, key: str | int, place: Place) -> Any:
        if position := (holder.lc.data or {}).get(key):  # a merged key has none
            self.document.lines[_lower(place)] = position[0] + 1
        value = self.convert(holder[key], place)
        if value is None and isinstance(key, _Unquoted) and _MISTYPED.match(key):
            raise self.document.error(place, f'"{key}" cannot be read; {_FORM}')
        if (
            value is None
            and holder.fa.flow_style()
            and isinstance(key, _Unquoted)
            and _TORN_OFF.search(key)
        ):
            advice = "put a value that holds a comma in quotes, or a list in [...]"
            raise self.document.error(place, f'"{key}" stands alone after a comma; {advice}')
        return value


def _is_setting(line: str, keys: Collection[str]) -> bool:
    """Whether a line above the first key is a mistyped setting, and no title."""
    name, colon, _ = line.partition(":")
    words = re.findall(r"[^\W_]+", name.lower())
    # Without a colon, the last word would be the value.
    names = ["_".join(words)] if colon or len(words) == 1 else ["_".join(words[:-1]), *words[:1]]
    near = difflib.get_close_matches(names[0], keys, cutoff=0.85)
    listing = len(names) > 1 and names[1] in keys and "," in line
    return bool(_MISTYPED.match(line) or near or listing)


def _tidy(text: str, path: str, keys: Collection[str]) -> str:
    """Undo what editors and web pages do to YAML, keeping the line numbers."""
    text = re.sub(r"(?m)^[ \t\xa0]+", lambda m: m[0].expandtabs(4), text).replace("\xa0", " ")
    text = _REFERENCE.sub(lambda m: re.sub(r"(?<=[A-Za-z] )#(?=\d)", _HASH, m[0]), text)
    lines = ["" if line.startswith("```") else line.rstrip() for line in text.split("\n")]
    first = next((index for index, line in enumerate(lines) if _FIRST_SETTING.match(line)), None)
    for number, line in enumerate(map(str.strip, lines[:first]), start=1):
        if line and not line.startswith("#") and _is_setting(line[:200], keys):
            raise InputError(
                f'{path}:{number}: "{line[:60]}" cannot be read; {_FORM}, or begin a title with #'
            )
    return "\n".join([""] * (first or 0) + lines[first:])


def read_yaml(path: Path, keys: Collection[str]) -> Document:
    return parse_yaml(read_text(path, limit_mb=1), str(path), keys)


def parse_yaml(text: str, path: str, keys: Collection[str]) -> Document:
    """What stands above the first key is a title, unless it resembles one of `keys`."""
    document, loader = Document(path), YAML()
    loader.Constructor = _AsWritten
    text = _tidy(text, path, keys)
    try:
        with warnings.catch_warnings(action="ignore"):
            root = loader.load(text)
    except MarkedYAMLError as error:
        mark, begun = error.problem_mark or error.context_mark, error.context_mark
        place = f"{path}:{mark.line + 1 if mark else 1}"
        if isinstance(error, DuplicateKeyError) and (key := re.search('".*?"', error.problem)):
            raise InputError(f"{place}: {key[0]} is given twice") from None
        context = f" ({error.context} that starts on line {begun.line + 1})" if begun else ""
        raise InputError(f"{place}: not valid YAML: {error.problem}{context}") from None
    except (YAMLError, RecursionError, TypeError, AssertionError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).partition(chr(10))[0]}") from None
    document.lines[()] = root.lc.line + 1 if hasattr(root, "lc") else 1
    document.data = _Reader(document).convert(root, ()) or {}
    return document
