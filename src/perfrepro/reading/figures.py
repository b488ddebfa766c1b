"""The reporter's times that stand under a label or at a piece of code."""

import re
from collections.abc import Iterator, Sequence

from perfrepro.environments.pastes import WELL_KNOWN, normal_name
from perfrepro.inputs import magics
from perfrepro.judge.stopwatches.lines import Timing, says_nothing, timings_in
from perfrepro.model.stopwatch import Figure
from perfrepro.reading.lines import CODE, Line, split_comment
from perfrepro.reading.snippets import Snippet

_MOST_FIGURES, _MOST_LINES, _LONGEST_LABEL = 60, 2000, 8  # the last in words
_VERSION = re.compile(r"v?\d+\.\d+\.\w[\w.+]*")
_OF_A_MAGIC = re.compile(r"per loop|Wall time")


def times_in(text: str) -> list[Timing]:
    """None from a line with decimal commas. A bare number after a package is its version."""
    text = text.replace("*", "").replace("`", "").rstrip(": ")
    found = (
        [] if re.search(r"(?<![\d.,])(?:0,\d+|\d+,\d\d?) ?[mµμun]?s", text) else timings_in(text)
    )

    def is_version(one: Timing) -> bool:
        word = normal_name("".join(one.label.split()[-1:]))
        return (
            one.rounding > 1e-3 and one.number >= 1 and word in (*WELL_KNOWN, "python", "version")
        )

    return [one for one in found if one.is_plainly_time or not is_version(one)]


def _labelled(text: str) -> Iterator[Figure]:
    for one in times_in(text):
        if not says_nothing(one.label) and len(one.label.split()) <= _LONGEST_LABEL:
            yield Figure(one.value, one.label, bool(one.scale))


def rows(lines: Sequence[str]) -> Iterator[str]:
    """A table's cell becomes a line with its row's name and versions, and its column's name."""
    header: list[str] = []
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if len(cells) > 1 and re.fullmatch(r"[\s|:-]+", below[:500]) and "-" in below:
            header = cells
        elif header and len(cells) == len(header):
            named = list(zip(header, cells, strict=True))
            versions = [pair for pair in named if _VERSION.fullmatch(pair[1])]
            first = [] if named[0] in versions else cells[:1]
            label = " ".join([*first, *map(" ".join, versions)])
            rest = [f"{label} {n}: {cell}" for n, cell in named[1:] if (n, cell) not in versions]
            yield from rest or [label]
        else:
            header = header if re.fullmatch(r"[\s|:-]+", line[:500]) else []
            yield line


def _timed_code(lines: Sequence[Line], index: int) -> str:
    """What the magic on that line times."""
    rest = "\n".join(line.text for line in lines[index : index + 40] if line.kind != "output")
    timed = next((one for one in magics.pieces(rest) if isinstance(one, magics.Timed)), None)
    kept = (split_comment(line)[0] for line in (timed.code if timed else "").split("\n"))
    return "; ".join(filter(None, map(str.strip, kept)))


def _at(code: str, time: Timing) -> Figure:
    return Figure(time.value, "", bool(time.scale), code[:400])


def _events(one: Snippet) -> Iterator[str | Timing | Figure]:
    """A magic's code, a time that a magic printed, or a figure that is complete."""
    plain = (Line(text, "output") for text in rows(one.text.split("\n", _MOST_LINES)[:_MOST_LINES]))
    lines = one.lines[:_MOST_LINES] if one.code else tuple(plain)
    for index, line in enumerate(lines):
        code, comment = split_comment(line.text.strip().rpartition("\n")[2])
        text = line.text if line.kind == "output" else comment
        times, is_magic = times_in(text), line.kind == "magic" and "%time" in code
        if line.kind in CODE and len(times) == 1 and times[0].scale:
            yield _at(_timed_code(lines, index) if is_magic else code.strip(), times[0])
        elif is_magic:
            yield _timed_code(lines, index)
        elif times and _OF_A_MAGIC.search(text):
            yield times[0]
        elif line.kind not in CODE and (not one.is_prose or re.search(r"[:=][ *`]*\d", text)):
            yield from _labelled(text)


def figures_in(snippets: Sequence[Snippet]) -> list[Figure]:
    """Magics get the times that follow them only if there is one for each, throughout."""
    found: list[Figure] = []
    runs: list[tuple[list[str], list[Timing]]] = []
    codes: list[str] = []
    times: list[Timing] = []
    for event in (*(event for one in snippets[:_MOST_LINES] for event in _events(one)), ""):
        if isinstance(event, Figure):
            found.append(event)
        elif isinstance(event, Timing):
            times.append(event)
        elif times:
            runs.append((codes, times))
            codes, times = [event], []
        else:
            codes.append(event)
    if all(len(codes) == len(times) for codes, times in runs):
        found += (figure for run in runs for figure in map(_at, *run))
    return found if len(found) <= _MOST_FIGURES else []
