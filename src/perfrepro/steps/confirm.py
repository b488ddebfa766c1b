"""Is it real? The verdict on a case's main claim, and the package whose releases matter."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from perfrepro.model.case import Cell, Claim
from perfrepro.model.explanation import Confirmation, Explanation
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.judgement import without_figures
from perfrepro.model.measured import Measured
from perfrepro.model.sample import packages_in
from perfrepro.reading.subjects import subjects
from perfrepro.steps.inquiry import Inquiry, main_claim

_PATIENCE = 5  # times the budget of other verdicts, for the one that they all rest on
_TRIES = 3


def _measured(inquiry: Inquiry, claim: Claim) -> Measured:
    session, environments = inquiry.session, inquiry.environments(claim)
    patient = session.changed(replace(session.options, budget=_PATIENCE * session.options.budget))
    for _ in range(_TRIES):
        measured = patient.measure(claim, environments, inquiry.journals)[1]
        if measured.trouble or not measured.again:  # or else it was disturbed
            break
    session.say_failures(measured)
    return measured


def _work(cell: Cell) -> Cell:
    return replace(cell, variant="", environment="", span=None, watch=None, stopwatch=None)


def _with_package(inquiry: Inquiry, found: Confirmation, claim: Claim) -> Confirmation:
    """That in which the sides differ, or else the library that the slow side is about."""
    title, other = inquiry.case.title, claim.sides[-1]
    slow, fast = (found.environments[cell.environment] for cell in (claim.slow, other))
    used = [name for name in inquiry.libraries(claim.slow) if slow.version_of(name)]
    differing = [
        name
        for name in used
        if _work(claim.slow) == _work(other)
        and fast.version_of(name) not in (None, slow.version_of(name))
    ]
    about = subjects(title, inquiry.told, used) or (used if len(used) == 1 else [])
    frameworks = sorted((name for name in about if name in FRAMEWORKS), key=FRAMEWORKS.index)
    words = f"{claim.says if differing else claim.slow.stopwatch} {title}".lower()
    package = min(
        differing or frameworks or about[:1],
        key=lambda name: words.index(name) if name in words else len(words),
        default=None,
    )
    if package is None:
        return found
    release, good = (Version(one.version_of(package) or "0").public for one in (slow, fast))
    is_regression = differing and good != release
    return replace(found, package=package, release=release, good=good if is_regression else None)


def confirm(inquiry: Inquiry, known: Explanation) -> Iterator[Confirmation]:
    claim = main_claim(inquiry.case)
    if claim.not_run:
        yield Confirmation(claim=claim, judged=without_figures(claim, "not-run", claim.not_run))
        return
    recorded = next((one for one in inquiry.records if claim.name in one.judgements), None)
    measured = recorded or _measured(inquiry, claim)
    claim = next((one for one in measured.claims if one.name == claim.name), claim)
    own = (one for one in measured.samples if any(cell.ran(one.cell) for cell in claim.sides))
    found = Confirmation(
        claim=claim,
        judged=measured.judgements[claim.name],
        question=None if measured.trouble else claim.not_run,
        trouble=measured.trouble,
        machine=measured.machine,
        environments=measured.environments,
        loaded=tuple(sorted(packages_in(own))),
        fixes={name: one for name, one in measured.judgements.items() if one.kind == "fix"},
    )
    has_figure = found.judged and (found.judged.ratio or found.judged.slope)
    yield _with_package(inquiry, found, claim) if has_figure else found
