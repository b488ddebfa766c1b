"""Which of two scripts the text calls slow."""

import math
import re
from collections.abc import Sequence
from statistics import median

from perfrepro.inputs import magics, scripts
from perfrepro.judge.stopwatches import speed_words
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.reading.issue import Issue
from perfrepro.reading.programs import Program, caption
from perfrepro.reading.said import telling

LEAST_LEAN = 0.25


def _words(code: str, more: str, ordinal: str = "") -> dict[str, float]:
    plain = magics.without_timing(code)
    own = speed_words.words_in(f"{more} {ordinal} {' '.join(scripts.needed_packages(plain))}")
    found = {
        word
        for start in range(0, min(len(plain), 40_000), 4000)
        for word in speed_words.words_in(plain[start:], code=True)
    }
    return dict.fromkeys(found, 0.7) | dict.fromkeys(own, 1.2)


def by_words(
    issue: Issue, codes: Sequence[str], captions: Sequence[str], prose: float = 1
) -> float:
    """Above zero if the title and the sentences take the first for the slow one."""
    ours, theirs = (
        _words(*side) for side in zip(codes, captions, ("first", "second"), strict=True)
    )
    said = [
        one
        for text in telling(issue.prose, issue.title)
        for one in speed_words.contrasts(text, 0.5)
    ]
    in_title = speed_words.lean(
        speed_words.contrasts(issue.title, 1.0, is_title=True), ours, theirs
    )
    return in_title + prose * speed_words.lean(said, ours, theirs) / math.sqrt(max(len(said), 1))


def _pace(program: Program) -> int:
    comment = " ".join(re.findall(r"\A(?:#.*\n)+", program.snippets[-1].code))
    return (
        speed_words.pace_of(comment)
        or speed_words.pace_of(caption(program.lead))
        or speed_words.pace_of(program.lead)
    )


def reported_times(one: Program, other: Program) -> tuple[float, float] | None:
    sides = [[f.value for f in side.figures if f.value] for side in (one, other)]
    units = {figure.has_unit for side in (one, other) for figure in side.figures}
    if not all(sides) or len(units) > 1 or len(sides[0]) != len(sides[1]):
        return None
    return median(sides[0]), median(sides[1])


def lean(issue: Issue, one: Program, other: Program) -> float:
    times = reported_times(one, other)
    apart = math.log(times[0] / times[1]) if times else 0
    words = by_words(issue, (one.code, other.code), (caption(one.lead), caption(other.lead)))
    return words + _pace(one) - _pace(other) + (math.copysign(3, apart) if abs(apart) > 0.05 else 0)


def names(pair: Sequence[Program], every: Sequence[Program]) -> list[str]:
    """By their headings or frameworks where these differ, and else by their numbers."""
    numbers = [f"script {every.index(one) + 1}" for one in pair]
    headings = [caption(one.lead) for one in pair]
    if (
        all(
            0 < len(text.split()) <= 3 and text[0].isupper() and not speed_words.pace_of(text)
            for text in headings
        )
        and len(set(headings)) > 1
    ):
        return [f"{number} ({text})" for number, text in zip(numbers, headings, strict=True)]
    needs = [scripts.needed_packages(magics.without_timing(one.code)) for one in pair]
    own = [[name for name in needs[n] if name not in needs[1 - n]] or needs[n] for n in (0, 1)]
    main = [min(found, key=lambda name: name not in FRAMEWORKS, default="") for found in own]
    return (
        [f"{number} ({name})" for number, name in zip(numbers, main, strict=True)]
        if all(main) and main[0] != main[1]
        else numbers
    )
