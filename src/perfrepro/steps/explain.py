"""The steps that explain a slowdown, and how one is taken.

A step reads the answers that it needs from a folder, and writes its own there. A command takes
them one after another, and the workflow makes a job of each. To add one, give `Explanation` a
field, write its module, and list it in `STEPS`.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.deadline import Deadline, OutOfTime, within
from perfrepro.errors import BuildError, InputError
from perfrepro.model.explanation import Answer, Explanation
from perfrepro.model.privacy import scrub
from perfrepro.model.reason import Reason, Verbatim
from perfrepro.model.reasons.steps import (
    StepBegins,
    StepRanOutOfTime,
)
from perfrepro.steps.against import against
from perfrepro.steps.commit import commit, fixing_commit
from perfrepro.steps.confirm import confirm
from perfrepro.steps.fixed import fixed
from perfrepro.steps.helps import helps
from perfrepro.steps.hot import hot
from perfrepro.steps.inquiry import Inquiry, NoAnswer
from perfrepro.steps.newest import newest
from perfrepro.steps.since import since
from perfrepro.steps.why import why


@dataclass(frozen=True)
class Step:
    name: str  # of its field in `Explanation`
    run: Callable[[Inquiry, Explanation], Iterator[Answer]]  # each answer replaces the one before
    needs: tuple[str, ...]
    stage: int  # all steps of one stage, and their second tries, come before the next
    share: float  # of the time that is left, at its first try
    patience: int = 1  # times the budget of other verdicts
    is_optional: bool = False  # it is due only once its file says so

    @property
    def kind(self) -> type[Answer]:
        return type(getattr(Explanation(), self.name))

    def file(self, folder: Path) -> Path:
        return folder / f"{self.name}.record.json"


# The most useful first, and none before one that it needs.
STEPS = {
    step.name: step
    for step in (
        Step("real", confirm, (), 0, 1.0, patience=5),
        Step("hot", hot, ("real",), 1, 0.35),
        Step("against", against, ("real", "hot"), 1, 0.6, patience=3, is_optional=True),
        Step("newest", newest, ("real", "hot"), 1, 0.7, patience=3),
        Step("since", since, ("real",), 2, 0.5),
        Step("fixed", fixed, ("real", "hot", "newest"), 2, 0.6),
        Step("cause", why, ("real",), 2, 0.3),
        Step("commit", commit, ("real", "hot", "since"), 3, 0.6),
        Step("fixing_commit", fixing_commit, ("real", "hot", "fixed"), 3, 0.6),
        Step("workarounds", helps, ("real", "hot", "newest", "cause", "since", "fixed"), 4, 1.0),
    )
}


def read_answers(folder: Path, names: Iterable[str] = STEPS) -> Explanation:
    steps = (STEPS[name] for name in names if STEPS[name].file(folder).exists())
    found: dict[str, Any] = {step.name: stored.load(step.kind, step.file(folder)) for step in steps}
    known = Explanation(**found)
    if known.hot.package:
        real = replace(known.real, package=known.hot.package, release=known.hot.release)
        return replace(known, real=real)
    return known


def ask_for(name: str, folder: Path, is_wanted: bool) -> None:
    """An optional step. What it is about may have changed, so no earlier answer stands."""
    step = STEPS[name]
    stored.save(step.file(folder), step.kind(is_open=is_wanted))


def ask_again_for_commits(folder: Path) -> None:
    """Those for which there was no history to read."""
    for name in ("commit", "fixing_commit"):
        blame = getattr(read_answers(folder, [name]), name).blame
        if blame and blame.no_history:
            STEPS[name].file(folder).unlink()


def _basis(step: Step, known: Explanation) -> str:
    """A profile matters only by the package that it shows, and only to those that need it."""
    real = known.real if "hot" in step.needs else replace(known.real, package=None, release=None)
    needs = (name for name in step.needs if name != "hot")
    return stored.digest([real if name == "real" else getattr(known, name) for name in needs])


def _applies(step: Step, known: Explanation) -> bool:
    """Where the time goes can be asked of one side too, if that finishes."""
    real = known.real
    is_ended = real.is_one_side and all(one.high for one in real.timings if one.seconds)
    if real.claim and real.claim.slow.gauge and step.name in ("hot", "cause"):
        return False
    return not step.needs or real.is_real or (step.name in ("hot", "cause") and is_ended)


def is_outdated(step: Step, known: Explanation) -> bool:
    """An answer that it needs has changed since."""
    return getattr(known, step.name).basis not in (None, _basis(step, known))


def is_due(step: Step, known: Explanation) -> bool:
    answer: Answer = getattr(known, step.name)
    return _applies(step, known) and (answer.is_open or is_outdated(step, known))


def take(
    step: Step,
    inquiry: Inquiry,
    folder: Path,
    deadline: Deadline | None = None,
    on_change: Callable[[], None] = lambda: None,
) -> None:
    """Writes its answer, and whatever part of one it has on the way. A failure is an answer too."""
    known, answer = read_answers(folder, step.needs), step.kind()
    options = inquiry.session.options
    patient = inquiry.session.changed(replace(options, budget=options.budget * step.patience))
    inquiry = replace(inquiry, session=patient)
    try:
        with within(deadline):
            for answer in step.run(inquiry, known) if _applies(step, known) else ():
                stored.save(step.file(folder), replace(answer, is_open=True))
                on_change()
    except NoAnswer as error:
        answer = replace(answer, unknown=error.reason)
    except OutOfTime:
        answer = replace(answer, unknown=StepRanOutOfTime(), is_open=True)
    except (BuildError, InputError, OSError) as error:
        reason = Verbatim(" ".join(scrub(str(error)).split()))
        answer = replace(answer, unknown=reason, is_open=True)
    stored.save(step.file(folder), replace(answer, basis=_basis(step, known)))
    on_change()


def give_up(step: Step, folder: Path, reason: Reason) -> None:
    """Keeps whatever part of an answer it has."""
    known = read_answers(folder)
    answer = replace(getattr(known, step.name), unknown=reason, is_open=True)
    stored.save(step.file(folder), replace(answer, basis=_basis(step, known)))


def reopen(step: Step, folder: Path) -> None:
    stored.save(step.file(folder), step.kind(is_open=True))


def take_all(
    inquiry: Inquiry, folder: Path, deadline: Deadline, on_change: Callable[[], None]
) -> None:
    """Those that are due. One that ran out of its share goes on after its stage, with the rest."""
    known = read_answers(folder)
    steps = [
        one for one in STEPS.values() if not one.is_optional or getattr(known, one.name).is_open
    ]
    for stage, is_first_try in itertools.product(sorted({s.stage for s in steps}), (True, False)):
        for number, step in (one for one in enumerate(steps, start=1) if one[1].stage == stage):
            known, left = read_answers(folder), deadline.left
            answer: Answer = getattr(known, step.name)
            has_failed = answer.is_open and not isinstance(answer.unknown, StepRanOutOfTime)
            if not is_due(step, known) or (has_failed and not is_first_try):
                continue
            if left > 0:
                inquiry.session.say(StepBegins(step.name, number, len(steps), left))
            elif not answer.is_open or answer.unknown:  # there is no time to improve on it
                continue
            spared = left * (1 - step.share) if is_first_try else 0
            take(step, inquiry, folder, replace(deadline, end=deadline.end - spared), on_change)
