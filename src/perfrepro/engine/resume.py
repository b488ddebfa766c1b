"""Journals for commands that resume an unfinished run, and otherwise measure afresh."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perfrepro.files import write_whole

_MARK = "finished"


def unfinished(folder: Path) -> Path:
    """The folder for this run's journals. The output folder's lock keeps other runs away."""
    number = 1
    while (folder / str(number) / _MARK).exists():
        number += 1
    return folder / str(number)


def finish(journals: Path) -> None:
    write_whole(journals / _MARK, "")


@contextmanager
def resumable(folder: Path) -> Iterator[Path]:
    """The run is finished if the body ends without an error."""
    journals = unfinished(folder)
    yield journals
    finish(journals)


def latest(folder: Path) -> Path:
    """The last run's, whether it has finished or not."""
    numbers = (int(path.name) for path in folder.glob("*") if path.name.isdigit())
    return folder / str(max(numbers, default=1))
