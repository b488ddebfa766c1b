"""Compares one script at two points of a history: releases of a package, or commits."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from perfrepro.model.case import Cell, Claim, Weight
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.judgement import Judgement, without_figures
from perfrepro.model.machine import Machine
from perfrepro.model.measured import Measured
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.steps import SearchedOnBusyMachine
from perfrepro.model.sample import packages_in
from perfrepro.model.says import more
from perfrepro.steps.session import Session


def is_large(slowdown: float, margin: float) -> bool:
    """So that a step near the margin is a small part of it."""
    return slowdown > 1.5 * margin


class Unusable(Exception):
    """The script cannot be measured at a point."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason)
        self.reason = reason


class History(Protocol):
    def placed(self, cell: Cell, point: str) -> tuple[Cell, Environment]:
        """The cell as it runs at this point."""

    def against(self, newer: str, older: str) -> str:
        """Such as "with jax 0.7.1 than with 0.6.0"."""

    def check(self, measured: Measured) -> None:
        """Raises if the samples did not run the points' own code."""


class PatientJudge:
    def __init__(self, session: Session, journals: Path) -> None:
        self._session, self._journals = session, journals
        self._is_busy = False
        self.machine: Machine | None = None
        self.loaded: set[str] = set()  # the top modules of all samples so far

    def _measured(self, claim: Claim, built: dict[str, Environment], journals: Path) -> Measured:
        """A search cannot wait for a quiet machine, and rounds in turn can bear a busy one."""
        session, usual = self._session, self._session.options
        if not self._is_busy:
            measured = session.measure(claim, built, journals)[1]
            is_undecided = measured.judgements[claim.name].verdict == "inconclusive"
            was_disturbed = measured.again and any(one.disturbance for one in measured.samples)
            is_default = usual.conditions.busy_limit == Conditions.busy_limit
            if not (is_undecided and was_disturbed and is_default):
                return measured
            session.say("the machine is busy, so disturbed rounds count from here on")
            self._is_busy = True
        tolerant = replace(usual, conditions=replace(usual.conditions, busy_limit=1))
        return session.changed(tolerant).measure(claim, built, journals)[1]

    def _check(self, measured: Measured) -> None:
        """Raises if the samples must not be judged."""

    def judge(self, claim: Claim, built: dict[str, Environment], trial: int = 0) -> Judgement:
        claim = replace(claim, reported=None, reported_on=None)
        journals = self._journals / f"trial{trial}" if trial else self._journals
        measured = self._measured(claim, built, journals)
        self.machine = measured.machine
        self.loaded |= packages_in(measured.samples)
        self._check(measured)
        self._session.say_failures(measured)
        judged = measured.judgements[claim.name]
        if self._is_busy:
            return replace(judged, caveats=(*judged.caveats, SearchedOnBusyMachine()))
        return judged


class PointComparer(PatientJudge):
    def __init__(
        self, session: Session, history: History, claim: Claim, subject: str, journals: Path
    ) -> None:
        """Of `claim`, the slow side is what runs at each point."""
        super().__init__(session, journals)
        self._history, self.claim, self._subject = history, claim, subject
        self._whole = 1.0  # the largest slowdown that is certain so far

    def _check(self, measured: Measured) -> None:
        self._history.check(measured)

    def over(self, history: History) -> "PointComparer":
        other = copy.copy(self)
        other._history = history
        return other

    def _asked(self, newer: str, older: str) -> Claim:
        says = f"{self._subject} is {more(self.claim.metric)} {self._history.against(newer, older)}"
        return replace(self.claim, says=says)

    def between(self, newer: str, older: str) -> tuple[Claim, dict[str, Environment]]:
        """Raises Unusable."""
        (slow, ours), (fast, theirs) = (
            self._history.placed(self.claim.slow, point) for point in (newer, older)
        )
        claim = replace(self._asked(newer, older), slow=slow, fast=fast)
        return claim, {ours.name: ours, theirs.name: theirs}

    def compare(self, newer: str, older: str, factor: float | None, trial: int = 0) -> Judgement:
        is_lesser = factor or (trial and is_large(self._whole, self.claim.threshold))
        weight: Weight = "lesser" if is_lesser else self.claim.weight
        return self.weighed(newer, older, weight, factor, trial)

    def weighed(
        self, newer: str, older: str, weight: Weight, factor: float | None = None, trial: int = 0
    ) -> Judgement:
        self._session.say(f"is it {more(self.claim.metric)} {self._history.against(newer, older)}?")
        try:
            claim, built = self.between(newer, older)
            if factor:
                claim = replace(claim, id="halfway", kind="at-least", threshold=factor)
            judged = self.judge(replace(claim, weight=weight), built, trial)
            self._whole = max(self._whole, judged.low or 1)
            return judged
        except Unusable as error:
            self._session.say(error.reason)
            return without_figures(self._asked(newer, older), "failed", error.reason)
