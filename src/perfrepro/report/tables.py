"""The report's tables."""

import re
import shlex
from collections.abc import Mapping, Sequence
from statistics import median

from perfrepro.model import frameworks
from perfrepro.model.case import Claim
from perfrepro.model.finding import Diagnosis
from perfrepro.report import functions, phrases, timings
from perfrepro.report.results import CaseResult, CellResult, ClaimResult
from perfrepro.report.view import Code, Table, Text, code, strong, table, text
from perfrepro.report.wording import clause, sentence
from perfrepro.report.wording.numbers import size
from perfrepro.report.wording.stopwatches import purpose

_MOST_STOPWATCHES = 30
RATIO = "Ratio (99% interval)"
_COUNTERS = {
    "compiles": "Compiles",
    "recompiles": "Recompiles",
    "graph_breaks": "Graph breaks",
    "cuda_graphs": "CUDA graphs",
}


def _verdict(result: ClaimResult, case: CaseResult) -> Text:
    judged = result.judged
    remarks = [phrases.without_gap(result, case)]
    if judged.outputs == "differ" and judged.kind not in ("fix", "cause"):
        remarks.append("the two sides' outputs differ")
    remark = "; ".join(filter(None, [*phrases.remarks(judged), *remarks])).replace(".; ", ". ")
    return text(strong(judged.verdict), remark and f": {remark}")


def verdicts(case: CaseResult) -> Table | None:
    """A claim is stated once. One that cannot run here has one row, at the end."""
    rows, skipped, stated = [], {}, set()
    for result in case.claims:
        claim, judged = result.claim, result.judged
        is_new = claim.not_run or claim.id not in stated
        stated.add(claim.id)
        row = [
            text(code(claim.id), f" {claim.says}" if is_new else None),
            _verdict(result, case),
            phrases.with_interval(judged),
            phrases.reported(claim.reported) if is_new else "",
            "" if claim.not_run else phrases.where(result, case),
        ]
        if claim.not_run:
            skipped[claim.id] = row
        else:
            rows.append(row)
    header = ("Claim", "Verdict", RATIO, "The reporter saw", "Environment")
    return table(header, [*rows, *skipped.values()])


def _lacks_gap(result: ClaimResult, case: CaseResult) -> bool:
    gap = case.gap_of(result)
    return bool(gap and gap.judged.verdict != "reproduced")


def figures_of(claims: Sequence[Claim | None]) -> str:
    """A column's name."""
    return "Figures" if any(one and one.slow.gauge for one in claims) else "Times"


def evidence(case: CaseResult) -> Table | None:
    def row(result: ClaimResult) -> list[object]:
        claim, judged = result.claim, result.judged
        compared = " / ".join(cell.label for cell in claim.sides)
        return [
            claim.name,
            "change" if _lacks_gap(result, case) else claim.kind,
            compared,
            claim.metric,
            " / ".join(phrases.values(claim, judged)),
            f"{claim.threshold:g}",
            judged.rounds or "",
            phrases.share(judged),
            phrases.outputs(judged),
            phrases.stopwatch(result, case),
        ]

    header = (
        "Claim",
        "Kind",
        "Compared",
        "Metric",
        f"{figures_of([one.claim for one in case.claims])}",
        "Threshold",
        "Rounds",
    )
    return table(
        (*header, "Share of the gap", "Outputs", "Remark"),
        (row(result) for result in case.claims if not result.claim.not_run),
    )


def findings(diagnoses: Mapping[str, Diagnosis]) -> Table | None:
    rows: list[list[object]] = []
    for name, diagnosis in diagnoses.items():
        for one in diagnosis.findings:
            certainty = "confirmed" if one.confirmed else "suspected"
            where = f"{one.file}:{one.line}" if one.file else ""
            rows.append(
                [
                    name,
                    f"{one.cause} ({certainty})",
                    f"{one.share:.0%}",
                    where,
                    sentence(one.evidence),
                    sentence(one.remedy),
                ]
            )
        blind = (
            [clause(diagnosis.failure)]
            if diagnosis.failure
            else map(sentence, diagnosis.not_observed)
        )
        if not (diagnosis.findings or diagnosis.failure):
            rows.append([name, "no finding", *[""] * 4])
        rows += [[name, "not observed", "", "", words, ""] for words in blind]
    return table(("Cell", "Cause", "Share", "Where", "Evidence", "Remedy"), rows)


