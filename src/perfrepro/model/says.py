"""The sentence of a claim that nobody wrote. It is text, since users edit it."""

import re

from perfrepro.model.case import Choice
from perfrepro.model.gauges import DRIFT, IMPORT, LEAK, MEMORY

OPEN = "{slow} is slower than {fast}"
_COMPARATIVES = {
    IMPORT: ("slower to import", "faster to import"),
    MEMORY: ("larger in peak memory", "smaller in peak memory"),
    LEAK: ("larger in memory growth", "smaller in memory growth"),
    DRIFT: ("larger in drift", "smaller in drift"),
}
_OF_TIME = ("slower", "faster")


def unfilled(says: str, subject: str = "what the script times") -> str:
    """Where no names can be put for {slow} and {fast}."""
    text = re.sub(r"\{(?:slow|fast)\} in ", "", says)
    if "{slow}" in text and "{fast}" in text:
        subject = "one side"
    text = text.replace("{slow}", subject).replace("{fast}", "another")
    return text if text == says else begun(text)


def filled(says: str, slow: str, fast: str) -> str:
    names = {"{slow}": slow, "{fast}": fast}
    return re.sub(r"\{slow\}|\{fast\}", lambda mark: names[mark[0]], says)


def begun(text: str) -> str:
    return text[:1].upper() + text[1:]


def of_pair(says: str, choice: Choice) -> str:
    slow, fast = choice.names
    if choice.subject:
        return says.replace(OPEN, f"{begun(choice.subject)} is slower with {slow} than with {fast}")
    return begun(filled(says, slow, fast))


def of_growth(says: str, choice: Choice) -> str:
    growth = f"The time of {choice.subject} grows faster than in proportion to {choice.names[0]}"
    return says.replace(OPEN, growth)


def more(metric: str) -> str:
    return _COMPARATIVES.get(metric, _OF_TIME)[0]


def less(metric: str) -> str:
    return _COMPARATIVES.get(metric, _OF_TIME)[1]


def of_sides(metric: str, slow: str, fast: str) -> str:
    return f"{slow} is {more(metric)} than {fast}"


def of_one_side(metric: str, name: str) -> str:
    return f"{name} keeps growing in memory" if metric == LEAK else f"{name} slows down as it runs"
