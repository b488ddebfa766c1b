"""What helps? Another release, the case's own fixes, and the workarounds that fit."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from packaging.version import Version

from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.overlay import mixed, moving_with
from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model import frameworks
from perfrepro.model.bisection import Bisection
from perfrepro.model.case import following, slug
from perfrepro.model.environment import Environment, differences
from perfrepro.model.explanation import Explanation, Helps
from perfrepro.model.workaround import ALONE, ChangeKind, Workaround
from perfrepro.report.wording.steps import variant_change
from perfrepro.steps import mixtures
from perfrepro.steps.causes.workarounds import Change
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.slowdown import Slowdown
from perfrepro.steps.workarounds import MARGIN, Trials


def _installed(
    slowdown: Slowdown, package: str, donor: Environment, under: Path
) -> tuple[str, Environment]:
    """The command, and what it makes of the slow side's environment: other packages stay."""
    base = slowdown.environments[slowdown.claim.slow.environment]
    release = Version(donor.version_of(package) or "0").public
    line, is_own = f"pip install {package}=={release}", package == slowdown.releases.package
    if donor.minor != base.minor:
        return f"{line}  # with Python {donor.minor}", donor
    parts, differing = mixtures.parts_of(package, base, donor), differences(base, donor)
    forced = moving_with(base, donor, [name for name in parts if name not in frameworks.PARTS])
    unforced = (name for name in parts if name not in forced and name in differing)
    line += "".join(f" {n}=={donor.packages[n]}" for n in unforced if n in donor.packages)
    moved = moving_with(base, donor, parts)
    if not differing.keys() - {*moved}:
        return line, donor
    name = f"{donor.name}{ALONE}" if is_own else slug(f"{package} {release}")
    with heavy_work():
        return line, mixed(base, donor, moved, name, under)


def _companion(found: Bisection | None) -> tuple[str, str] | None:
    own = found and found.companion
    return (own.package, own.fast) if own and own.package else None


def _ways(known: Explanation) -> list[tuple[str, str]]:
    """A package, and the release whose lock has it. Forward first."""
    real, since, mended = known.real, known.since.since, known.fixed.mended
    # Without a good release, the gap may have closed because the fast side became slow.
    is_faster = real.is_mostly_gone(known.at_newest) and (
        real.good or (mended and mended.last_good)
    )

    def own(release: str | None) -> tuple[str, str] | None:
        return (real.package, release) if real.package and release else None

    ways = (
        _companion(mended) or own(known.newest.newest if is_faster else None),
        own(known.fixed.fixed_in),
        _companion(since) or own((since and since.last_good) or real.good),
    )
    return list(dict.fromkeys(filter(None, ways)))


def _other_releases(
    slowdown: Slowdown, known: Explanation, trials: Trials, journals: Path
) -> Iterator[Workaround]:
    for package, release in _ways(known):
        donor = slowdown.releases.environment(release)
        if donor.failure:
            continue
        with mixtures.folder_for(journals, "helps") as under:
            line, there = _installed(slowdown, package, donor, under)
            cell = replace(slowdown.claim.slow, environment=there.name)
            tried = trials.judge(Change(line, cell, ChangeKind.RELEASE), there)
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
        _other_releases(slowdown, known, trials, inquiry.journals),
        _own_fixes(inquiry, slowdown, known),
        () if slowdown.claim.slow.gauge else trials.search(causes, seconds),
    ):
        tried += (one,)
        yield Helps(workarounds=tried)
    if not tried:
        yield Helps(workarounds=())
