"""A case's matrix: the time of each compared variant in each environment."""

import math
from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

import pandas as pd

from perfrepro.judge import intervals
from perfrepro.judge.precision import GOOD_TO
from perfrepro.judge.readings import reading, serves
from perfrepro.model.case import Claim, Entry
from perfrepro.model.judgement import Judgement
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.cases import NotMeasuredYet
from perfrepro.model.reasons.measuring import SampleFailed, TimeIsUnsure
from perfrepro.model.sample import Sample
from perfrepro.report import phrases, view
from perfrepro.report.results import CaseResult
from perfrepro.report.samples import inert
from perfrepro.report.tables import RATIO
from perfrepro.report.view import Table, table
from perfrepro.report.wording import sentence

COLUMNS = (
    *("case", "variant", "environment", "python", "cuda", "metric"),
    *("seconds", "low", "high", "processes"),
)
UNUSED = "no claim compares it here"


def _reason(entry: Entry, case: CaseResult) -> Reason | None:
    name = f"matrix:{entry.cell.label}@{entry.cell.environment}"
    blocks = (block.judgements.get(name) for block in case.blocks)
    return entry.empty or next((judged.reason for judged in blocks if judged), None)


def _why_empty(entry: Entry, case: CaseResult) -> str:
    reason = _reason(entry, case)
    if isinstance(reason, SampleFailed):  # its row names the cell
        reason = reason.error
    return sentence(reason or NotMeasuredYet())


def _why_unsure(entry: Entry, case: CaseResult, times: dict[str, Any]) -> str:
    if not times.get("high", 0) > times.get("seconds", 0) * GOOD_TO:
        return ""
    return sentence(_reason(entry, case) or TimeIsUnsure(times["processes"]))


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
                "unsure": _why_unsure(entry, case, times),
                **times,
            }
        )
    return pd.DataFrame(rows, columns=[*COLUMNS, "column", "rate", "empty", "unsure"])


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


def _main_claim(case: CaseResult, column: str) -> tuple[Claim, Judgement] | None:
    """How it fares in this column."""
    main = case.headline.claim
    here = {
        (one.cell.label, one.cell.environment) for one in case.case.matrix if one.column == column
    }
    judgements = {name: one for block in case.blocks for name, one in block.judgements.items()}
    for claim in (claim for block in case.case.blocks for claim in block.claims):
        judged = judgements.get(claim.name)
        is_main = claim.id in (main.id, f"matrix:main:{main.id}")
        is_here = here >= {(cell.label, cell.environment) for cell in claim.sides}
        if is_main and is_here and judged and judged.ratio:
            return claim, judged
    return None


def main_claim(case: CaseResult) -> Table | None:
    """In each column, with the times of the rounds that its ratio comes from."""
    rows = []
    for column in dict.fromkeys(entry.column for entry in case.case.matrix):
        if found := _main_claim(case, column):
            claim, judged = found
            verdict: str = judged.verdict
            if claim.aside and verdict == "inconclusive" and not judged.caveats:
                verdict = f"undecided in {judged.rounds} rounds"
            verdict = ". ".join([verdict, *map(sentence, judged.caveats)])
            times = " against ".join(phrases.values(claim, judged))
            rows.append(
                (phrases.environment(column, case), times, phrases.with_interval(judged), verdict)
            )
    sides = " against ".join(cell.label for cell in case.headline.claim.sides)
    header = ("The main claim with", f"{sides}, in the same rounds", RATIO, "Verdict")
    return table(header, rows) if rows[1:] else None


def elsewhere(row: Any, case: CaseResult) -> str:
    """Where a variant keeps an environment of its own."""
    is_own = row.environment != row.column
    return f", with {phrases.environment(row.environment, case)}" if is_own else ""


def as_table(case: CaseResult, smoke: bool) -> Table | None:
    cells, texts = frame(case, smoke), []
    for row in cells.itertuples():
        time, more = parts(row)
        more += f"; {row.unsure!s}" if row.unsure else ""
        texts.append(f"{time} ({more}){elsewhere(row, case)}" if time else f"empty: {more}")
    wide = pivoted(cells, texts).fillna(f"empty: {UNUSED}")
    metrics = dict(zip(cells.variant, cells.metric, strict=True))
    rows = ([name, metrics[str(name)], *row] for name, row in wide.iterrows())
    return table(("Variant", "Metric", *(phrases.environment(c, case) for c in wide.columns)), rows)


def unsure(case: CaseResult, smoke: bool) -> view.Paragraph | None:
    count = int(frame(case, smoke).unsure.astype(bool).sum())
    times = "One of these times is" if count == 1 else f"{count} of these times are"
    said = f"{times} less sure than a factor of {GOOD_TO:g}; the table says why."
    return view.paragraph(said) if count else None
