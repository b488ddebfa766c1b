"""Results go to standard output, progress to standard error."""

import functools
import json
import sys
from typing import TYPE_CHECKING, Any

from perfrepro.model.reason import Reason
from perfrepro.report.printable import printable as printable
from perfrepro.report.wording import as_json, sentence
from perfrepro.stored import stamped

if TYPE_CHECKING:
    from perfrepro.cli.progress import Display


@functools.cache
def _display() -> "Display":
    from perfrepro.cli.progress import Display

    return Display()


def say(line: str | Reason) -> None:
    text = line if isinstance(line, str) else sentence(line)
    if sys.stderr.isatty():
        _display().say(printable(text))
    else:
        print(printable(text), file=sys.stderr, flush=True)


def end_progress() -> None:
    """Before anything else is written to the terminal."""
    if _display.cache_info().currsize:
        _display().close()


def print_json(value: dict[str, Any]) -> None:
    end_progress()
    print(json.dumps(stamped(as_json(value)), indent=1, allow_nan=False))


def print_columns(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
