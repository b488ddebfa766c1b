"""Text files as editors and shells save them."""

import json
import logging
from pathlib import Path

from bs4.dammit import UnicodeDammit

from perfrepro.errors import InputError

logging.getLogger("bs4.dammit").disabled = True  # it warns of an empty file


def read_text(path: Path, limit_mb: int) -> str:
    """The file's text with plain newlines, whatever its encoding."""
    limit = limit_mb * 1_000_000
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(raw) > limit:
        raise InputError(f"{path}: is larger than the limit of {limit_mb} MB")
    return decoded(raw, str(path))


def decoded(raw: bytes, path: str) -> str:
    text = UnicodeDammit(raw, [json.detect_encoding(raw), "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path}: is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
