"""The steps of a triage. Each adds its answer to what is known."""

import linecache
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.releases import regular
from perfrepro.inputs import magics, scripts
from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Case, Cell, Claim
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.judgement import Judgement, without_figures
from perfrepro.model.sample import packages_in
from perfrepro.model.triage import Triage
from perfrepro.model.workaround import Workaround
from perfrepro.reading.subjects import subjects
from perfrepro.steps import halving, workarounds
from perfrepro.steps.causes.workarounds import Change
from perfrepro.steps.diagnose import diagnosis_of
from perfrepro.steps.history import Steps
from perfrepro.steps.releases import Releases
from perfrepro.steps.session import Session
from perfrepro.steps.triage.folder import LOCKS

_GONE_BELOW = 1.5  # a later release may differ from the good one for other reasons
_PATIENCE = 5  # times the budget of other verdicts, for the one that they all rest on
_TRIES = 3


class NoAnswer(Exception):
    """Says why a step cannot answer."""


class Work:
    def __init__(
        self,
        session: Session,
        case: Case,
        told: str,
        specs: dict[str, Spec],
        found: Triage,
        journals: Path,
        keep: Callable[[], None],
    ) -> None:
        """`keep` saves and reports what is known."""
        self._session, self._case, self._told, self._specs = session, case, told, specs
        self._found, self._journals, self._keep = found, journals, keep

    def _built(self, claim: Claim) -> dict[str, Environment]:
        with heavy_work():
            names = dict.fromkeys(cell.environment for cell in claim.cells)
            return {name: self._session.provider.built(self._specs[name]) for name in names}

    def _imports(self, cell: Cell) -> list[str]:
        code = scripts.source(Path(self._case.blocks[0].folder, cell.workload))
        return scripts.needed_packages(code, backend=cell.variables.get("KERAS_BACKEND"))

    def _choose_package(self, claim: Claim) -> None:
        """That in which the sides differ, or else the library that the slow side is about."""
        found, needed = self._found, self._imports(claim.slow)
        slow, fast = (found.environments[cell.environment] for cell in claim.sides)
        is_alike = replace(
            claim.slow, environment="", span=None, watch=None, stopwatch=None
        ) == replace(claim.sides[1], environment="", span=None, watch=None, stopwatch=None)
        differing = [n for n in needed if is_alike and slow.version_of(n) != fast.version_of(n)]
        about = [n for n in subjects(found.title, self._told, needed) if slow.version_of(n)]
        frameworks = [name for name in about if name in FRAMEWORKS]
        words = f"{claim.says if differing else claim.slow.stopwatch} {found.title}".lower()
        found.package = min(
            differing or sorted(frameworks, key=FRAMEWORKS.index) or about[:1],
            key=lambda n: words.find(n) % (len(words) + 1),
            default=None,
        )
        if found.package:
            found.release, other = (
                Version(e.version_of(found.package) or "0").public for e in (slow, fast)
            )
            found.good = other if differing else None

    def real(self) -> None:
        found, claim = self._found, self._case.claims[0]
        found.claim = claim
        if claim.not_run:
            found.judged = without_figures(claim, "not-run", claim.not_run)
            return
        found.environments = self._built(claim)
        usual = self._session.options
        patient = self._session.changed(replace(usual, budget=_PATIENCE * usual.budget))
        for _ in range(_TRIES):
            measured = patient.measure(claim, found.environments, self._journals)[1]
            if measured.trouble or not measured.again:  # or else it was disturbed
                break
        self._session.say_failures(measured)
        found.claim = claim = next(iter(measured.claims), claim)
        found.judged, found.trouble = measured.judgements[claim.name], measured.trouble
        found.machine, found.environments = measured.machine, measured.environments
        found.loaded = tuple(sorted(packages_in(measured.samples)))
        found.question = None if measured.trouble else claim.not_run
        if found.judged.ratio and claim.fast:
            self._choose_package(claim)

    @property
    def _claim(self) -> Claim:
        assert self._found.claim
        return self._found.claim

    @property
    def _ratio(self) -> float:
        assert self._found.judged
        return self._found.judged.ratio or 1

    @cached_property
    def _environments(self) -> dict[str, Environment]:
        """Built again, in case they were pruned since an earlier run."""
        return self._built(self._claim)

    @cached_property
    def _releases(self) -> Releases:
        found, claim = self._found, self._claim
        if not (found.package and found.release):
            raise NoAnswer("the code uses no library whose releases could be tried")
        slow, fast = (self._environments[cell.environment] for cell in claim.sides)
        cells = claim.sides if slow == fast else [claim.slow]
        also = dict.fromkeys(name for cell in cells for name in self._imports(cell))
        others = [name for name in also if name != found.package]
        python = ".".join(slow.python.split(".")[:2])
        locks = self._session.options.out / LOCKS
        releases = Releases(self._session.provider, found.package, others, (), python, locks)
        releases.environments |= {found.release: slow} | ({found.good: fast} if found.good else {})
        return releases

    @cached_property
    def _steps(self) -> Steps:
        claim = unbound(self._claim)
        subject = f"“{claim.slow.stopwatch}”" if claim.slow.stopwatch else "The script"
        return Steps(self._session, self._releases, claim, subject, self._journals)

    def _versions(self, after: str, before: str | None = None) -> list[str]:
        every = (one.version for one in regular(self._releases.package))
        return [
            str(v) for v in every if Version(after) < v and not (before and v >= Version(before))
        ]

    def _is_left(self, release: str) -> bool | None:
        """Whether the claim still holds there, by at least half of its size or by half again."""
        found, claim = self._found, unbound(self._claim)
        if release not in found.later:
            factor = max(claim.threshold, min(math.sqrt(self._ratio), _GONE_BELOW))
            if found.good:
                found.later[release] = self._steps.compare(release, found.good, factor)
            else:
                found.later[release] = self._both_at(release, claim, factor)
        return {"reproduced": True, "not-reproduced": False}.get(found.later[release].verdict)

    def _both_at(self, release: str, claim: Claim, factor: float) -> Judgement:
        """A fast side with an environment of its own stays in that."""
        there = self._releases.environment(release)
        slow, fast = (
            replace(cell, environment=there.name)
            if cell.environment == claim.slow.environment
            else cell
            for cell in claim.sides
        )
        claim = replace(claim, kind="at-least", threshold=factor, slow=slow, fast=fast)
        claim = replace(claim, reported=None, reported_on=None)
        built = self._environments | {there.name: there}
        measured = self._session.measure(claim, built, self._journals)[1]
        self._session.say_failures(measured)
        return measured.judgements[claim.name]

    def newest(self) -> None:
        found = self._found
        later = self._versions(found.release or "0")
        found.newest = later[-1] if later else found.release
        found.still_slow = self._is_left(later[-1]) if later else True

    def cause(self) -> None:
        found, cell = self._found, self._claim.slow
        confirming = cell.watch is None  # a switch is judged by the time of the whole script
        diagnosis = diagnosis_of(
            self._session, cell, self._environments, self._journals, confirming
        )
        if diagnosis.failure:
            raise NoAnswer(
                f"the script failed under observation ({diagnosis.failure.splitlines()[0]})"
            )
        places = [f"{one.file}:{one.line}" for one in diagnosis.findings if one.file]
        for place in filter(None, (*places, diagnosis.busiest)):
            file, _, line = place.rpartition(":")
            text = linecache.getline(f"{self._case.blocks[0].folder}/{file}", int(line)).strip()
            found.lines[place] = "" if magics.is_added(text) else text
        found.diagnosis = diagnosis

    def since(self) -> None:
        found = self._found
        if not (found.good and found.release and Version(found.good) < Version(found.release)):
            return
        points = [found.good, *self._versions(found.good, found.release), found.release]
        found.since = since = halving.bisect(points, self._steps.compare, ends=found.judged)
        found.differences["since"] = self._releases.differences(since.last_good, since.first_bad)

    def _mended_between(self, points: list[str]) -> Bisection | None:
        """`points` lead back from a release without the slowdown to the reporter's."""
        search = halving.bisect(points, self._steps.compare)
        if search.last_good and self._is_left(search.last_good) is False:
            self._found.fixed_in = search.last_good
            self._found.differences["fixed"] = self._releases.differences(
                search.first_bad, search.last_good
            )
        return search

    def fixed(self) -> None:
        """The next release first: a regression may last for one, and the newest have another."""
        found = self._found
        points = [found.release or "0", *self._versions(found.release or "0")]
        if points[1:] and found.good and self._is_left(points[1]) is False:
            found.mended = self._mended_between([points[1], points[0]])
        if found.fixed_in is None and found.still_slow is False:
            found.mended = self._mended_between(points[::-1])

    def _add(self, tried: Workaround) -> None:
        others = (one for one in self._found.workarounds or () if one.change != tried.change)
        self._found.workarounds = (*others, tried)
        if tried.holds:
            self._keep()

    def _other_releases(self, trials: workarounds.Trials) -> None:
        """The way forward, and only without one the way back."""
        found = self._found
        is_faster = found.still_slow is False and found.mended and found.mended.last_good
        forward = [found.newest if is_faster else None, found.fixed_in]
        back = (found.since and found.since.last_good) or found.good
        for release in dict.fromkeys(filter(None, (*forward, back))):
            cell, there = self._releases.placed(self._claim.slow, release)
            self._environments[there.name] = there
            self._add(
                tried := trials.judge(Change(f"pip install {found.package}=={release}", cell))
            )
            if tried.holds:
                return

    def _commenters_code(self) -> None:
        main = replace(unbound(self._claim), aside=True)
        for claim in (one for one in self._case.claims if one.kind == "fix" and not one.not_run):
            built = self._environments | self._built(claim)
            measured = self._session.measure_all([main, claim], built, self._journals)[1]
            number = re.search(r"comment \d+", claim.says)
            change = (
                f"the code of {number[0] if number else claim.id} ({claim.sides[1].variant}.py)"
            )
            self._add(Workaround(change, measured.judgements[claim.name]))

    def workarounds(self) -> None:
        found, claim = self._found, self._claim
        margin = max(claim.threshold, min(math.sqrt(self._ratio), workarounds.MARGIN))
        trials = workarounds.Trials(
            self._session, claim, self._environments, self._journals, margin
        )
        self._other_releases(trials)
        self._commenters_code()
        causes = [one.cause for one in found.diagnosis.findings] if found.diagnosis else []
        for tried in trials.search(causes, (found.judged and found.judged.slow_seconds) or 0):
            self._add(tried)
        found.workarounds = found.workarounds or ()
