"""Where a run keeps its files, relative to its working directory."""

from dataclasses import dataclass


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


BUILD = JobFiles("results/environments/{environment}")
BLOCK = JobFiles("results/blocks/{block}")
JOURNAL = "results/journal/{block}.jsonl"
FOLDER_LOCK = "results/lock"
REPORT_ORDER = "results/report.order.json"
REPORT_LOG = "results/report.log"
CHECK_LOG = "results/check.log"
PASSED = "results/passed"

REPORT = "reports/latest"
REPORT_TEXT = f"{REPORT}/report.md"
VERDICTS = f"{REPORT}/verdicts.json"
SAMPLES = f"{REPORT}/samples.csv"
PLOTS = f"{REPORT}/plots"
