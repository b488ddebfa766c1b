"""What helps? Another release, the case's own fixes, and the workarounds that fit."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model.case import following
from perfrepro.model.explanation import Explanation, Helps
from perfrepro.model.workaround import ChangeKind, Workaround
from perfrepro.report.wording.steps import variant_change
from perfrepro.steps.causes.workarounds import Change
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.slowdown import Slowdown
from perfrepro.steps.workarounds import MARGIN, Trials


def _other_releases(slowdown: Slowdown, known: Explanation, trials: Trials) -> Iterator[Workaround]:
    """The way forward, and only without one the way back."""
    real, since = known.real, known.since.since
    # Without a good release, the gap may have closed because the fast side became slow.
    mended = known.fixed.mended
    is_faster = real.is_mostly_gone(known.at_newest) and (
        real.good or (mended and mended.last_good)
    )
    forward = [known.newest.newest if is_faster else None, known.fixed.fixed_in]
    back = (since and since.last_good) or real.good
    for release in dict.fromkeys(filter(None, (*forward, back))):
        cell, there = slowdown.releases.placed(slowdown.claim.slow, release)
        change = Change(f"pip install {real.package}=={release}", cell, ChangeKind.RELEASE)
        tried = trials.judge(change, there)
        yield tried
        if tried.holds:
            return


def _own_fixes(inquiry: Inquiry, slowdown: Slowdown, known: Explanation) -> Iterator[Workaround]:
    """In a case from an issue, these are the code of its comments."""
    main = replace(unbound(slowdown.claim), aside=True)
    for claim in inquiry.case.claims:
        if claim.kind != "fix" or claim.not_run or claim.gap != main.planned:
            continue
        claim = following(claim, main) if claim.follows else replace(claim, gap=main.name)
        judged = known.real.fixes.get(claim.name)
        if judged is None:
            built = slowdown.environments | inquiry.environments(claim)
            measured = inquiry.session.measure_all([main, claim], built, inquiry.journals)[1]
            judged = measured.judgements[claim.name]
        variant = claim.sides[1].variant
        change = variant_change(variant, inquiry.case.variants.get(variant))
        yield Workaround(change, judged, kind=ChangeKind.VARIANT)


def helps(inquiry: Inquiry, known: Explanation) -> Iterator[Helps]:
    real, diagnosis = known.real, known.cause.diagnosis
    slowdown = Slowdown(inquiry, real)
    margin = max(real.margin, min(math.sqrt(real.ratio), MARGIN))
    trials = Trials(
        inquiry.session, slowdown.claim, slowdown.environments, inquiry.journals, margin
    )
    causes = [one.cause for one in diagnosis.findings] if diagnosis else []
    seconds = (real.judged and real.judged.slow_seconds) or 0
    tried: tuple[Workaround, ...] = ()
    for one in itertools.chain(
        _other_releases(slowdown, known, trials),
        _own_fixes(inquiry, slowdown, known),
        () if slowdown.claim.slow.gauge else trials.search(causes, seconds),
    ):
        tried += (one,)
        yield Helps(workarounds=tried)
    if not tried:
        yield Helps(workarounds=())
