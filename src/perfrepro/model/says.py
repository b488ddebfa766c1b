"""The sentence of a claim whose sides a first process chooses. It is text, since users edit it."""

import re

from perfrepro.model.case import Choice

OPEN = "{slow} is slower than {fast}"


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
