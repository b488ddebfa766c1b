"""The reporter's figures for two stopwatches, where they pair beyond doubt."""

import re
from collections.abc import Sequence

from perfrepro.judge.stopwatches.lines import key, says_nothing
from perfrepro.judge.stopwatches.naming import Named
from perfrepro.model.stopwatch import Figure

LEAST_RATIO = 1.1  # between figures that give a direction
_RUNS_APART = 2


def _squeezed(code: str) -> str:
    return re.sub(r"[\s;'\"]", "", code)


def _marks(code: str, label: str | None) -> set[tuple[str, str]]:
    found = {
        ("code", _squeezed(code)),
        ("label", "" if says_nothing(label or "") else key(label or "")),
    }
    return {mark for mark in found if mark[1]}


def figures_for(one: Named, others: Sequence[Named], figures: Sequence[Figure]) -> list[Figure]:
    """Those that stand at its code or under its label, if no other stopwatch has that too."""
    own = _marks(one.stopwatch.code, one.label)
    for other in (other for other in others if other is not one):
        own -= _marks(other.stopwatch.code, other.label)
    return [figure for figure in figures if own & _marks(figure.code, figure.label)]


def least_gap(slow: Sequence[Figure], fast: Sequence[Figure]) -> tuple[Figure, Figure] | None:
    """None unless every pasted run has the first slower."""
    runs = list(zip(slow, fast, strict=True)) if len(slow) == len(fast) else []
    least = min(runs, key=lambda run: ratio_of(*run) or 0, default=None)
    return least if least and (ratio_of(*least) or 0) > LEAST_RATIO else None


def are_alike(runs: Sequence[Figure]) -> bool:
    """Pasted runs that are far apart had other conditions, and the report may be about those."""
    return max(one.value for one in runs) <= _RUNS_APART * min(one.value for one in runs)


def ratio_of(slow: Figure, fast: Figure) -> float | None:
    """None if only one has a unit. A figure of zero was rounded away."""
    if slow.has_unit != fast.has_unit or not slow.value:
        return None
    return slow.value / fast.value if fast.value else float("inf")


def shown(slow: Figure, fast: Figure) -> str:
    def text(figure: Figure) -> str:
        scales = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
        scale, unit = next((s for s in scales if figure.value >= s[0]), scales[0])
        return f"{figure.value / scale:.3g} {unit}" if figure.has_unit else f"{figure.value:.3g}"

    ratio = ratio_of(slow, fast) or float("inf")
    times = "" if ratio == float("inf") else f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"
    both = f"{text(slow)} against {text(fast)}"
    return f"{times} ({both})" if times else both
