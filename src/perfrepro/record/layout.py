"""Where a run keeps its files, relative to its working directory."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class JobFiles:
    """An order says what a job is to do; its record says what came of it."""

    stem: str

    def of(self, **wildcards: str) -> "JobFiles":
        return JobFiles(self.stem.format(**wildcards))

    @property
    def order(self) -> str:
        return f"{self.stem}.order.json"

    @property
    def record(self) -> str:
        return f"{self.stem}.record.json"

    @property
    def log(self) -> str:
        return f"{self.stem}.log"


RESULTS = "results"
BUILD = JobFiles("results/environments/{environment}")
BLOCK = JobFiles("results/blocks/{block}")
JOURNAL = "results/journal/{block}.jsonl"
FOLDER_LOCK = "results/lock"
REPORT_ORDER = "results/report.order.json"
REPORT_LOG = "results/report.log"
CHECK_LOG = "results/check.log"
PASSED = "results/passed"
# For `snakemake --report`. Snakemake empties this folder, so it cannot be the one that users see.
PLOT_COPIES = "results/report.plots"

REPORT = "reports/latest"
REPORT_TEXT = f"{REPORT}/report.md"
VERDICTS = f"{REPORT}/verdicts.json"
SAMPLES = f"{REPORT}/samples.csv"
REPORT_OUTPUTS = (REPORT_TEXT, VERDICTS, SAMPLES)

_KINDS = ("environments", "blocks", "journal", "compare", "diagnose", "bisect")


def is_result(path: Path) -> bool:
    """Whether perfrepro made this entry of a `results` folder, which may hold the user's too."""
    if path.name in _KINDS:
        marks = ("*.order.json", "*/*.order.json", "*/*.jsonl", "*/*.record.json", "*/lock")
        return any(any(path.glob(mark)) for mark in marks)
    ours = (FOLDER_LOCK, REPORT_ORDER, REPORT_LOG, CHECK_LOG, PASSED, PLOT_COPIES)
    return f"{RESULTS}/{path.name}" in ours and (path.parent.parent / FOLDER_LOCK).exists()
