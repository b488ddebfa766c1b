"""Where is the added time? A profile of each side, apart from any timed sample, subtracted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.version import Version

from perfrepro.engine.opening import open_recorder
from perfrepro.engine.recorder import Recorder
from perfrepro.judge import hot as subtracting
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.explanation import Explanation, Profiled
from perfrepro.model.frameworks import main_package
from perfrepro.model.judgement import Judgement
from perfrepro.model.profile import GENERATED, TOP_LEVEL, Account, Function, Hot, Profile, Stack
from perfrepro.model.progress import ONGOING
from perfrepro.model.reasons.diagnosis import TooShortToProfile
from perfrepro.profiling.profiler import NoProfile, Profiler, open_profiler
from perfrepro.report.wording import clause
from perfrepro.steps.causes.operators import differing_operators
from perfrepro.steps.inquiry import Inquiry, NoAnswer
from perfrepro.steps.session import Session
from perfrepro.steps.slowdown import Slowdown

_FEWEST_LOOKS = 100
_DWARFED, _FEW_LOOKS = 20, 10  # a ratio from which the fast side's functions hardly matter


def _with_calls(found: Account, profiler: Profiler, cells: Sequence[Cell]) -> Account:
    """Only Python's calls can be counted. A count that fails costs nothing but itself."""
    holder = found.holder and found.holder.function
    if len(cells) < 2 or not holder or holder.is_native or holder.name == TOP_LEVEL:
        return found
    functions = [one.function for one in found.hot if not one.function.is_native]
    try:
        slow, fast = (profiler.calls(cell, functions) for cell in cells)
    except NoProfile:
        return found

    def counted(one: Hot) -> Hot:
        moved = [f for f in fast if replace(f, file=one.function.file) == one.function]
        there = moved[0] if len(moved) == 1 and moved[0] not in slow else one.function
        calls = slow.get(one.function)
        return replace(one, slow_calls=calls, fast_calls=fast.get(there, 0)) if calls else one

    return replace(found, hot=tuple(map(counted, found.hot)))


def _of_dwarfed(profiler: Profiler, cell: Cell, expected: float | None) -> Profile:
    """One that is too short for a profile has all its time at the top."""
    try:
        return profiler.profile(cell, _FEW_LOOKS, expected)
    except NoProfile as error:
        if error.reason != TooShortToProfile():
            raise
        return Profile((Function(TOP_LEVEL, ""),), (Stack((0,), 1),), 0, 1)


def _is_by_operator(found: Account, recorder: Recorder, cells: Sequence[Cell]) -> bool:
    """Generated code and a GPU's kernels have no symbols. A framework's trace has no spans."""
    is_generated = any(one.function.file == GENERATED for one in found.hot[:1])
    are_apart = len({cell.name for cell in cells}) == len(cells)
    return are_apart and (is_generated or recorder.turn.gpu is not None)


def accounts(
    session: Session,
    claim: Claim,
    judged: Judgement | None,
    environments: dict[str, Environment],
    traced: bool = True,
    alone: float | None = None,
) -> Iterator[Account]:
    """Ever fuller ones. Without `judged` it is of the slow side, which takes `alone` seconds.

    If `traced`, it has the operators where functions cannot tell. Raises NoProfile.
    """
    cells = claim.sides if judged else (claim.slow,)
    is_time = judged and claim.metric != "printed" and judged.slope is None
    measured = (judged.slow_seconds, judged.fast_seconds) if judged and is_time else (alone, None)
    wanted = subtracting.looks_needed(judged.ratio if judged else None)
    ratio = (judged.ratio if judged else None) or 1
    each = (Claim(session.name, "profile", "cell", "", claim.metric, cell) for cell in cells)
    block = session.block(list(each))
    used = {name: environments[name] for name in block.environments}
    with (
        open_recorder(block, used, session.options.conditions) as recorder,
        open_profiler(recorder, claim.metric) as profiler,
    ):
        profiles: list[Profile] = []
        for cell, seconds in zip(cells, measured, strict=False):
            session.say(f"{cell.name}: profiling{ONGOING}")
            expected = seconds if claim.metric == "total" else None
            if profiles and ratio > _DWARFED and seconds:
                one = _of_dwarfed(profiler, cell, expected)
            else:  # the fast side's errors weigh less by as much as it is faster
                looks = max(wanted / ratio, _FEWEST_LOOKS) if profiles else wanted
                one = profiler.profile(cell, round(looks), expected)
            profiles.append(replace(one, seconds=seconds or one.seconds))
        found = subtracting.account(profiles[0], profiles[1] if judged else None)
        yield found
        found = _with_calls(found, profiler, cells)
        yield found
        if traced and _is_by_operator(found, recorder, cells):
            yield replace(found, operators=differing_operators(recorder, cells, None, session.say))


def last_account(
    session: Session,
    claim: Claim,
    judged: Judgement | None,
    environments: dict[str, Environment],
    traced: bool = True,
) -> Account | None:
    if claim.slow.gauge:  # whose verdict has its own account
        return None
    try:
        return list(accounts(session, claim, judged, environments, traced))[-1]
    except NoProfile as error:
        session.say(f"no function is named, as {clause(error.reason)}")
        return None


def _with_subject(found: Profiled, known: Explanation) -> Profiled:
    """Of the libraries that the code uses, it is about the one that it calls on the way there."""
    real, first = known.real, found.account and found.account.hot[:1]
    if real.good or not (first and real.claim):
        return found
    environment = real.environments[real.claim.slow.environment]
    for function in (*first[0].callers[::-1], first[0].function):
        if function.package and (release := environment.packages.get(function.package)):
            package = main_package(function.package)
            return replace(found, package=package, release=Version(release).public)
    return found


def hot(inquiry: Inquiry, known: Explanation) -> Iterator[Profiled]:
    slowdown = Slowdown(inquiry, known.real)
    judged = known.real.judged if known.real.is_real else None
    claim, built = slowdown.claim, slowdown.environments
    own = [one.seconds for one in known.real.timings if one.environment == claim.slow.environment]
    alone = own[0] if len(own) == 1 and not judged else None
    try:
        for found in accounts(inquiry.session, claim, judged, built, alone=alone):
            yield _with_subject(Profiled(account=found), known)
    except NoProfile as error:
        raise NoAnswer(error.reason) from None
