"""A test for pytest, and the scripts that find its limit and try it.

Seconds depend on the machine. A ratio within one process and a count of calls hardly do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from perfrepro.errors import InputError
from perfrepro.exports.closures import module
from perfrepro.model.subject import Program, Subject

MARK = "perfrepro found "  # begins the line by which a script answers
LEAST_GAP = 2.0  # between the bad and the good side, so that each is 1.4 times from the limit
_OFTEN = 100
_LIGHT_CALL = 5e-6  # seconds, under the profiler
_RATIO = """

def seconds(run):
    loops = 1 + int(0.03 / timeit.timeit(run, number=1))
    return timeit.timeit(run, number=loops) / loops


def ratio(slow, fast):
    slow(), fast()  # first calls may compile, or fill a cache
    return statistics.median(seconds(slow) / seconds(fast) for _ in range(5))
"""
_CALLS = """

def profile(run):
    run()  # a first call may compile, or fill a cache
    profiler = cProfile.Profile()
    profiler.runcall(run)
    return pstats.Stats(profiler)
"""
_SURVEY_OF_CALLS = """
found, functions = profile(prepare()), {}
for (file, _, name), (_, calls, _, seconds, _) in found.stats.items():
    name += " in " + file.rpartition("/")[2]
    known = functions.get(name, (0, 0))
    functions[name] = known[0] + calls, max(known[1], seconds)
most = sorted(functions.items(), key=lambda one: -one[1][1])
answer = {"calls": found.total_calls, "seconds": found.total_tt, "functions": dict(most[:60])}
"""


@dataclass(frozen=True)
class Test:
    code: str
    limit: float
    bad: float
    good: float


def _answering(code: str, answer: str) -> str:
    return f'{code}\n{answer}\nprint("\\n{MARK}" + __import__("json").dumps(answer))\n'


def _head(subject: Subject, sides: Sequence[Program], about: str) -> str:
    if len(sides) == 1:
        return module(subject, sides, about, "import cProfile\nimport pstats") + f"\n{_CALLS}"
    return module(subject, sides, about, "import statistics\nimport timeit") + f"\n{_RATIO}"


def survey(subject: Subject, sides: Sequence[Program]) -> str:
    answer = _SURVEY_OF_CALLS if len(sides) == 1 else "answer = ratio(*prepare())"
    return _answering(_head(subject, sides, ""), answer)


def trial(test: Test, is_swapped: bool = False) -> str:
    """Answers whether it passes. If swapped, the fast code stands in the place of the slow."""
    swap = "given = prepare\nprepare = lambda: (given()[1], given()[1])\n" * is_swapped
    tried = "try:\n    test_performance()\n    answer = True\nexcept AssertionError as error:\n"
    own = "    if error.__traceback__.tb_next.tb_next:\n        raise\n    answer = False"
    return _answering(test.code, swap + tried + own)


def _between(bad: float, good: float) -> float:
    return float(f"{math.sqrt(bad * good):.2g}")


def on_ratio(
    subject: Subject, sides: Sequence[Program], bad: float, good: float, seen: str
) -> Test:
    if bad < good * LEAST_GAP:
        raise InputError(
            f"within one process the ratio is {bad:.2g} on the bad side and {good:.2g} on the "
            f"good one, and a test on less than a factor of {LEAST_GAP:g} would fail at random"
        )
    limit = _between(bad, good)
    test = f"\n\ndef test_performance():\n    assert ratio(*prepare()) < {limit:g}\n"
    about = f"The ratio was {bad:.3g} on the bad side and {good:.3g} on the good one. {seen}"
    return Test(_head(subject, sides, about) + test, limit, bad, good)


def _called_more(bad: dict[str, Any], good: dict[str, Any]) -> list[str]:
    """Those that hold most of the added time, and more by their count than by each call."""
    gap, found = bad["seconds"] - good["seconds"], []
    for name, (calls, seconds) in bad["functions"].items():
        before, spent = good["functions"].get(name, (0, 0))
        # A function that is new and is called once may well stay when the slowdown is mended.
        more = calls / max(before, 1)
        is_by_count = more >= LEAST_GAP and (not spent or more**2 >= seconds / spent)
        if gap > 0 and seconds - spent > gap / 2 and is_by_count:
            found.append(name)
    return found


def _has_many_more(bad: dict[str, Any], good: dict[str, Any]) -> bool:
    """So many light calls were added that they are the gap, though no one function holds it."""
    gap, added = bad["seconds"] - good["seconds"], bad["calls"] - good["calls"]
    is_by_count = (bad["calls"] / good["calls"]) ** 2 * good["seconds"] >= bad["seconds"]
    return bool(is_by_count and 0 < gap <= added * _LIGHT_CALL)


def on_calls(
    subject: Subject, sides: Sequence[Program], bad: dict[str, Any], good: dict[str, Any], seen: str
) -> Test:
    """All calls, where they tell the sides apart: no renaming can then make the test pass."""
    names = _called_more(bad, good)
    # One that the good side lacks must be called often, or it may just be a new step of the work.
    counted = [name for name in names if name in good["functions"]]
    counted += [name for name in names if bad["functions"][name][0] >= _OFTEN]
    if (names or _has_many_more(bad, good)) and bad["calls"] >= good["calls"] * LEAST_GAP:
        name, counts = "", (bad["calls"], good["calls"])
    elif counted:
        name = counted[0]
        counts = bad["functions"][name][0], good["functions"].get(name, [0])[0]
    else:
        raise InputError(
            "the gap does not come from more calls of any function, and one process cannot hold "
            "both sides for a ratio; a limit in seconds would depend on the machine"
        )
    limit = max(int(_between(counts[0], counts[1] or 1)), counts[1])
    check = f"assert profile(prepare()).total_calls <= {limit}"
    if name:
        function, _, file = name.rpartition(" in ")
        check = (
            "calls = sum(\n        counts[1]\n"
            "        for (file, _, name), counts in profile(prepare()).stats.items()\n"
            f"        if name == {function!r} and file.endswith({file!r})\n    )\n"
            f"    assert {'0 < ' * bool(counts[1])}calls <= {limit}  # mind a renaming"
        )
    which = f" of {name or names[0]}" if names else ""
    about = (
        f"The gap comes from more calls{which}. {'Its' if name else 'All'} calls were "
        f"{counts[0]:,} on the bad side and {counts[1]:,} on the good one. {seen}"
    )
    test = f"\n\ndef test_performance():\n    {check}\n"
    return Test(_head(subject, sides, about) + test, limit, *counts)
