"""Which commit brought it, and which one mended it? A search between two neighbouring releases."""

from collections.abc import Iterator

from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model.bisection import Bisection
from perfrepro.model.explanation import Blamed, Explanation
from perfrepro.steps.blame.search import Question, blame
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.slowdown import Slowdown


def _between(inquiry: Inquiry, known: Explanation, found: Bisection | None) -> Iterator[Blamed]:
    if not (found and found.last_good and found.first_bad and found.claim.ratio):
        return
    slowdown = Slowdown(inquiry, known.real)
    question = Question(
        slowdown.releases,
        slow=found.first_bad,
        fast=found.last_good,
        ratio=found.claim.ratio,
        claim=unbound(slowdown.claim),
        repository=(inquiry.repository or inquiry.supplier.repository)(slowdown.releases.package),
        account=known.hot.account,
        loaded=known.real.loaded,
    )
    for one in blame(inquiry.session, question, inquiry.journals):
        yield Blamed(blame=one)


def commit(inquiry: Inquiry, known: Explanation) -> Iterator[Blamed]:
    return _between(inquiry, known, known.since.since)


def fixing_commit(inquiry: Inquiry, known: Explanation) -> Iterator[Blamed]:
    return _between(inquiry, known, known.fixed.mended if known.fixed.fixed_in else None)