def operators(case: CaseResult) -> Table | None:
    found = [one for block in case.blocks for one in block.operators]
    rows = [
        (functions.operator_label(one), *map(phrases.duration, (one.slow, one.fast)))
        for one in found
    ]
    return table(("Operator", "Slow side", "Fast side"), rows)


def stopwatches(case: CaseResult) -> Table | None:
    every = {cell: own for block in case.blocks for cell, own in block.stopwatches.items()}
    calls = {cell: own for block in case.blocks for cell, own in block.calls.items()}
    rows = [
        (cell, name, phrases.duration(seconds), timings.calls(calls.get(cell, {}).get(name)))
        for cell, own in every.items()
        for name, seconds in list(own.items())[:_MOST_STOPWATCHES]
    ]
    return table(("Process", "Stopwatch", "Time", "After its first call"), rows)


def _time(result: CellResult) -> str:
    if not result.whole:
        return result.failure.status if result.failure else "not run"
    if steady := result.seconds("steady"):
        return phrases.duration(steady)
    what = "whole script" if result.cell.script else "only call"
    return f"{phrases.duration(result.seconds('first-call'))} ({what})"


def variants(case: CaseResult) -> list[str]:
    cells = (result.cell for result in case.cells.values())
    about = {
        cell.label: purpose(cell.watch) if cell.watch else case.case.variants.get(cell.variant)
        for cell in cells
        if cell.size is None
    }
    return [f"{name}: {words}" for name, words in about.items() if words]


def cells(case: CaseResult) -> Table | None:
    def row(result: CellResult) -> list[object]:
        if not result.whole:
            return [result.cell.name, _time(result), *[""] * (len(_COUNTERS) + 4)]
        sample = result.typical
        peaks = [
            size(peak) if (peak := median(getattr(s, key) or 0 for s in result.whole)) else ""
            for key in ("peak_memory", "peak_device_memory")
        ]
        return [
            result.typical_name,
            _time(result),
            *(f"{sample.counters[key]:g}" if sample.counters.get(key) else "" for key in _COUNTERS),
            phrases.duration(sample.counters.get("compile_seconds") or None),
            phrases.call_numbers(sample.one_time_calls),
            *peaks,
        ]

    header = ("Cell", "Time", *_COUNTERS.values(), "Compile time", "In calls", "Memory")
    return table((*header, "GPU memory"), map(row, case.cells.values()))


def versions(case: CaseResult) -> Table | None:
    asked = {name.lower(): version for name, version in case.case.source.versions.items()}
    every = [one.packages for one in case.environments.values()]
    named = " ".join(word for one in case.environments.values() for word in one.asked[1:])
    varied = sorted(
        {
            name
            for own in every
            for name in own
            if re.search(rf"(?<![\w-]){re.escape(name)}[=<>~]", named)
        }
    )
    plain = ["numpy"] if all(own.keys().isdisjoint(frameworks.PACKAGES) for own in every) else []
    names = list(dict.fromkeys(("python", "cuda", *frameworks.PACKAGES, *plain, *varied, *asked)))
    rows = [["the reporter had", *(asked.get(name) for name in names), None]] if asked else []
    for name, environment in sorted(case.environments.items()):
        built = {**environment.packages, "python": environment.python, "cuda": environment.cuda}
        remark = "could not be had" if environment.failure else environment.stand_in
        rows.append([name, *(built.get(package) for package in names), remark])
    return table(("Environment", *names, "Remark"), rows)


def settings(case: CaseResult) -> list[str]:
    """What the frameworks and the GPU reported, with the cells that it holds for if not all."""
    seen: dict[str, dict[str, list[str]]] = {}
    for result in case.measured:
        found = dict(result.typical.settings)
        if reasons := {r for s in result.samples if s.gpu for r in s.gpu.throttling}:
            found["GPU throttling"] = phrases.listing(sorted(reasons))
        for name, value in found.items():
            seen.setdefault(name, {}).setdefault(value, []).append(result.cell.name)
    return [
        f"{name}: {value}" + (f" in {phrases.listing(cells)}" if len(values) > 1 else "")
        for name, values in sorted(seen.items())
        for value, cells in values.items()
    ]


def entering(case: CaseResult) -> Code | None:
    """A command for each environment that perfrepro can build."""
    asked = sorted({one.asked for one in case.environments.values() if one.asked})
    lines = [shlex.join(("perfrepro", "env", "shell", *words)) for words in asked]
    return Code("\n".join(lines)) if lines else None
