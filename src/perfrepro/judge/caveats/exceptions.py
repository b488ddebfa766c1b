"""Which of the exceptions that did not end a sample may have cost it work."""

import re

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


def swallowed(sample: Sample) -> list[Caught]:
    """A printed traceback counts only where no marker tells more about the same exception."""
    marked = {(caught.kinds[0], caught.where) for caught in sample.caught}
    printed = [one for stream in shown(sample) for one in stream.tracebacks]
    found = [*sample.caught, *(one for one in printed if (one.kinds[0], one.where) not in marked)]
    return [caught for caught in found if not _is_routine(caught)]


def ends_in_error(sample: Sample) -> bool:
    """A script may say that it cannot go on, and still end with status 0."""
    last = [stream.lines[-1] for stream in shown(sample) if stream.lines]
    return any(
        not line.early and (line.level == "E" or (not line.level and _ERROR.match(line.text)))
        for line in last
    )
