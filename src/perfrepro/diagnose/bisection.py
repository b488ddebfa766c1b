"""Finds the release at which a script became slow. It measures through the function it is given."""

import math
from collections.abc import Callable, Sequence

from perfrepro.model.bisection import Bisection
from perfrepro.model.judgement import Judgement

# Judges "the first release is slower than the second": plainly, or by at least some factor.
Compare = Callable[[str, str, float | None], Judgement]
_UNUSABLE = ("failed", "not-run")


def _try(found: Bisection, release: str, judged: Judgement) -> bool:
    usable = judged.verdict not in _UNUSABLE and judged.ratio is not None
    if usable:
        found.against_good[release] = judged
    else:
        found.skipped[release] = judged.reason or judged.verdict
    return usable


def _halve(found: Bisection, releases: Sequence[str], compare: Compare) -> list[tuple[str, str]]:
    """Ever narrower ranges. A release is bad if it has more than half of the slowdown."""
    halfway = math.sqrt(found.claim.ratio or 1)
    left, ranges = list(releases), [(releases[0], releases[-1])]
    while len(left) > 2:
        middle = len(left) // 2
        judged = compare(left[middle], releases[0], halfway)
        if _try(found, left[middle], judged):
            left = left[: middle + 1] if (judged.ratio or 1) > halfway else left[middle:]
            ranges.append((left[0], left[-1]))
        else:
            del left[middle]
    return ranges


def _every(found: Bisection, releases: Sequence[str], compare: Compare) -> list[tuple[str, str]]:
    """From the first release that is slower than the good one, back to each earlier one."""
    for release in releases[1:-1]:
        _try(found, release, compare(release, releases[0], None))
    usable = [releases[0], *(one for one in releases if one in found.against_good)]
    for index, release in enumerate(usable[1:], start=1):
        if found.against_good[release].verdict == "reproduced":
            return [(good, release) for good in usable[:index]]
    return []


def bisect(releases: Sequence[str], compare: Compare, every: bool = False) -> Bisection:
    """`releases` run from the good one to the bad one."""
    ends = compare(releases[-1], releases[0], None)
    found = Bisection(ends)
    if not _try(found, releases[-1], ends):
        return Bisection(ends)
    if ends.verdict != "reproduced" and not every:
        return found
    ranges = (_every if every else _halve)(found, releases, compare)
    for good, bad in reversed(ranges):
        judged = ends if (good, bad) == (releases[0], releases[-1]) else compare(bad, good, None)
        if judged.verdict == "reproduced":
            found.claim, found.last_good, found.first_bad = judged, good, bad
            found.between = list(releases[releases.index(good) + 1 : releases.index(bad)])
            break
    if found.first_bad and ends.verdict == "reproduced" and ends.ratio and found.claim.ratio:
        found.share = math.log(found.claim.ratio) / math.log(ends.ratio)
        # Either this step is clearly less than the whole, or no single step could be shown.
        smaller = (found.claim.high or math.inf) * ends.threshold < (ends.low or 0)
        found.spread = smaller or any(one not in found.skipped for one in found.between)
    return found
