"""Whether two scripts write the same files. Other bytes may be rounding, so only a doubt."""

import os
import re
from collections.abc import Sequence

from perfrepro.model.sample import Sample

_LOG = re.compile(r"(?<![a-z])(log|cache|tmp|timing|time|progress|debug)s?(?![a-z])[^/]*$", re.I)


def _written(samples: Sequence[Sample]) -> dict[str, str]:
    """The files that every run writes alike, with their checksums. A log is no result."""
    runs = ({(f.path, f.checksum) for f in sample.files if f.checksum} for sample in samples)
    return {path: checksum for path, checksum in set.intersection(*runs) if not _LOG.search(path)}


def unlike_file(ours: Sequence[Sample], theirs: Sequence[Sample]) -> str | None:
    """One of the first side's that the second writes otherwise, by any name, or leaves out."""
    a, b = _written(ours), _written(theirs)
    writes = any(file.written for sample in theirs for file in sample.files)
    counterparts = {os.path.splitext(path)[1] for path in b.keys() - a.keys()}
    unlike = [
        path
        for path, checksum in a.items()
        if b.get(path) != checksum
        and (
            path in b
            or not writes
            or (os.path.splitext(path)[1] in counterparts and checksum not in b.values())
        )
    ]
    return os.path.basename(min(unlike)) if unlike else None
