"""Since when? A bisection between the two sides' releases, where the fast one is earlier."""

from collections.abc import Iterator

from packaging.version import Version

from perfrepro.model.explanation import Explanation, Since
from perfrepro.steps import halving
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.slowdown import Slowdown


def since(inquiry: Inquiry, known: Explanation) -> Iterator[Since]:
    good, bad = known.real.good, known.real.release
    if not (good and bad and Version(good) < Version(bad)):
        return
    slowdown = Slowdown(inquiry, known.real)
    points = [good, *slowdown.versions(good, bad), bad]
    is_plain = known.real.claim and known.real.claim.kind == "slower"
    ends = known.real.judged if is_plain else None
    found = halving.bisect(points, slowdown.comparer.compare, ends=ends)
    found = slowdown.controlled(slowdown.releases.with_withdrawn(found), "since", known.hot.account)
    differences = slowdown.releases.differences(found.last_good, found.first_bad)
    yield Since(since=found, differences=differences)
