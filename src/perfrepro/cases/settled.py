"""`claims.yaml`: the claims on stopwatches, as a case's first process fixed them."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from perfrepro.cases.schema import CaseFile, ClaimSection
from perfrepro.files import write_whole
from perfrepro.model.measured import Measured
from perfrepro.model.names import SIDES
from perfrepro.model.stopwatch import METRIC
from perfrepro.stored import FORMAT

FILE = "claims.yaml"
_HEAD = """\
# A first process has fixed these claims. They take the place of those with the same id in
# case.yaml. Edit them, or delete this file to have them fixed anew.
# `stopwatches` names the slow one first. There are:
"""


def is_open(claim: ClaimSection) -> bool:
    return bool(claim.sides) or (claim.metric == METRIC and not claim.stopwatches)


def with_settled(file: CaseFile, settled: Sequence[ClaimSection]) -> CaseFile:
    """A claim of `case.yaml` that names its stopwatches is the user's last word."""
    by_id = {claim.id: claim for claim in settled}
    claims = [by_id.get(claim.id, claim) if is_open(claim) else claim for claim in file.claims]
    known = {claim.id for claim in claims}
    return file.model_copy(update={"claims": claims + [c for c in settled if c.id not in known]})


def _sections(file: CaseFile, records: Sequence[Measured]) -> Iterator[dict[str, Any]]:
    """As the first environment that settled each has it."""
    for section in filter(is_open, file.claims):
        own = rf"{re.escape(section.id)}(-\d+)?"
        taken = {other.id for other in file.claims} - {section.id}
        groups = (
            [
                c
                for c in record.claims
                if re.fullmatch(own, c.id) and not (c.not_run or c.sizes or c.id in taken)
            ]
            for record in records
        )
        for claim in {one.id: one for one in next(filter(None, groups), [])}.values():
            names = [cell.stopwatch for cell in claim.sides if cell.stopwatch]
            found = {"id": claim.id, "says": claim.says, "metric": claim.metric}
            if section.sides and claim.choice:
                found |= zip(SIDES, claim.choice.variants, strict=True)
            more = {
                "stopwatches": names,
                "compiling": names and claim.of_compiling,
                "reported": claim.reported,
                "measured": claim.is_measured,
            }
            yield (
                section.model_dump(exclude_unset=True, exclude={"sides"})
                | found
                | {k: v for k, v in more.items() if v}
            )


def write_settled(folder: Path, file: CaseFile, records: Sequence[Measured]) -> bool:
    """Never over a file that is there, which the user may have edited."""
    claims = list(_sections(file, records))
    if not claims or (folder / FILE).exists():
        return False
    every = (name for one in records for names in one.stopwatches.values() for name in names)
    listed = "".join(f"#   {name!r}\n" for name in dict.fromkeys(every))
    data = {"format": FORMAT, "claims": claims}
    text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=10_000)
    write_whole(folder / FILE, _HEAD + listed + text)
    return True
