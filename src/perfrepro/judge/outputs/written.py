"""Whether two scripts write the same files. Other bytes may be rounding, so only a doubt."""

import os

from perfrepro.model.sample import Sample


def _written(sample: Sample) -> dict[str, str]:
    """With their checksums. One that is only added to holds what earlier runs left, too."""
    return {f.path: f.checksum for f in sample.files if f.checksum and not f.appended}


def varying_files(sample: Sample, again: Sample) -> set[str]:
    """The endings of files that get a new name in each run, and the paths of those that change."""
    first, second = _written(sample), _written(again)
    return {
        path if path in second else os.path.splitext(path)[1]
        for path, checksum in first.items()
        if second.get(path) != checksum
    }


def _unlike(ours: dict[str, str], theirs: dict[str, str], they_write: bool) -> list[str]:
    counterparts = {os.path.splitext(path)[1] for path in theirs.keys() - ours.keys()}
    return [
        path
        for path, checksum in ours.items()
        if theirs.get(path) != checksum
        and (
            path in theirs
            or not they_write
            or (os.path.splitext(path)[1] in counterparts and checksum not in theirs.values())
        )
    ]


def unlike_file(ours: Sample, theirs: Sample, varying: set[str]) -> str | None:
    """One of the first side's that the second writes otherwise, by any name, or leaves out."""
    found = _unlike(_written(ours), _written(theirs), any(f.written for f in theirs.files))
    lasting = [path for path in found if varying.isdisjoint((path, os.path.splitext(path)[1]))]
    return os.path.basename(min(lasting)) if lasting else None
