"""Writes a run's report folder."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from perfrepro.model.case import Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.measured import Measured
from perfrepro.owned import OwnedFolder
from perfrepro.report import phrases, plots, samples, tables
from perfrepro.report.markdown import render
from perfrepro.report.results import CaseResult, join
from perfrepro.stored import stamped

ERROR_RATES = Path(__file__).with_name("error-rates.json")  # written by the benchmarks


def _joined(cases: Sequence[Case], blocks: Sequence[Measured]) -> list[CaseResult]:
    by_case: dict[str, list[Measured]] = {}
    for block in blocks:
        by_case.setdefault(next(iter(block.judgements.values())).case, []).append(block)
    return [join(case, by_case.get(case.name, [])) for case in cases]


def _machines(blocks: Sequence[Measured]) -> list[str]:
    return sorted({phrases.machine(block.machine) for block in blocks})


def _comment(case: CaseResult, conditions: Conditions) -> str:
    shared = {"conditions": conditions, "tables": tables, "phrases": phrases}
    return render("comment.md.j2", result=case, machines=_machines(case.blocks), **shared)


def write_report(
    folder: Path,
    cases: Sequence[Case],
    blocks: Sequence[Measured],
    conditions: Conditions,
    command: str,
) -> None:
    results = _joined(cases, blocks)
    ours = OwnedFolder(folder)
    for result in results:
        ours.write(f"{result.case.slug}/comment.md", _comment(result, conditions))
    taken = [sample for block in blocks for sample in block.samples]
    wall = sum(sample.wall for sample in taken)
    text = render(
        "report.md.j2",
        results=results,
        plots={result.case.name: plots.draw(result, ours) for result in results},
        conditions=conditions,
        command=command,
        scaled=any(block.folder for case in cases for block in case.blocks),
        machines=_machines(blocks),
        variables=sorted({f"{n}={v}" for block in blocks for n, v in block.variables.items()}),
        samples=len(taken),
        disturbed=sum(bool(sample.disturbance) for sample in taken),
        interleaved=[r.case.name for r in results if r.interleaved],
        rates=json.loads(ERROR_RATES.read_text()),
        lasted=f"{phrases.number(wall / 60)} minutes" if wall > 120 else f"{wall:.1f} s",
        date=max((sample.started[:10] for sample in taken), default=None),
        version=version("perfrepro"),
        tables=tables,
        phrases=phrases,
    )
    ours.write("report.md", text)
    ours.write("samples.csv", samples.as_csv(results))
    claims = [stamped(asdict(one.judged)) for result in results for one in result.claims]
    verdicts = stamped({"device": conditions.device, "scale": conditions.scale, "claims": claims})
    ours.write("verdicts.json", json.dumps(verdicts, indent=1, allow_nan=False) + "\n")
    ours.remove_stale(spare="traces")
