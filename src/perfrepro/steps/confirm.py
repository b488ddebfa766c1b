"""Is it real? The verdict on a case's main claim, and the package whose releases matter."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from packaging.version import Version

from perfrepro import deadline
from perfrepro.model.case import Cell, Choice, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.explanation import Confirmation, Explanation
from perfrepro.model.frameworks import FRAMEWORKS, main_first
from perfrepro.model.judgement import without_figures
from perfrepro.model.measured import Measured
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.model.sample import packages_in
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.subject import stopwatches_of

_TRIES = 3
_FOR_ADDED = 0.3  # of the time that is left, to build each


def _environments(inquiry: Inquiry, claim: Claim) -> dict[str, Environment]:
    """A release that the report does not name must leave time for those that it does."""
    named = replace(claim, among=tuple(one for one in claim.among if not one.is_added))
    found = inquiry.environments(named)
    for name in (one.cell.environment for one in claim.among if one.cell.environment not in found):
        try:
            with deadline.part(_FOR_ADDED):
                found[name] = inquiry.environment(name)
        except deadline.OutOfTime:
            found[name] = Environment(name, failure="the time ran out while it was installed")
    return found


def _measured(inquiry: Inquiry, claim: Claim, so_far: Callable[[Measured], None]) -> Measured:
    session, environments = inquiry.session, _environments(inquiry, claim)
    for _ in range(_TRIES):
        measured = session.measure(claim, environments, inquiry.journals, so_far)[1]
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
    words = f"{claim.says if differing else claim.slow.stopwatch} {title}".lower()
    about = main_first(used, title)
    frameworks = [name for name in about if name in FRAMEWORKS]
    told_apart = [name for name in differing if name in (claim.choice or Choice()).packages]
    package = min(
        told_apart or differing or frameworks or about[:1],
        key=lambda name: words.index(name) if name in words else len(words),
        default=None,
    )
    if package is None:
        return found
    release, good = (Version(one.version_of(package) or "0").public for one in (slow, fast))
    is_regression = differing and good != release
    return replace(found, package=package, release=release, good=good if is_regression else None)


def _question(claim: Claim, measured: Measured) -> Reason | None:
    """Releases that were added, and show no gap, leave the report with its one side."""
    if measured.trouble:
        return None
    is_shown = measured.judgements[claim.name].verdict == "reproduced"
    return OneSide() if claim.choice and claim.choice.has_added and not is_shown else claim.not_run


def _confirmation(inquiry: Inquiry, planned: Claim, measured: Measured) -> Confirmation:
    claim = next((one for one in measured.claims if one.planned == planned.name), planned)
    own = (one for one in measured.samples if any(cell.ran(one.cell) for cell in claim.sides))
    found = Confirmation(
        claim=claim,
        machine=measured.machine,
        environments=measured.environments,
        loaded=tuple(sorted(packages_in(own))),
        fixes={name: one for name, one in measured.judgements.items() if one.kind == "fix"},
        timings=measured.timings,
        stopwatches=stopwatches_of(claim, measured.samples),
        imported=tuple(main_first(inquiry.libraries(claim.slow), "")),
    )
    if judged := measured.judgements.get(claim.name):
        question = _question(claim, measured)
        found = replace(found, judged=judged, question=question, trouble=measured.trouble)
    has_figure = found.is_one_side or (judged and (judged.ratio or judged.slope))
    return _with_package(inquiry, found, claim) if has_figure else found


def confirm(inquiry: Inquiry, known: Explanation) -> Iterator[Confirmation]:
    """If the time runs out, the times so far are still an answer."""
    claim, partial = inquiry.case.main_claim, list[Measured]()
    if claim.not_run:
        yield Confirmation(claim=claim, judged=without_figures(claim, "not-run", claim.not_run))
        return

    def so_far(measured: Measured) -> None:
        if not partial and measured.claims:
            inquiry.on_firsts(measured)
        partial[:] = [measured]

    recorded = (
        one
        for one in inquiry.records
        if claim.name in (*one.judgements, *(c.planned for c in one.claims))
    )
    try:
        measured = next(recorded, None) or _measured(inquiry, claim, so_far)
    except deadline.OutOfTime:
        yield from (_confirmation(inquiry, claim, replace(one, judgements={})) for one in partial)
        raise
    yield _confirmation(inquiry, claim, measured)
