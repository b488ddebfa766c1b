"""A case's matrix: the time of each compared variant in each environment."""

import math
from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

import pandas as pd

from perfrepro.judge import intervals
from perfrepro.judge.readings import reading, serves
from perfrepro.model.case import Entry
from perfrepro.model.reasons.cases import NotMeasuredYet
from perfrepro.model.reasons.measuring import SampleFailed
from perfrepro.model.sample import Sample
from perfrepro.report import phrases
from perfrepro.report.results import CaseResult
from perfrepro.report.samples import inert
from perfrepro.report.view import Table, strong, table
from perfrepro.report.wording import sentence

COLUMNS = (
    *("case", "variant", "environment", "python", "cuda", "metric"),
    *("seconds", "low", "high", "processes"),
)
UNUSED = "no claim compares it here"


def _why_empty(entry: Entry, case: CaseResult) -> str:
    name = f"matrix:{entry.cell.label}@{entry.cell.environment}"
    blocks = (block.judgements.get(name) for block in case.blocks)
    reason = entry.empty or next((judged.reason for judged in blocks if judged), None)
    if isinstance(reason, SampleFailed):  # its row names the cell
        reason = reason.error
    return sentence(reason or NotMeasuredYet())


def _times(entry: Entry, samples: Sequence[Sample], smoke: bool) -> dict[str, Any]:
    samples = [s for s in samples if not (entry.cell.script and s.sliced)]
    usable = (s for s in samples if smoke or (serves(s, entry.metric) and not s.disturbance))
    readings = [
        read for sample in usable if (read := reading(sample, entry.metric, entry.cell.span))
    ]
    look = intervals.last_look(len(readings))
    seconds = [read.seconds for read in readings[: look or None]]
    found: dict[str, Any] = {"processes": len(seconds)}
    if any(read.is_bound for read in readings[: len(seconds)]):
        return found | {"low": min(seconds)}  # it timed out
    if look:
        interval = intervals.time(seconds)
        return found | {"seconds": interval.estimate, "low": interval.low, "high": interval.high}
    return found | ({"seconds": geometric_mean(seconds)} if seconds else {})


def frame(case: CaseResult, smoke: bool) -> pd.DataFrame:
    """A row for each entry, with the columns of `matrix.csv` and what the report needs besides."""
    rows = []
    for entry in case.case.matrix:
        cell, result = entry.cell, case.cells.get(entry.cell.name)
        built = case.environments.get(cell.environment)
        times = _times(entry, result.samples if result else (), smoke)
        rows.append(
            {
                "case": case.case.name,
                "variant": cell.label,
                "environment": cell.environment,
                "python": ".".join(built.python.split(".")[:2]) if built else "",
                "cuda": (built and built.cuda) or "",
                "metric": entry.metric,
                "column": entry.column,
                "rate": cell.rate,
                "empty": "" if times["processes"] else _why_empty(entry, case),
                **times,
            }
        )
    return pd.DataFrame(rows, columns=[*COLUMNS, "column", "rate", "empty"])


def as_csv(cases: Sequence[CaseResult], smoke: bool) -> str:
    frames = [frame(case, smoke).drop_duplicates(["variant", "environment"]) for case in cases]
    return pd.concat(frames)[list(COLUMNS)].map(inert).to_csv(index=False, float_format="%.6g")


def parts(row: Any) -> tuple[str, str]:
    """A row's time, and its interval or what stands in that one's place."""

    def shown(value: float) -> str:
        if row.metric == "printed":
            return f"{1 / value if row.rate else value:.3g}"
        return phrases.duration(value)

    if row.empty:
        return "", row.empty
    if math.isnan(row.seconds):
        return f"at least {shown(row.low)}", "timed out"
    if math.isnan(row.low):
        return shown(
            row.seconds
        ), "1 process" if row.processes == 1 else f"{row.processes} processes"
    limits = (row.high, row.low) if row.rate else (row.low, row.high)
    return shown(row.seconds), " to ".join(map(shown, limits))


def pivoted(cells: pd.DataFrame, values: Sequence[Any]) -> pd.DataFrame:
    """Variants down and environments across, in the case's order."""
    wide = cells.assign(value=list(values)).pivot(index="variant", columns="column", values="value")
    return wide.reindex(index=cells.variant.unique(), columns=cells["column"].unique())


def _main_claim(case: CaseResult, column: str) -> str:
    """How it fares in this column."""
    main = case.headline.claim
    here = {
        (entry.cell.label, entry.cell.environment)
        for entry in case.case.matrix
        if entry.column == column
    }
    judgements = {name: one for block in case.blocks for name, one in block.judgements.items()}
    for claim in (claim for block in case.case.blocks for claim in block.claims):
        judged = judgements.get(claim.name)
        is_main = claim.id in (main.id, f"matrix:main:{main.id}")
        if (
            is_main
            and judged
            and judged.ratio
            and here >= {(c.label, c.environment) for c in claim.sides}
        ):
            verdict: str = judged.verdict
            if claim.aside and verdict == "inconclusive" and not judged.caveats:
                verdict = f"undecided in {judged.rounds} rounds"
            return ". ".join(
                [f"{phrases.with_interval(judged)}, {verdict}", *map(sentence, judged.caveats)]
            )
    return ""


def as_table(case: CaseResult, smoke: bool) -> Table | None:
    cells = frame(case, smoke)
    texts = []
    for row in cells.itertuples():
        time, more = parts(row)
        apart = f", in {row.environment}" if row.environment != row.column else ""
        texts.append(f"{time} ({more}){apart}" if time else f"empty: {more}")
    wide = pivoted(cells, texts).fillna(f"empty: {UNUSED}")
    metrics = dict(zip(cells.variant, cells.metric, strict=True))
    rows: list[list[object]] = [[name, metrics[str(name)], *row] for name, row in wide.iterrows()]
    claim, columns = case.headline.claim, list(wide.columns)
    if any(ratios := [_main_claim(case, column) for column in columns]):
        name = strong(" / ".join(cell.label for cell in claim.sides))
        rows.append([name, claim.metric, *(one or "empty: no common rounds" for one in ratios)])
    return table(("Variant", "Metric", *(phrases.environment(c, case) for c in columns)), rows)
