"""What a sweep notes in an issue's folder, beside the triage's own files."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from perfrepro import stored
from perfrepro.engine import casefiles
from perfrepro.files import content_hash
from perfrepro.model.explanation import Explanation
from perfrepro.model.reason import Reason
from perfrepro.model.sweep import Listed, Sweep, Swept
from perfrepro.model.triage import Triage
from perfrepro.owned import OwnedFolder
from perfrepro.reading.text import FILE
from perfrepro.steps import explain
from perfrepro.steps.triage.folder import CASE

RESULTS = "results/sweep"
_LEDGER = "results/triage/sweep.json"


@dataclass(frozen=True)
class Ledger:
    # What its case was made from.
    version: str = ""
    settings: str = ""
    edits: str = ""

    triage: Triage | None = None  # without its answers
    failure: Reason | None = None  # why it has no case
    answers: str | None = None  # their folder, within the issue's
    packages: tuple[str, ...] = ()
    repositories: dict[str, str] = field(default_factory=dict)
    locks: tuple[str, ...] = ()  # of its main claim

    budget: float = 0.0  # seconds
    spent: float = 0.0
    tries: dict[str, int] = field(default_factory=dict)  # of each step, within that budget

    def with_budget(self, budget: float) -> "Ledger":
        return replace(self, budget=budget, spent=0.0, tries={})


def load(folder: Path) -> Ledger:
    return stored.load(Ledger, folder / _LEDGER) if (folder / _LEDGER).exists() else Ledger()


def save(folder: Path, ledger: Ledger) -> None:
    stored.save(folder / _LEDGER, ledger)


def answers_of(folder: Path, ledger: Ledger) -> Explanation:
    return explain.read_answers(folder / ledger.answers) if ledger.answers else Explanation()


def settings_of(sweep: Sweep) -> str:
    return stored.digest(sweep.conditions, sweep.model, sweep.as_of, sweep.repository)


def edits_in(folder: Path) -> str:
    """A digest of what the user has done to the reading and the case."""
    ours, case = OwnedFolder(folder), folder / CASE
    names = [f"{CASE}/{name}" for name in casefiles.contents(case)[0]] if case.is_dir() else []
    files = [name for name in (FILE, *names) if (folder / name).is_file()]
    return stored.digest({n: ours.is_ours(n) or content_hash(folder / n) for n in files})


def swept(issue: Listed, out: Path, sweep: Sweep) -> Swept:
    """An issue that GitHub did not give today keeps its last answers."""
    folder = out / issue.folder
    ledger = load(folder)
    begun = ledger.triage or Triage(issue.name, sweep.conditions.device, "")
    is_kept = issue.is_remote and ledger.triage
    failure = ledger.failure if is_kept else issue.failure or ledger.failure
    if failure:
        begun = Triage(begun.title, begun.device, "", url=begun.url)
        return Swept(issue, begun, ledger.version, failure)
    triage = replace(begun, explanation=answers_of(folder, ledger))
    return Swept(issue, triage, ledger.version, has_comment=(folder / "comment.md").exists())
