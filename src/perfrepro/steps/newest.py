"""Is it in the newest release? The same claim, judged there."""

from collections.abc import Iterator

from perfrepro.model.explanation import Explanation, Newest
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.slowdown import Slowdown


def newest(inquiry: Inquiry, known: Explanation) -> Iterator[Newest]:
    slowdown = Slowdown(inquiry, known.real)
    later = slowdown.versions(slowdown.release)
    release = later[-1] if later else slowdown.release
    yield Newest(newest=release)
    if later:
        yield Newest(newest=release, later={release: slowdown.judged_at(release)})
