"""Where a run keeps its files, relative to its working directory."""

from pathlib import Path

RESULTS = "results"
# A record says what came of a job.
BUILD = "results/environments/{environment}.record.json"
BUILD_LOG = "results/environments/{environment}.log"
BLOCK = "results/blocks/{case}/{block}.record.json"
BLOCK_LOG = "results/blocks/{case}/{block}.log"
MAIN = "results/blocks/{case}.main.record.json"
MAIN_LOG = "results/blocks/{case}.main.log"
SPENT = "results/run.spent"  # the seconds that each job of this run has measured for, a line each
CASE_LOG = "results/blocks/{case}.log"
JOURNAL = "results/journal/{block}.jsonl"
ANSWER = "results/explain/{case}/{step}.record.json"
ANSWER_LOG = "results/explain/{case}/{step}.log"
ORDERS = "results/explain/.orders"  # from cluster nodes to the submit host
REPORT_LOCK = "results/report.lock"
PLAN = "results/run.plan.json"  # for cluster nodes
CLAIMED = "results/run.files.json"  # the names under `results` that are perfrepro's
REPORT_LOG = "results/report.log"
CHECK_LOG = "results/check.log"
PASSED = "results/passed"
# For `snakemake --report`. Snakemake empties this folder, so it cannot be the one that users see.
PLOT_COPIES = "results/report.plots"

REPORT = "reports/latest"
REPORT_TEXT = f"{REPORT}/report.md"
VERDICTS = f"{REPORT}/verdicts.json"
SAMPLES = f"{REPORT}/samples.csv"
MATRIX = f"{REPORT}/matrix.csv"
COMMENT = f"{REPORT}/{{case}}/comment.md"

_KINDS = ("environments", "blocks", "journal", "compare", "diagnose", "bisect", "explain")
_OLD_LOCK = "results/lock"  # left by release 3aa1e40
_FILES = (_OLD_LOCK, REPORT_LOCK, PLAN, CLAIMED, SPENT, REPORT_LOG, CHECK_LOG, PASSED, PLOT_COPIES)


def record_of(block: str) -> str:
    """A block's name is CASE/BLOCK."""
    case, _, name = block.partition("/")
    return BLOCK.format(case=case, block=name)


def is_result(path: Path) -> bool:
    """Whether perfrepro made this entry of a `results` folder, which may hold the user's too."""
    was_used = any((path.parent.parent / mark).exists() for mark in (CLAIMED, _OLD_LOCK))
    if path.name in _KINDS:
        marks = ("*.record.json", "*/*.record.json", "*/*.jsonl", "*/*/*.jsonl", "*/*/finished")
        return any(any(path.glob(mark)) for mark in marks) or (was_used and path.name in _KINDS[:2])
    return was_used and (f"{RESULTS}/{path.name}" in _FILES or path.name.endswith(".order.json"))
