"""A case's matrix: the time of each compared variant in each environment."""

import math
from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import Any

import pandas as pd

from perfrepro.judge import intervals
from perfrepro.judge.readings import reading, serves, usable_rows
from perfrepro.model.case import Entry
from perfrepro.model.sample import Round, Sample
from perfrepro.report import phrases
from perfrepro.report.markdown import Markup, bold, table
from perfrepro.report.results import CaseResult
from perfrepro.report.samples import inert

COLUMNS = (
    *("case", "variant", "environment", "python", "cuda", "metric"),
    *("seconds", "low", "high", "processes"),
)
UNUSED = "no claim compares it here"


def _why_empty(entry: Entry, case: CaseResult) -> str:
    blocks = (block.judgements.get(f"matrix:{entry.cell.name}") for block in case.blocks)
    reason = next((judged.reason for judged in blocks if judged), None)
    return entry.empty or (reason or "not measured yet").removeprefix(f"{entry.cell.label}: ")


def _times(entry: Entry, samples: Sequence[Sample], smoke: bool) -> dict[str, Any]:
    usable = (s for s in samples if smoke or (serves(s, entry.metric) and not s.disturbance))
    readings = [read for sample in usable if (read := reading(sample, entry.metric))]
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
        return shown(row.seconds), f"{row.processes} process{'es' * (row.processes > 1)}"
    limits = (row.high, row.low) if row.rate else (row.low, row.high)
    return shown(row.seconds), " to ".join(map(shown, limits))


def pivoted(cells: pd.DataFrame, values: Sequence[Any]) -> pd.DataFrame:
    """Variants down and environments across, in the case's order."""
    wide = cells.assign(value=list(values)).pivot(index="variant", columns="column", values="value")
    return wide.reindex(index=cells.variant.unique(), columns=cells["column"].unique())


def _ratios(case: CaseResult, columns: Sequence[str]) -> Iterator[str]:
    """Of the main claim's two variants, from the rounds in which both ran."""
    claim = case.headline.claim
    rounds: dict[str, Round] = {}
    for sample in (sample for block in case.blocks for sample in block.samples):
        rounds.setdefault(sample.round, {})[sample.cell] = sample
    judged = {
        tuple(c.name for c in one.claim.sides): one.judged
        for one in case.claims
        if one.claim.id == claim.id
    }
    for column in columns:
        here = {e.cell.label: e.cell for e in case.case.matrix if e.column == column}
        sides = [here[cell.label] for cell in claim.sides if cell.label in here]
        rows = usable_rows(list(rounds.values()), sides, claim.metric) if len(sides) == 2 else []
        rows = rows[: intervals.last_look(len(rows))]
        verdict = judged.get(tuple(cell.name for cell in sides))
        if verdict and verdict.ratio:
            yield f"{phrases.with_interval(verdict)}, {verdict.verdict}"
        elif rows and not any(read.is_bound for row in rows for read in row.readings):
            found = intervals.ratio(*([row.readings[i].seconds for row in rows] for i in (0, 1)))
            numbers = map(phrases.number, (found.estimate, found.low, found.high))
            yield "{}× ({} to {})".format(*numbers)
        else:
            yield "not measured side by side"


def as_table(case: CaseResult, smoke: bool) -> Markup:
    cells = frame(case, smoke)
    texts = []
    for row in cells.itertuples():
        time, more = parts(row)
        apart = f", in {row.environment}" * (row.environment != row.column)
        texts.append(f"{time} ({more}){apart}" if time else f"empty: {more}")
    wide = pivoted(cells, texts).fillna(f"empty: {UNUSED}")
    metrics = dict(zip(cells.variant, cells.metric, strict=True))
    rows = [[name, metrics[str(name)], *row] for name, row in wide.iterrows()]
    claim, columns = case.headline.claim, list(wide.columns)
    labels = [cell.label for cell in claim.sides]
    if claim.fast and labels[0] != labels[1] and any("×" in r for r in _ratios(case, columns)):
        rows.append([bold(" / ".join(labels)), claim.metric, *_ratios(case, columns)])
    return table(("Variant", "Metric", *(phrases.environment(c, case) for c in columns)), rows)
