"""All samples as a tidy table, a row each."""

import re
from collections.abc import Sequence

import pandas as pd

from perfrepro.judge.readings import first_steady, reading
from perfrepro.report.results import CaseResult
from perfrepro.report.wording import sentence
from perfrepro.stored import FORMAT

_COLUMNS = (
    *("format", "case", "variant", "environment", "size", "round", "started", "status", "cold"),
    *("used", "disturbance", "import_s", "setup_s", "first_call_s", "steady_s", "total_s"),
    *("calls", "warmup_calls", "wall_s", "cpu_s", "peak_memory", "peak_device_memory"),
    *("compiles", "recompiles", "graph_breaks", "cuda_graphs", "compile_seconds"),
    *("model", "driver", "sm_clock_mhz", "memory_clock_mhz", "temperature_c", "throttling"),
    *("slices", "crowded", "position", "seed", "beside", "busy"),
)


def inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]|[\t\r]", value) else value
    )


def as_csv(cases: Sequence[CaseResult]) -> str:
    rows = []
    for case in cases:
        used = {(c.name, r) for one in case.claims for c in one.claim.sides for r in one.rounds}
        for result in case.cells.values():
            for sample in result.samples:
                readings = {m: reading(sample, m) for m in ("first-call", "steady", "total")}
                row = {
                    **vars(result.cell),
                    **vars(sample),
                    **sample.counters,
                    **(vars(sample.gpu) if sample.gpu else {}),
                    **{f"{m.replace('-', '_')}_s": r and r.seconds for m, r in readings.items()},
                    "format": FORMAT,
                    "case": case.case.name,
                    "used": (sample.cell, sample.round) in used,
                    "disturbance": sentence(sample.disturbance),
                    "import_s": sample.imports,
                    "setup_s": sample.setup,
                    "calls": len(sample.calls),
                    "warmup_calls": first_steady(sample) if readings["steady"] else None,
                    "slices": len(sample.resumed) or sample.slices,
                    "wall_s": sample.wall,
                    "cpu_s": sample.cpu,
                    "peak_device_memory": sample.peak_device_memory or 0,
                    "throttling": sample.gpu and "; ".join(sample.gpu.throttling),
                }
                rows.append([inert(row.get(column)) for column in _COLUMNS])
    return pd.DataFrame(rows, columns=list(_COLUMNS)).to_csv(index=False, float_format="%.6g")
