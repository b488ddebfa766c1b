"""Subtracts one side's profile from the other's, and finds the function under which the gap lies.

Time that both sides spend in the same place cancels out, first in equal stacks and then in stacks
that only end alike, so that a new wrapper is not blamed for the old work beneath it.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from perfrepro.model.profile import TOP_LEVEL, Account, Function, Hot, Profile

_ENDINGS = (None, 8, 4, 3, 2, 1)  # how many of the innermost functions must be the same
_MOST, _LEAST_LISTED, _MOST_LISTED = 0.5, 0.05, 8
_PASSED_ON = 0.85  # of its share to one function, and that one stands for it
_SURE = 3  # standard errors
_PRECISION, _FEWEST_LOOKS, _MOST_LOOKS = 0.06, 150, 8000


class Place(NamedTuple):
    stack: tuple[Function, ...]
    waits: bool


Times = dict[Place, float]


def looks_needed(ratio: float | None) -> int:
    """A small gap is the difference of two large times."""
    gap = 1 - 1 / ratio if ratio else 1
    return round(min(max(0.25 / (_PRECISION * gap) ** 2, _FEWEST_LOOKS), _MOST_LOOKS))


def paired(fast: Profile, slow: Profile) -> Profile:
    """A function that has only moved within its package gets the slow side's file."""
    ours, theirs = set(fast.functions), set(slow.functions)
    alike = defaultdict[Function, list[Function]](list)
    for function in ours ^ theirs:
        alike[replace(function, file="")].append(function)
    pairs = (sorted(two, key=theirs.__contains__) for two in alike.values() if len(two) == 2)
    moved = {old: new for old, new in pairs if old in ours and new in theirs}
    return replace(fast, functions=tuple(moved.get(one, one) for one in fast.functions))


def times_of(profile: Profile | None) -> Times:
    found = defaultdict[Place, float](float)
    for one in profile.stacks if profile else ():
        assert profile
        stack = tuple(profile.functions[index] for index in one.functions)
        found[Place(stack, one.waits)] += one.share * profile.seconds
    return dict(found)


def _by_ending(times: Times, length: int | None) -> dict[Place, float]:
    found = defaultdict[Place, float](float)
    for place, seconds in times.items():
        found[_ending(place, length)] += seconds
    return found


def _ending(place: Place, length: int | None) -> Place:
    return Place(place.stack[-length:], place.waits) if length else place


def _left(ours: Times, theirs: Times, length: int | None) -> Times:
    own, other = _by_ending(ours, length), _by_ending(theirs, length)
    kept = {ending: 1 - other.get(ending, 0) / own[ending] for ending in own if own[ending] > 0}
    shares = {place: kept.get(_ending(place, length), 0) for place in ours}
    return {place: ours[place] * share for place, share in shares.items() if share > 1e-9}


def cancelled(slow: Times, fast: Times) -> tuple[Times, Times]:
    """What only the slow side spends, and what only the fast side does."""
    for length in _ENDINGS:
        slow, fast = _left(slow, fast, length), _left(fast, slow, length)
    return slow, fast


def _under(times: Times) -> Mapping[Function, float]:
    found = defaultdict[Function, float](float)
    for place, seconds in times.items():
        for function in set(place.stack):
            found[function] += seconds
    return found


def _variance(profile: Profile | None, seconds: float) -> float:
    if profile is None:
        return 0
    share = (min(seconds / profile.seconds, 1) * profile.looks + 2) / (profile.looks + 4)
    return profile.seconds**2 * share * (1 - share) / (profile.looks + 4)


class _Gap:
    def __init__(self, slow: Profile, fast: Profile | None) -> None:
        self._slow, self._fast, self._times = slow, fast, times_of(slow)
        self.seconds = slow.seconds - (fast.seconds if fast else 0)
        fast_times = times_of(fast)
        self._in_slow, self._in_fast = _under(self._times), _under(fast_times)
        self._added, self._saved = cancelled(self._times, fast_times)
        self.gross = dict(_under(self._added))

    def _holding(self, function: Function) -> Times:
        return {place: own for place, own in self._added.items() if function in place.stack}

    def net(self, function: Function) -> float:
        """A new function may do the work of one that is gone, or of its own caller or callee."""
        if function in self._in_fast:
            saved = (own for place, own in self._saved.items() if function in place.stack)
        else:
            near = {f for place in self._times if function in place.stack for f in place.stack}
            saved = (
                own
                for place, own in self._saved.items()
                if place.stack[-1] in near or place.stack[-1] not in self._in_slow
            )
        return self.gross.get(function, 0) - sum(saved)

    def is_sure(self, function: Function, seconds: float) -> bool:
        variance = _variance(self._slow, self._in_slow[function])
        variance += _variance(self._fast, self._in_fast.get(function, 0))
        return seconds > _SURE * math.sqrt(variance)

    def depth(self, function: Function) -> float:
        """A function that is called back, as a lambda of its own is, counts where it works."""
        depths = (
            (len(stack) - 1 if stack[-1] == function else stack.index(function)) * own
            for (stack, _), own in self._holding(function).items()
        )
        return sum(depths) / self.gross[function]

    def beneath(self, function: Function) -> Mapping[Function, float]:
        inner = defaultdict[Place, float](float)
        for (stack, waits), own in self._holding(function).items():
            rest = stack[stack.index(function) + 1 :]
            inner[Place(tuple(one for one in rest if one != function), waits)] += own
        return _under(inner)

    def hot(self, function: Function, seconds: float) -> Hot:
        holding, half = self._holding(function), self.gross[function] / 2
        chains = defaultdict[tuple[Function, ...], float](float)
        for place, own in holding.items():
            chains[place.stack[1 : place.stack.index(function)]] += own
        return Hot(
            function,
            callers=max(chains, key=chains.__getitem__)[::-1],
            slow_seconds=self._in_slow[function],
            fast_seconds=self._in_fast.get(function, 0.0)
            if self._fast and self._fast.looks
            else None,
            share=min(max(seconds / self.seconds, 0), 1),
            is_own=sum(own for p, own in holding.items() if p.stack[-1] == function) > half,
            waits=sum(own for place, own in holding.items() if place.waits) > half,
        )

    def listed(self, within: Mapping[Function, float]) -> Iterable[Hot]:
        large = [f for f, own in within.items() if own > _LEAST_LISTED * self.seconds]
        for function in sorted(large, key=lambda one: -within[one]):
            deeper = self.beneath(function).values()
            is_passed_on = max(deeper, default=0) > _PASSED_ON * self.gross[function]
            if not is_passed_on and self.is_sure(function, within[function]):
                yield self.hot(function, min(within[function], self.net(function)))


def account(slow: Profile, fast: Profile | None) -> Account:
    """The seconds of both must be those of the same amount of timed code."""
    fast = fast and paired(fast, slow)
    gap = _Gap(slow, fast)
    if gap.seconds <= 0:
        return Account(slow, fast)
    top = next(one for one in slow.functions if one.name == TOP_LEVEL and not one.is_native)
    most = _MOST * gap.seconds
    nets = {one: gap.net(one) for one, own in gap.gross.items() if own > most}
    holders = [one for one, net in nets.items() if net > most and gap.is_sure(one, net)]
    holder = max(holders, key=gap.depth, default=top)
    first = gap.hot(holder, nets.get(holder, 0))
    is_spread = holder == top and not (holders and first.is_own)
    hot = [*([] if is_spread else [first]), *gap.listed(gap.beneath(holder))]
    return Account(slow, fast, tuple(hot[:_MOST_LISTED]), is_spread)
