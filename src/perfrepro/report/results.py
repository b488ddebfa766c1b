"""A case joined with what was measured for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

from perfrepro.judge.readings import reading, serves, total
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Case, Cell, Claim, Entry
from perfrepro.model.environment import Environment
from perfrepro.model.explanation import Explanation
from perfrepro.model.finding import Diagnosis
from perfrepro.model.judgement import Judgement, without_figures
from perfrepro.model.measured import Measured
from perfrepro.model.names import SIDES
from perfrepro.model.profile import Account
from perfrepro.model.reasons.cases import NotMeasuredYet
from perfrepro.model.sample import Sample, packages_in
from perfrepro.model.says import unfilled
from perfrepro.model.timing import Timing
from perfrepro.report.pairs import with_one_ratio_each


@dataclass(frozen=True)
class CellResult:
    cell: Cell
    samples: tuple[Sample, ...]

    @property
    def whole(self) -> list[Sample]:
        finished = [sample for sample in self.samples if sample.status == "ok"]
        if self.cell.script:  # its other clocks see the pauses
            finished = [sample for sample in finished if not sample.sliced] or finished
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
    explanation: Explanation | None = None  # of its main claim, if that was asked for

    @property
    def headline(self) -> ClaimResult:
        """The first claim that could run here."""
        return next((one for one in self.claims if not one.claim.not_run), self.claims[0])

    @property
    def is_loose(self) -> bool:
        """Whether it is of scripts that belong to no case folder."""
        return bool(self.case.blocks) and not any(block.folder for block in self.case.blocks)

    @property
    def explained(self) -> Explanation | None:
        """Only a confirmed slowdown has answers."""
        found = self.explanation
        return with_one_ratio_each(found) if found and found.real.is_real else None

    @property
    def account(self) -> Account | None:
        """Of its headline."""
        own = (block.account for block in self.blocks)
        return next(filter(None, own), self.explained.hot.account if self.explained else None)

    @cached_property
    def loaded(self) -> set[str]:
        return packages_in(sample for block in self.blocks for sample in block.samples)

    @property
    def diagnoses(self) -> dict[str, Diagnosis]:
        return {name: one for block in self.blocks for name, one in block.diagnoses.items()}

    @property
    def timings(self) -> tuple[Timing, ...]:
        """Of the block of its headline."""
        own = (one for one in self.blocks if self.headline.claim.name in one.judgements)
        return next((one.timings for one in own), ())

    @property
    def interleaved(self) -> bool:
        return any(sample.sliced for block in self.blocks for sample in block.samples)

    @property
    def side_by_side(self) -> bool:
        return any(sample.beside for block in self.blocks for sample in block.samples)

    def gap_of(self, result: ClaimResult) -> ClaimResult | None:
        return next((one for one in self.claims if one.claim.name == result.claim.gap), None)

    @property
    def measured(self) -> list[CellResult]:
        return [cell for cell in self.cells.values() if cell.whole]


def _settled(case: Case, records: Sequence[Measured]) -> Case:
    """With the claims on stopwatches as they were fixed, and the cells that these read."""
    found: dict[str, list[Claim]] = {}  # by the name of the claim that was planned
    planned, last = {claim.name for block in case.blocks for claim in block.claims}, ""
    for claim in (one for record in records for one in record.claims):
        last = claim.planned if claim.planned in planned else last
        found.setdefault(last, []).append(claim)

    def fixed(claims: Sequence[Claim]) -> tuple[Claim, ...]:
        worded = (replace(c, says=unfilled(c.says)) if c.said else c for c in claims)
        return tuple(one for claim in worded for one in found.get(claim.name, [claim]))

    blocks = tuple(replace(block, claims=fixed(block.claims)) for block in case.blocks)
    every = [claim for block in blocks for claim in block.claims if not claim.not_run]
    read = {(c.slow.label, c.slow.environment): c.slow for c in every if c.kind == "cell"}
    entries = [
        replace(one, cell=read.get((one.cell.label, one.cell.environment), one.cell))
        for one in case.matrix
    ]
    opened = (claim for claim in case.claims if claim.said and not claim.gap)
    for claim in (one for each in opened for one in found.get(each.name, ()) if not one.not_run):
        entries += [Entry(cell.environment, cell, claim.metric) for cell in claim.sides]
    matrix = {(entry.column, entry.cell.label): entry for entry in entries}
    shown = tuple(one for one in fixed(case.claims) if one.kind != "cell" or one in case.claims)
    return replace(case, claims=shown, blocks=blocks, matrix=tuple(matrix.values()))


def join(
    case: Case, blocks: Sequence[Measured], explanation: Explanation | None = None
) -> CaseResult:
    planned = (cell for block in case.blocks for cell in block.cells.values())
    firsts = {finding(cell).name: finding(cell) for cell in planned}
    case = _settled(case, blocks)
    judgements = {name: one for block in blocks for name, one in block.judgements.items()}
    used = {name: rounds for block in blocks for name, rounds in block.used.items()}
    samples: dict[str, list[Sample]] = {}
    for sample in (sample for block in blocks for sample in block.samples):
        samples.setdefault(sample.cell, []).append(sample)
    cells = {name: cell for block in case.blocks for name, cell in block.cells.items()}
    cells |= {name: cell for name, cell in firsts.items() if name in samples}
    return CaseResult(
        case=case,
        claims=tuple(
            ClaimResult(
                claim,
                judgements.get(claim.name)
                or without_figures(claim, "not-run", claim.not_run or NotMeasuredYet()),
                used.get(claim.name, ()),
            )
            for claim in case.claims
        ),
        cells={
            name: CellResult(cell, tuple(samples.get(name, ()))) for name, cell in cells.items()
        },
        environments={name: one for block in blocks for name, one in block.environments.items()},
        blocks=tuple(blocks),
        explanation=explanation,
    )


def phases(claim: Claim, measured: Measured) -> dict[str, dict[str, float]]:
    """Median seconds of each side."""
    medians = {}
    for side, cell in zip(SIDES, claim.sides, strict=True):
        samples = [s for s in measured.samples if s.cell == cell.name and s.status == "ok"]
        if samples := [sample for sample in samples if not sample.sliced]:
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
