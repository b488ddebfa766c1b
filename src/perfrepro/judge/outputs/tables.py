"""Printed tables, as pandas and Markdown lay them out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from perfrepro.judge.streams import Line

_GAP = re.compile(r"\s*[|\u2502\t]\s*|\s{2,}")
_NUMBER = re.compile(r"[-+]?(?:\.?\d|nan|inf)", re.I)


def _cells(text: str) -> list[str]:
    return [cell for cell in _GAP.split(text.strip()) if cell]


def labelled(lines: Iterable[Line]) -> Iterator[Line]:
    """Each row of a table with its column's name before each number."""
    header: list[str] = []
    for line in lines:
        cells = _cells(line.text)
        if not any(map(_NUMBER.match, cells)):
            if re.search(r"[^\W_]", line.text):  # a rule under the header does not end it
                header = cells if len(cells) > 1 and not re.search(r"[:=\[]", line.text) else []
            yield line
            continue
        if len(cells) < len(header):  # a minus sign may leave one space between columns
            cells = line.text.split()
        if header and len(cells) - len(header) in (0, 1) and "..." not in cells:
            pairs = zip(["row", *header][-len(cells) :], cells, strict=True)
            text = ", ".join(f"{name}: {cell}" for name, cell in pairs if _NUMBER.match(cell))
            yield replace(line, text=text)
            names = [cell for cell in cells if not _NUMBER.match(cell)]
            yield from [replace(line, text=f"table: {' '.join(names)}")] * bool(names)
        else:
            header = []
            yield line
