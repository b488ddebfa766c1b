"""Work that a side's time does not hold, though the side ended well."""

import re
from collections.abc import Iterator

from perfrepro.judge.caveats.caveat import Caveat, Grounds
from perfrepro.judge.readings import stopwatch_in
from perfrepro.judge.streams import shown
from perfrepro.model.facts import Caught
from perfrepro.model.sample import Sample

# These are how a loop, a wait or a program is told to end.
_SIGNALS = {
    *("StopIteration", "StopAsyncIteration", "GeneratorExit", "SystemExit", "KeyboardInterrupt"),
    *("CancelledError", "Empty", "Full", "EOFError", "OutOfRangeError", "FileExistsError"),
}
# Python asks forgiveness for these in place of checking first.
_ASKED = {"LookupError", "ValueError", "AttributeError", "ArithmeticError", "TypeError"}
# These answer with their exit status, or only tidy up.
_ASKING_PROGRAMS = {
    *("nvidia-smi", "nvcc", "git", "which", "command", "type", "test", "grep", "diff", "cmp", "ls"),
    *("lscpu", "free", "uname", "sysctl", "pgrep", "pkill", "kill", "rm", "mkdir", "clear", "cls"),
}
_ERROR = re.compile(
    r"\W*(error|fatal|failed|abort\w*)\b\W*[a-z]|.*\b(not found|no such file)\b", re.I
)
_HOUSEKEEPING = re.compile(
    r"|import|_?(set|enable|disable|use|config|init|register|seed|manual_seed|filter|get|is|list"
    r"|check|version|clear|reset|empty|sync|sched|nice|update|import|find_spec|simplefilter).*"
    r"|remove|unlink|rmtree|rmdir|mkdir|makedirs|kill|terminate|shutdown|chmod|reconfigure"
    r"|int|float|next|index|pop|open|stat"
)


def _is_routine(caught: Caught) -> bool:
    """Whether ordinary code raises and catches this as part of its work."""
    kinds, narrow = set(caught.kinds), caught.by == "narrow"
    if kinds & _SIGNALS or caught.reaction == "retries":  # running out of tries is noted apart
        return True
    if caught.by == "process":
        return caught.operation in _ASKING_PROGRAMS
    if caught.by not in ("narrow", "broad"):
        return False
    carries_on = caught.reaction in ("works", "assigns")
    if "ImportError" in kinds and carries_on:
        return True
    nearby = not {"own", "library"} & set(caught.through)
    asked = kinds & _ASKED and nearby and (caught.reaction != "tells" or not caught.skips)
    if narrow and (carries_on or caught.own_kind or asked):
        return True
    unharmed = not caught.skips and (caught.reaction != "leaves" or "ImportError" not in kinds)
    return (
        unharmed
        and bool(_HOUSEKEEPING.fullmatch(caught.operation))
        and not (caught.reaction == "leaves" and caught.operation in ("open", "stat"))
    )


def _swallowed(sample: Sample) -> list[Caught]:
    """A printed traceback counts only where no marker tells more about the same exception."""
    marked = {caught.kinds[0] for caught in sample.caught}
    printed = [one for stream in shown(sample) for one in stream.tracebacks]
    found = [*sample.caught, *(one for one in printed if one.kinds[0] not in marked)]
    return [caught for caught in found if not _is_routine(caught)]


def _told(caught: Caught) -> str:
    kind, where = caught.kinds[0], f" at {caught.where}" if caught.where else ""
    if caught.by == "process":
        return f"started {caught.operation}{where}, which ended with {kind}"
    if caught.by == "task":
        return f"has a task that failed with {kind}{where}, and never asked for its result"
    return f"{'printed a traceback of' if caught.by == 'traceback' else 'caught'} {kind}{where}"


def _is_timed(caught: Caught, grounds: Grounds) -> bool:
    """Whether it may have been caught under a stopwatch whose time decides the verdict."""
    for side, cell in enumerate(grounds.claim.sides):
        found = stopwatch_in(grounds.samples(side)[0], cell.span)
        if found and found.caught and grounds.changes_with(side):
            return True
    return caught.by in ("task", "process") and grounds.finds_no_gap


def swallowed(grounds: Grounds) -> Iterator[Caveat]:
    sides = range(len(grounds.claim.sides))
    found = [
        {(one.kinds[0], one.operation): one for s in grounds.samples(side) for one in _swallowed(s)}
        for side in sides
    ]
    for side in sides:
        for key, caught in list(found[side].items())[:2]:
            everywhere = all(key in other for other in found)
            if everywhere and side:
                continue
            who = grounds.name(side) + ", like the other," * everywhere
            if len({cell.name for cell in grounds.claim.sides}) == 1:
                who = "The script"
            if caught.reaction == "works":
                text = "and went another way, so it may not measure what it is meant to."
                yield Caveat(f"{who} {_told(caught)} {text}", overturns=False)
                continue
            # Equal results show that an exception which the code expects cost it no work.
            expected = caught.by == "narrow" or "ImportError" in caught.kinds
            excused = expected and grounds.judged.outputs == "match"
            text = "so it may have skipped work. Mend that error, or let it end the run."
            overturns = grounds.finds_no_gap if everywhere else grounds.changes_with(side)
            if grounds.claim.slow.span:
                overturns = _is_timed(caught, grounds)
            yield Caveat(f"{who} {_told(caught)}, {text}", overturns and not excused)


def _ends_in_error(sample: Sample) -> bool:
    last = [stream.lines[-1] for stream in shown(sample) if stream.lines]
    return any(
        not line.early and (line.level == "E" or (not line.level and _ERROR.match(line.text)))
        for line in last
    )


def gave_up(grounds: Grounds) -> Iterator[Caveat]:
    """A script may say that it cannot go on, and still end with status 0."""
    sides = [side for side, cell in enumerate(grounds.claim.sides) if cell.script]
    ending = [side for side in sides if all(map(_ends_in_error, grounds.samples(side)))]
    if len(ending) == 1 and grounds.judged.outputs != "match":
        (side,) = ending
        if not any(map(_swallowed, grounds.samples(side))):
            text = "ends with an error message, so it may have skipped work. Mend that error."
            yield Caveat(f"{grounds.name(side)} {text}", grounds.changes_with(side))


def left_running(grounds: Grounds) -> Iterator[Caveat]:
    sides = range(len(grounds.claim.sides))
    leaving = [side for side in sides if any(s.left_running for s in grounds.samples(side))]
    for side in leaving if grounds.claim.metric == "total" else ():
        text = "left a process running, which its time does not include. Wait for it, or end it."
        alone = len(leaving) < len(sides)
        yield Caveat(f"{grounds.name(side)} {text}", alone and grounds.changes_with(side))
