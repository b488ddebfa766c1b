"""Errors that are shown to the user as a message, without a traceback."""

import difflib
from collections.abc import Iterable

INTERRUPTED = "interrupted; the same command goes on from here"


class InputError(Exception):
    """Wrong usage or input. The message names the place and the cause."""


class BuildError(Exception):
    """An environment could not be locked or built."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest valid one, or else all of them."""
    names = {known.lower(): known for known in valid}
    close = difflib.get_close_matches(name.lower(), names, n=1)
    if close:
        return f'did you mean "{names[close[0]]}"?'
    return f"choose from {', '.join(names.values())}" if names else "there is none to choose from"
