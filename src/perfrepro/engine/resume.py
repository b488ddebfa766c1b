"""Journals for commands that resume an unfinished run, and otherwise measure afresh."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perfrepro.files import locked, write_whole


@contextmanager
def resumable(folder: Path) -> Iterator[Path]:
    """The folder for this run's journals. It is finished if the body ends without an error."""
    with locked(folder / "lock", waiting="waiting for the same command to finish elsewhere"):
        number = 1
        while (folder / str(number) / "finished").exists():
            number += 1
        yield folder / str(number)
        write_whole(folder / str(number) / "finished", "")
