"""Why is it slow? A diagnosis of the slow side, with the lines of the case that it names."""

from collections.abc import Iterator
from pathlib import Path

from perfrepro.engine import casefiles
from perfrepro.inputs import magics
from perfrepro.model.explanation import Cause, Explanation
from perfrepro.model.finding import Diagnosis
from perfrepro.model.reasons.steps import FailedUnderObservation
from perfrepro.model.secrets import concealed
from perfrepro.steps.diagnose import diagnosis_of
from perfrepro.steps.inquiry import Inquiry, NoAnswer
from perfrepro.steps.slowdown import Slowdown


def lines_named(diagnosis: Diagnosis, folder: Path, sources: dict[str, str]) -> dict[str, str]:
    """The observed code chose these places, so only the case's own Python files are opened."""
    own = {name for name in casefiles.contents(folder)[0] if name.endswith(".py")}
    places = [f"{one.file}:{one.line}" for one in diagnosis.findings if one.file]
    found = {}
    for place in filter(None, (*places, diagnosis.busiest)):
        file, _, number = place.rpartition(":")
        if file in sources:
            code = sources[file]
        elif file in own and (folder / file).is_file():
            code = (folder / file).read_text(errors="replace")
        else:
            continue
        lines = {str(n): line.strip() for n, line in enumerate(code.split("\n"), start=1)}
        if (line := lines.get(number)) and not magics.is_added(line):
            found[place] = concealed(line)
    return found


def why(inquiry: Inquiry, known: Explanation) -> Iterator[Cause]:
    slowdown = Slowdown(inquiry, known.real)
    cell = slowdown.claim.slow
    confirming = cell.watch is None  # a switch is judged by the time of the whole script
    diagnosis = diagnosis_of(
        inquiry.session, cell, slowdown.environments, inquiry.journals, confirming
    )
    if diagnosis.failure:
        raise NoAnswer(FailedUnderObservation(diagnosis.failure))
    sources = {name: code for block in inquiry.case.blocks for name, code in block.sources.items()}
    yield Cause(diagnosis=diagnosis, lines=lines_named(diagnosis, inquiry.folder, sources))
