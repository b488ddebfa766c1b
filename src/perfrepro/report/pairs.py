"""Several steps may measure the same two releases. A comment gives that pair one ratio."""

import math
from dataclasses import replace

from perfrepro.model.explanation import Explanation
from perfrepro.model.judgement import FIGURES, Judgement, with_fields_of
from perfrepro.model.workaround import ALONE, ChangeKind, Workaround

_RESULTS = ("outputs", "output_error", "tolerance", "outputs_reason")
_COMPARED = ("match", "differ")


def pair_of(judged: Judgement) -> tuple[str, str | None]:
    return judged.environment, judged.fast_environment


def with_one_ratio_each(found: Explanation) -> Explanation:
    """The first that was measured. The verdict gains what a workaround showed of the results."""
    real, fixed, main = found.real, found.fixed, found.real.judged
    firsts: dict[tuple[str, str | None], Judgement] = {}

    def first(judged: Judgement) -> Judgement:
        if not (judged.fast_environment and judged.ratio):
            return judged
        return with_fields_of(judged, firsts.setdefault(pair_of(judged), judged), FIGURES)

    def as_release(own: Judgement) -> Judgement:
        """A release that is installed alone stands for its lock, if their ratios agree."""
        named = replace(own, fast_environment=(own.fast_environment or "").removesuffix(ALONE))
        ratio = firsts.get(pair_of(named), own).ratio or 0
        return named if (own.low or math.inf) <= ratio <= (own.high or 0) else own

    if main and real.good:
        first(main)
    if since := found.since.since:
        first(since.claim)
        since = replace(since, against_good={r: first(j) for r, j in since.against_good.items()})
    for other in (one.companion for one in (since, fixed.mended) if one):
        if other and other.judged:
            first(other.judged)
    if fixed.mended:
        fixed = replace(fixed, mended=replace(fixed.mended, claim=first(fixed.mended.claim)))
    tried: list[Workaround] = []
    for one in found.workarounds.workarounds or ():
        own = as_release(one.claim) if one.claim and one.kind is ChangeKind.RELEASE else None
        tried.append(replace(one, claim=first(own)) if own else one)
        is_same = own and main and real.good and pair_of(own) == pair_of(main)
        if own and main and is_same and own.outputs in _COMPARED and main.outputs not in _COMPARED:
            real = replace(real, judged=with_fields_of(main, own, _RESULTS))
    helps = replace(found.workarounds, workarounds=tuple(tried)) if tried else found.workarounds
    found = replace(found, since=replace(found.since, since=since))
    return replace(found, real=real, fixed=fixed, workarounds=helps)
