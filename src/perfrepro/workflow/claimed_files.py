"""Snakemake wipes a job's files before it starts, so the user's must be moved aside first."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from perfrepro.engine import layout
from perfrepro.files import write_whole
from perfrepro.owned import OwnedFolder, claim_folder, keep_aside


def _was_ordered(path: Path) -> bool:
    """Earlier versions kept an order beside each job's files, and listed none of them."""
    stem = "report" if path.parent == Path(layout.RESULTS) else path.stem.removesuffix(".record")
    return path.with_name(f"{stem}.order.json").exists()


def claim_results(paths: Iterable[str]) -> None:
    """These names under `results` are perfrepro's from now on."""
    claimed: set[str] = set()
    with contextlib.suppress(OSError, ValueError, TypeError):
        claimed = set(json.loads(Path(layout.CLAIMED).read_bytes()))
    for name in {*paths, layout.CLAIMED, layout.PLAN, layout.SPENT} - claimed:
        claim_folder(Path(name).parent)
        if os.path.lexists(name) and not _was_ordered(Path(name)):
            keep_aside(Path(name))
        claimed.add(name)
    write_whole(Path(layout.CLAIMED), json.dumps(sorted(claimed)))


def make_way(paths: Iterable[str]) -> None:
    """For files of the report, which users edit."""
    ours = OwnedFolder(Path(layout.REPORT))
    for path in map(Path, paths):
        claim_folder(path.parent)
        ours.make_way(str(path.relative_to(layout.REPORT)))


def stand(paths: Iterable[str], *starts: str) -> bool:
    """Whether these files of the report are as written, and those that begin so are all there."""
    ours = OwnedFolder(Path(layout.REPORT))
    others = (ours.root / name for name in ours.names if name.startswith(starts))
    names = (str(Path(path).relative_to(layout.REPORT)) for path in paths)
    return all(map(ours.is_ours, names)) and all(path.exists() for path in others)
