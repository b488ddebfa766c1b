"""Screens the workarounds that fit a script, and judges the promising ones on fresh samples."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from perfrepro.judge.outcome import assessed
from perfrepro.judge.readings import reading
from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.reason import Reason
from perfrepro.model.reasons import steps
from perfrepro.model.sample import Sample
from perfrepro.model.says import less
from perfrepro.model.workaround import Workaround
from perfrepro.steps.causes.observation import limited
from perfrepro.steps.causes.workarounds import Change, changes
from perfrepro.steps.session import Session
from perfrepro.stored import digest

MARGIN = 1.25  # less is not worth a setting that must be remembered
_MOST_JUDGED = 4


def _dropped(change: Change, why: Reason) -> Workaround:
    return Workaround(change.line, dropped=why, kind=change.kind)


def _failure(sample: Sample | None) -> Reason:
    if sample and sample.status == "timeout":
        return steps.ChangeTimedOut()
    return steps.ChangeFailed(sample.error if sample else None)


class Trials:
    def __init__(
        self,
        session: Session,
        claim: Claim,
        environments: dict[str, Environment],
        journals: Path,
        margin: float = MARGIN,
    ) -> None:
        """The slow side of `claim` is what is to get faster."""
        self._session, self._environments, self._journals = session, environments, journals
        self._claim, self._margin = claim, margin

    def judge(self, change: Change, there: Environment | None = None) -> Workaround:
        """`there` is the environment that the change brings."""
        better = less(self._claim.metric)
        says = f"It is {better} with {change.line}, and gives the same results"
        changed = replace(change.cell, variant=f"changed-{digest(change.line)[:6]}")
        claim = replace(self._claim, id="workaround", kind="fix", says=says, fast=changed)
        claim = replace(unbound(claim), threshold=self._margin, reported=None, reported_on=None)
        claim = replace(claim, weight="trial")
        self._session.say(f"is it {better} with {change.line}?")
        built = self._environments | ({there.name: there} if there else {})
        measured = self._session.measure(claim, built, self._journals / "fixes")[1]
        judged = measured.judgements[claim.name]
        return Workaround(change.line, judged, kind=change.kind, only_for=change.only_for)

    def _once(self, cell: Cell) -> Sample | None:
        taken = self._session.first_samples(
            [cell.process], self._environments, self._journals / "screen"
        )
        sample = taken.get(cell.name)
        return sample and assessed(sample, cell, self._session.options.conditions)

    def _seconds(self, cell: Cell, sample: Sample | None) -> float | None:
        read = sample and sample.status == "ok" and reading(sample, self._claim.metric, cell.span)
        return read.seconds if read else None

    def search(self, causes: Collection[str], usual: float = 0.0) -> Iterator[Workaround]:
        """Every change that fits, as it is settled. `usual` is the script's time, if known."""
        cell = self._claim.slow
        first = self._once(cell)
        before = self._seconds(cell, first)
        if not (first and before):
            return
        promising = []
        prefix = Path(self._environments[cell.environment].interpreter).parent.parent
        readable = prefix if self._session.is_untrusted else Path("/")
        for number, change in enumerate(changes(cell, first, causes, readable), start=1):
            self._session.say(f"screening {change.line}")
            tried = replace(
                change.cell, variant=f"change-{number}", timeout=limited(cell, [first]).timeout
            )
            sample = self._once(tried)
            after = self._seconds(tried, sample)
            if after is None:
                yield _dropped(change, _failure(sample))
            elif max(before, usual) / after < self._margin:
                yield _dropped(change, steps.ChangeGainedNothing())
            else:
                promising.append((after, number, change))
        for place, (_, _, change) in enumerate(sorted(promising)):
            if place < _MOST_JUDGED:
                yield self.judge(change)
            else:
                yield _dropped(change, steps.OtherChangesGainedMore())
