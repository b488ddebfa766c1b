"""A confirmed slowdown, as the later steps measure it in other releases."""

from dataclasses import replace
from functools import cached_property

from packaging.version import Version

from perfrepro.environments.overlay import asked_for
from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model import frameworks
from perfrepro.model.bisection import Bisection
from perfrepro.model.case import Claim, Weight
from perfrepro.model.environment import Environment
from perfrepro.model.explanation import Confirmation
from perfrepro.model.judgement import Judgement
from perfrepro.model.profile import Account
from perfrepro.model.reasons.steps import NoLibraryToVary, NoReleasesInIndex
from perfrepro.steps import mixtures
from perfrepro.steps.history import PatientJudge, PointComparer
from perfrepro.steps.inquiry import Inquiry, NoAnswer
from perfrepro.steps.releases import Recipe, Releases


class Slowdown:
    def __init__(self, inquiry: Inquiry, real: Confirmation) -> None:
        assert real.claim
        self._inquiry, self._real, self._claim = inquiry, real, real.claim

    @cached_property
    def claim(self) -> Claim:
        """Plainly "slower", for a step to put its cells in. Growth shows at the largest size."""
        claim = self._claim
        if claim.sizes:
            claim = replace(claim, slow=claim.sizes[-1], fast=claim.sizes[0], sizes=())
        return replace(claim, kind="slower", threshold=self._real.margin)

    @cached_property
    def environments(self) -> dict[str, Environment]:
        return self._inquiry.environments(self._claim)

    @property
    def release(self) -> str:
        if not self._real.release:
            raise NoAnswer(NoLibraryToVary())
        return self._real.release

    @cached_property
    def releases(self) -> Releases:
        real, claim, release = self._real, self.claim, self.release
        assert real.package
        slow, fast = (self.environments[cell.environment] for cell in claim.sides)
        cells = claim.sides if slow == fast else [claim.slow]
        used = dict.fromkeys(name for cell in cells for name in self._inquiry.libraries(cell))
        # A library may load one by itself that it does not depend on, as xarray does scipy.
        used |= dict.fromkeys(sorted(asked_for(slow) & {*real.loaded} - {*frameworks.PACKAGES}))
        also = tuple(name for name in used if name != real.package and slow.version_of(name))
        recipe = Recipe(real.package, also, (), slow.minor, self._inquiry.locks)
        built = {release: slow} | ({real.good: fast} if real.good else {})
        return Releases(self._inquiry.supplier, recipe, built)

    @cached_property
    def _judge(self) -> PatientJudge:
        return PatientJudge(self._inquiry.session, self._inquiry.journals)

    @cached_property
    def comparer(self) -> PointComparer:
        claim, inquiry = unbound(self.claim), self._inquiry
        subject = f"“{claim.slow.stopwatch}”" if claim.slow.stopwatch else "The slow side"
        comparer = PointComparer(inquiry.session, self.releases, claim, subject, inquiry.journals)
        comparer.loaded |= {*self._real.loaded}
        return comparer

    def controlled(self, found: Bisection, purpose: str, account: Account | None) -> Bisection:
        with mixtures.folder_for(self._inquiry.journals, purpose) as under:
            return mixtures.controlled(found, self.releases, self.comparer, under, account)

    def versions(self, after: str, before: str | None = None) -> list[str]:
        every = self._inquiry.supplier.versions(self.releases.package)
        if not every:
            raise NoAnswer(NoReleasesInIndex(self.releases.package))
        later = [one for one in every if Version(one) > Version(after)]
        return [one for one in later if before is None or Version(one) < Version(before)]

    def judged_at(self, release: str, weight: Weight = "main") -> Judgement:
        """The claim there. A fast side with an environment of its own stays in that."""
        if self._real.good:
            return self.comparer.weighed(release, self._real.good, weight)
        return self.judged_in(self.releases.environment(release), weight)

    def judged_in(self, there: Environment, weight: Weight = "main") -> Judgement:
        claim = self._claim
        cells = tuple(
            replace(cell, environment=there.name)
            if cell.environment == claim.slow.environment
            else cell
            for cell in claim.sides
        )
        if claim.sizes:
            claim = replace(claim, slow=replace(claim.slow, environment=there.name), sizes=cells)
        else:
            claim = unbound(replace(self.claim, slow=cells[0], fast=cells[1]))
        return self.judge(replace(claim, weight=weight), there)

    def judge(self, claim: Claim, there: Environment) -> Judgement:
        return self._judge.judge(claim, self.environments | {there.name: there})
