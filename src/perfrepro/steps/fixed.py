"""Which release removed most of the slowdown? A bisection, from a later release backwards."""

import math
from collections.abc import Iterator
from dataclasses import replace

from perfrepro.model.explanation import Confirmation, Explanation, Fixed
from perfrepro.steps import halving
from perfrepro.steps.history import is_large
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.slowdown import Slowdown


def _with_verdict(found: Fixed, slowdown: Slowdown, real: Confirmation, release: str) -> Fixed:
    """The newest release's verdict says whether a little is left, so this one need not."""
    if release in found.later:
        return found
    is_lesser = is_large((real.judged and real.judged.low) or 1, real.margin)
    judged = slowdown.judged_at(release, "lesser" if is_lesser else "main")
    return replace(found, later=found.later | {release: judged})


def _searched(found: Fixed, slowdown: Slowdown, known: Explanation, points: list[str]) -> Fixed:
    """`points` lead back from a release that lacks most of the slowdown to the reporter's."""
    search = slowdown.releases.with_withdrawn(halving.bisect(points, slowdown.comparer.compare))
    real, found, release = known.real, replace(found, mended=search), search.last_good
    if release is None or (search.claim.ratio or 1) < math.sqrt(real.ratio):
        return found
    # The fast side may have gained as much as the slow one.
    found = _with_verdict(found, slowdown, real, release)
    if not real.is_mostly_gone(found.later[release]):
        return found
    search = slowdown.controlled(search, "fixed", known.hot.account)
    differences = slowdown.releases.differences(search.first_bad, search.last_good)
    return replace(found, mended=search, fixed_in=search.last_good, differences=differences)


def fixed(inquiry: Inquiry, known: Explanation) -> Iterator[Fixed]:
    """The next release first: a regression may last for one, and the newest have another."""
    real, slowdown = known.real, Slowdown(inquiry, known.real)
    found = Fixed(later=known.newest.later)
    points = [slowdown.release, *slowdown.versions(slowdown.release)]
    if len(points) > 1 and real.good:
        found = _with_verdict(found, slowdown, real, points[1])
        yield found
        if real.is_mostly_gone(found.later[points[1]]):
            found = _searched(found, slowdown, known, [points[1], points[0]])
    is_found = found.fixed_in or (found.mended and found.mended.companion)
    if not is_found and real.is_mostly_gone(found.later.get(points[-1])):
        found = _searched(found, slowdown, known, points[::-1])
    yield found
