"""Results go to standard output, progress to standard error."""

import json
import sys
from typing import Any

from perfrepro.stored import stamped


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def print_json(value: dict[str, Any]) -> None:
    print(json.dumps(stamped(value), indent=1, allow_nan=False))


def print_columns(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def printable(text: str) -> str:
    """A stranger's text must not drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
