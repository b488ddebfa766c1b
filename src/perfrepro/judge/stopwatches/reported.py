"""Finds the reporter's figure for each stopwatch."""

import itertools
import re
from collections.abc import Callable, Sequence
from statistics import median_low

from perfrepro.judge.stopwatches.lines import PER_LOOP, key, says_nothing
from perfrepro.judge.stopwatches.naming import Named
from perfrepro.judge.stopwatches.speed_words import Words, words_in
from perfrepro.model.stopwatch import Figure

Found = dict[int, list[Figure]]  # by stopwatch: one figure for each time that the output was pasted


def _squeezed(code: str) -> str:
    return re.sub(r"[\s;'\"]", "", code)


def _in_turn(indices: Sequence[int], figures: Sequence[Figure], named: Sequence[Named]) -> Found:
    """A paste may be cut off, or hold the output of several runs."""
    counts = [1 if named[n].label == PER_LOOP else named[n].stopwatch.count for n in indices]
    if len(indices) == 1 and counts[0] > 1:
        return {indices[0]: [_middle(figures[1:] or figures)]}
    if len(figures) == sum(counts) > len(indices):  # a line for each span
        turns = [named[index].stopwatch for index in indices]
        if all(a.ended <= b.begun for a, b in itertools.pairwise(turns)):
            ends = [sum(counts[: n + 1]) for n in range(len(counts))]
            return {index: [figures[end - 1]] for index, end in zip(indices, ends, strict=True)}
        return {index: [one] for index, one in zip(indices, figures[-len(indices) :], strict=True)}
    if len(figures) > len(indices) and len(figures) % len(indices):
        return {}
    every = {index: list(figures[n :: len(indices)]) for n, index in enumerate(indices)}
    return {index: some for index, some in every.items() if some}


def _middle(figures: Sequence[Figure]) -> Figure:
    value = median_low(one.value for one in figures)
    return next(one for one in figures if one.value == value)


def _by_code(named: Sequence[Named], figures: Sequence[Figure]) -> Found:
    groups: dict[tuple[int, ...], list[Figure]] = {}
    for figure in figures:
        code = _squeezed(re.sub(r"^\s*%%?time(?:it)?(?:\s+-[nr]\s*\d+|\s+-\w)*", "", figure.code))
        code = code or _squeezed(figure.label)
        texts = [[one.stopwatch.code, *one.stopwatch.calls[:1]] for one in named]
        headed = [n for n, one in enumerate(named) if code and code == _squeezed(one.heading)]
        exact = [n for n, own in enumerate(texts) if code in map(_squeezed, own)]
        within = [n for n, own in enumerate(texts) if own[1:] and _squeezed(own[1]) in code]
        groups.setdefault(tuple(exact or within or headed), []).append(figure)
    groups.pop((), None)
    return {n: f for group, some in groups.items() for n, f in _in_turn(group, some, named).items()}


def _by_label(named: Sequence[Named], figures: Sequence[Figure]) -> Found:
    def plain(label: str, one: Named) -> str:
        return re.sub(r"\s*\d+", "", key(label)) if "#" in (one.label or "") else key(label)

    groups: dict[str, list[int]] = {}
    for index, one in enumerate(named):
        if one.label is not None:
            groups.setdefault(plain(one.label, one), []).append(index)
    found: Found = {}
    for label, indices in groups.items():
        fitting = [f for f in figures if plain(f.label, named[indices[0]]) == label]
        is_whole = len(fitting) >= len(indices) or label not in ("", PER_LOOP)
        found |= _in_turn(indices, fitting, named) if fitting and is_whole else {}
    return found


def _by_order(named: Sequence[Named], figures: Sequence[Figure]) -> Found:
    bare = [one for one in figures if says_nothing(one.label) or one.code]
    fitting = len(bare) and not len(bare) % len(named)
    return _in_turn(range(len(named)), bare, named) if fitting else {}


def _by_words(words: Sequence[Words], figures: Sequence[Figure]) -> Found:
    """As in "NumPy takes 2 ms, and torch 30 ms"."""
    found: Found = {}
    shared = set.intersection(*(set(one) for one in words))
    for figure in figures:
        said = words_in(figure.label)
        fits = [
            sum(one.get(word, 0) * (0.5 if word in shared else 1) for word in said) for one in words
        ]
        if max(fits) > sorted([0.0, *fits])[-2] + 0.2:
            found.setdefault(fits.index(max(fits)), []).append(figure)
    return found


def figures_for(named: Sequence[Named], words: Sequence[Words], figures: Sequence[Figure]) -> Found:
    """By the way of matching that covers most. Ways are not mixed, as their units may differ."""
    usual = [one for one in named if one.statistic != "first"]
    ways: list[Callable[[], Found]] = [
        lambda: _by_code(usual, figures),
        lambda: _by_label(usual, figures),
        lambda: _by_order(usual, figures),
    ]
    found = max((way() for way in ways), key=len) if usual else {}
    if len(found) < min(2, len(usual)):
        found = max(found, _by_words(words[: len(usual)], figures), key=len)
    return found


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
