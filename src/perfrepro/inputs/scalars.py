"""What an unquoted value of a YAML file is."""

import re
from typing import Any

_NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
WORDS = {"yes": True, "on": True, "no": False, "off": False, "none": None}


class WrittenNumber(float):
    """So that Python 3.10 is not taken for 3.1."""

    text: str


class WrittenInteger(int):
    """So that 007 stays that as text."""

    text: str


class Word(str):
    """Such as `no`, which is text in a title, and may be false as a parameter."""


def scalar(text: str) -> Any:
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if text.lower() in WORDS:
        return Word(text)
    if len(text) > 40 or not _NUMBER.fullmatch(text):
        return text
    plain = text.replace("_", "")
    is_whole = plain.lstrip("+-").isdigit()
    if is_whole and str(int(plain)) == plain:
        return int(plain)
    number = WrittenInteger(plain) if is_whole else WrittenNumber(plain)
    number.text = text
    return number
