"""A case joined with what was measured for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from perfrepro.judge.readings import reading, serves, total
from perfrepro.model.case import Case, Cell, Claim
from perfrepro.model.comparison import SIDES, Comparison
from perfrepro.model.environment import Environment
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement, without_figures
from perfrepro.model.measured import Measured
from perfrepro.model.sample import Sample


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    samples: tuple[Sample, ...]

    @property
    def whole(self) -> list[Sample]:
        finished = [sample for sample in self.samples if sample.status == "ok"]
        return [sample for sample in finished if not sample.disturbance] or finished

    @property
    def cold(self) -> list[Sample]:
        """Failing those, the samples whose start is still their own time."""
        alone = [sample for sample in self.whole if not sample.crowded] or self.whole
        return [sample for sample in alone if sample.cold] or alone

    @property
    def typical(self) -> Sample:
        """The cold sample with the middle total time."""
        ranked = sorted(self.cold, key=total)
        return ranked[len(ranked) // 2]

    @property
    def typical_name(self) -> str:
        return self.cell.name + ("" if self.typical.cold else " (warm cache)")

    def seconds(self, metric: str) -> float | None:
        readings = [reading(sample, metric) for sample in self.whole if serves(sample, metric)]
        times = [read.seconds for read in readings if read]
        return median(times) if times else None

    @property
    def failure(self) -> Sample | None:
        """The last sample, if it did not end well."""
        return self.samples[-1] if self.samples and self.samples[-1].status != "ok" else None


@dataclass(frozen=True)
class ClaimResult:
    claim: Claim
    judged: Judgement
    rounds: tuple[str, ...]


@dataclass(frozen=True)
class CaseResult:
    case: Case
    claims: tuple[ClaimResult, ...]
    cells: dict[str, CellResult]
    environments: dict[str, Environment]
    blocks: tuple[Measured, ...]

    @property
    def headline(self) -> ClaimResult:
        """The first claim that could run here."""
        return next((one for one in self.claims if not one.claim.not_run), self.claims[0])

    @property
    def diagnoses(self) -> dict[str, Diagnosis]:
        return {name: one for block in self.blocks for name, one in block.diagnoses.items()}

    @property
    def interleaved(self) -> bool:
        return any(sample.resumed for block in self.blocks for sample in block.samples)

    def gap_of(self, result: ClaimResult) -> ClaimResult | None:
        return next((one for one in self.claims if one.claim.name == result.claim.gap), None)

    @property
    def measured(self) -> list[CellResult]:
        return [cell for cell in self.cells.values() if cell.whole]


def join(case: Case, blocks: Sequence[Measured]) -> CaseResult:
    judgements = {name: one for block in blocks for name, one in block.judgements.items()}
    used = {name: rounds for block in blocks for name, rounds in block.used.items()}
    samples: dict[str, list[Sample]] = {}
    for sample in (sample for block in blocks for sample in block.samples):
        samples.setdefault(sample.cell, []).append(sample)
    cells = {name: cell for block in case.blocks for name, cell in block.cells.items()}
    return CaseResult(
        case=case,
        claims=tuple(
            ClaimResult(
                claim,
                judgements.get(claim.name)
                or without_figures(claim, "not-run", claim.not_run or "not measured yet"),
                used.get(claim.name, ()),
            )
            for claim in case.claims
        ),
        cells={
            name: CellResult(cell, tuple(samples.get(name, ()))) for name, cell in cells.items()
        },
        environments={name: one for block in blocks for name, one in block.environments.items()},
        blocks=tuple(blocks),
    )


def phases(found: Comparison) -> dict[str, dict[str, float]]:
    """Median seconds of each side."""
    medians = {}
    for side, cell in zip(SIDES, found.claim.sides, strict=True):
        samples = [s for s in found.measured.samples if s.cell == cell.name and s.status == "ok"]
        if samples:
            totals = [total(sample) for sample in samples]
            # The frameworks' own clocks include what they import while they compile.
            compiling = min(
                median(s.counters.get("compile_seconds", 0) for s in samples), median(totals)
            )
            medians[side] = {
                "import": median(sample.imports for sample in samples),
                "compile": compiling,
                "rest": median(totals) - compiling,
            }
    return medians
