"""What came of comparing two scripts."""

from dataclasses import dataclass
from pathlib import Path

from perfrepro.model.case import Claim
from perfrepro.model.judgement import Judgement
from perfrepro.model.measured import Measured

SIDES = ("slow", "fast")


@dataclass(frozen=True)
class Comparison:
    claim: Claim
    names: dict[str, str]  # of each side, for people
    measured: Measured
    report_folder: Path

    @property
    def judged(self) -> Judgement:
        return self.measured.judgements[self.claim.name]
