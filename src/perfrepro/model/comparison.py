"""What came of comparing scripts, statements or stopwatches."""

from dataclasses import dataclass
from pathlib import Path

from perfrepro.model.case import Case, Claim
from perfrepro.model.judgement import Judgement
from perfrepro.model.measured import Measured


@dataclass(frozen=True)
class Comparison:
    claims: tuple[Claim, ...]  # the main one first
    names: dict[str, str]  # of each variant, for people
    measured: Measured
    report_folder: Path
    case: Case  # as the report shows it
    device: str

    def judged(self, claim: Claim) -> Judgement:
        return self.measured.judgements[claim.name]
