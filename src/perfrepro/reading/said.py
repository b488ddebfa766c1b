"""What the reporter says and has measured, from which the claims on stopwatches are fixed."""

import re
from collections.abc import Iterator, Sequence

from perfrepro.environments.pastes import WELL_KNOWN, normal_name
from perfrepro.inputs import magics
from perfrepro.judge.stopwatches.lines import Timing, timings_in
from perfrepro.judge.stopwatches.speed_words import PACE
from perfrepro.model.stopwatch import Figure
from perfrepro.reading.lines import CODE, Line, split_comment
from perfrepro.reading.snippets import Snippet

_MOST_FIGURES, _MOST_SENTENCES, _MOST_LINES = 300, 12, 2000
_TIMER = re.compile(r"%%?time|\btimeit\b|\bprint\b")
_LABEL_AFTER = re.compile(
    r"(?<![\w.])(\d[\d.]* ?(?:[mµμun]?s|seconds?)) (?:for|with|using|in) (.{1,60}?)(?=,| and "
    r"| vs|\.?$)"
)
_OF_THE_MACHINE = re.compile(
    r"version|python|cuda|cudnn|ubuntu|\bos\b|driver|mhz|bogomips|gcc|clang|cmake|libc", re.I
)


def sentences(prose: str) -> list[str]:
    split = re.split(
        r"(?<=[.!?])(?<!vs\.)(?<!e\.g\.)(?<!i\.e\.)\s+|\n", re.sub(r"\bhttps?://\S*", " ", prose)
    )
    return [" ".join(text.split()) for text in split if text.strip()]


def telling(prose: str, title: str) -> list[str]:
    """The sentences that call something slow or fast."""
    found, is_wish = [], False
    for text in sentences(prose):
        if re.match(r"#+ |\*\*.{3,50}\*\*:?$|(?:expected|actual)\b[\w ]{0,12}:", text, re.I):
            is_wish = "expected" in text.lower()
        if PACE.search(text[:400]) and title not in text:
            plain = is_wish and not re.search(
                r"expect|should|but\b|\bI\b|currently|\bnow\b", text, re.I
            )
            found.append("Expected: " * plain + text[:400])
    return list(dict.fromkeys(found))[:_MOST_SENTENCES]


def _is_version(one: Timing) -> bool:
    words = {normal_name(word) for word in re.findall(r"[\w-]+", one.label)[-1:]}
    names_one = words & WELL_KNOWN or _OF_THE_MACHINE.search(one.label)
    return bool(not one.is_plainly_time and one.rounding > 1e-3 and one.number >= 1 and names_one)


def _figures(text: str, code: str = "", in_prose: bool = False) -> list[Figure]:
    def counts(one: Timing) -> bool:
        is_output = not in_prose or (len(text.split()) <= 8 and one.rounding < 1e-3)
        return (one.is_plainly_time or is_output) and not _is_version(one)

    after = _LABEL_AFTER.findall(text.replace("`", "")) if in_prose else []
    if len(after) > 1:  # "9 ms for one and 2 ms for the other"
        return [one for time, label in after for one in _figures(f"{label}: {time}", code)]
    found = filter(counts, timings_in(text.replace("*", "").replace("`", "")))
    return [Figure(one.value, one.label, bool(one.scale), code[:400]) for one in found]


def _rows(lines: Sequence[str]) -> Iterator[str]:
    """A table's cell becomes a line with its row's and its column's name."""
    header: list[str] = []
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if len(cells) > 1 and re.fullmatch(r"[\s|:-]+", below[:500]) and "-" in below:
            header = cells
        elif header and len(cells) == len(header):
            yield from (
                f"{cells[0]} {name}: {cell}"
                for name, cell in zip(header[1:], cells[1:], strict=True)
            )
        else:
            header = []
            yield line


def _timed_code(lines: Sequence[Line], index: int) -> str:
    """What the magic on that line times."""
    rest = "\n".join(line.text for line in lines[index : index + 40] if line.kind != "output")
    timed = next((one for one in magics.pieces(rest) if isinstance(one, magics.Timed)), None)
    kept = (split_comment(line)[0] for line in (timed.code if timed else "").split("\n"))
    return "; ".join(filter(None, map(str.strip, kept)))


def _among_code(lines: Sequence[Line]) -> Iterator[Figure]:
    waiting: list[str] = []  # magics whose figure has not come yet
    above = ""
    for index, line in enumerate(lines):
        code, comment = split_comment(line.text.strip().rpartition("\n")[2])
        if line.kind in CODE:
            above = code.strip()
            if line.kind == "magic" and "%time" in code:
                waiting.append(_timed_code(lines, index))
        elif line.kind == "comment" and not (waiting or _TIMER.search(above)):
            above = next((one.text.strip() for one in lines[index:][:4] if one.kind in CODE), "")
        text = line.text if line.kind == "output" else comment
        is_plain = line.kind == "output" or bool(_TIMER.search(above))
        if found := _figures(text, waiting[0] if waiting else above, in_prose=not is_plain):
            is_late = len(waiting) > 1 and line.kind in CODE
            most = 1 if waiting else None  # a magic has one figure, and the rest are remarks
            yield from (_figures(text, waiting.pop()) if is_late else found)[:most]
            del waiting[: 0 if is_late else 1]


def figures_in(snippets: Sequence[Snippet]) -> list[Figure]:
    found: list[Figure] = []
    for one in snippets:
        if len(found) > _MOST_FIGURES:
            break
        if one.code:
            found += _among_code(one.lines[:_MOST_LINES])
            continue
        lines = list(_rows(one.text.split("\n", _MOST_LINES)[:_MOST_LINES]))
        texts = (
            [text for line in lines for text in sentences(line[:2000])] if one.is_prose else lines
        )
        for above, text in zip(["", *texts], texts, strict=False):
            is_heading = not one.is_prose and "per loop" in text and not timings_in(above)
            found += _figures(text, above.strip() * is_heading, one.is_prose)
    return found[:_MOST_FIGURES]
