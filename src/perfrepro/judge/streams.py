"""A stream's lines as a terminal shows them, without warnings, tracebacks and log prefixes."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from perfrepro.model.facts import Caught
from perfrepro.model.outputs import Stream
from perfrepro.model.sample import Sample

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PYTHON_WARNING = re.compile(r"\S.*:\d+: \w*Warning: ")
# glog, as TensorFlow, XLA and torch write it.
_NATIVE_LOG = re.compile(
    r"(?:\[rank\d+\]:)?\[?[IWEF]\d{0,4} [\d :.]*[\w/.-]+\.(?:cc|cpp|cu|h):\d"
    r"|(?:\[rank\d+\]:)?[IWEF]\d{4} [\d :.]*\S*(?:torch|jax|tensorflow|xla_bridge)\S*\.py:\d"
    r"|[-\d]{10} [\d:.]+: [IWEF] "
)
_STAMP = (
    r"(?P<day>\d{4}[-/]\d\d[-/]\d\d)"
    r"(?:[ T_]\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?)?"
)
_STAMPS = re.compile(rf"(?:\b(?:time|ts|timestamp)=\"?)?(?<![\w.]){_STAMP}")
_STAMP_AND_IDS = re.compile(
    rf"^\[?{_STAMP}(?:[\s|\[\]-]+\d+)+(?=[\s|\]-]+[A-Za-z])"
)  # of processes
_LEVEL = r"DEBUG|INFO|WARN(?:ING)?|ERROR|CRITICAL|SUCCESS"
_PREFIX = re.compile(
    r"(?P<letter>[IWEF])\d{4} [\d :.]*\S+:\d+\] |"
    rf"(?P<level>{_LEVEL}):[\w.]+:|[^=]{{0,60}}?\b(?P<later>{_LEVEL})\b[\]\s|:-]*"
    r"(?:[\w.<>]+:[\w<>]+:\d+ - )?|\W*(?P<word>[Ww]arning|\w+Warning)\b\W*"
)
_OPENS_CRASH = re.compile(
    r"Exception in thread |Process [\w-]+(?:-\d+)?:$|Task exception was never"
)
_DAY = 86_400  # seconds
_FRAME = re.compile(r'\s+File "(.*)", line (\d+)')
_NOT_THE_USERS = re.compile(r"-packages/|/lib/python3|/perfrepro/probe/|^<(?!string)")


@dataclass(frozen=True)
class Line:
    text: str
    early: bool  # written while half of the work still lay ahead
    on_stderr: bool
    level: str = ""  # W if it was logged as a warning, E as an error or worse
    redrawn: bool = False  # as a progress bar is

    @property
    def warns(self) -> bool:
        return bool(self.level)


@dataclass(frozen=True)
class Shown:
    lines: tuple[Line, ...]
    tracebacks: tuple[Caught, ...]  # those through the user's code


def _rows(stream: Stream, warnings: tuple[str, ...]) -> Iterator[tuple[str, bool, bool]]:
    """Each with whether it came early, and whether it was redrawn."""
    for part, early in ((stream.head, stream.early), (stream.tail, 0)):
        for warning in warnings:
            part = part.replace(warning, "\n" * len(warning))
        offset = 0
        for row in part.split("\n"):
            offset += len(row) + 1
            # A progress bar draws over its line, and how often is a matter of time.
            frames = [one for one in re.split("[\r\b]+", _COLOURS.sub("", row)) if one.strip()]
            if frames:
                yield frames[-1].rstrip(), offset <= early, bool(re.search("[\r\b].", row))


def _traceback(before: str, frames: list[str], last: str) -> Caught | None:
    places = [found.groups() for row in frames if (found := _FRAME.match(row))]
    own = [
        f"{path.rpartition('/')[2]}:{n}" for path, n in places if not _NOT_THE_USERS.search(path)
    ]
    at_shutdown = before.startswith("Exception ignored") and "atexit" not in before
    if at_shutdown or not (own or _OPENS_CRASH.match(before)):
        return None
    kind = re.match(r"(?:\w+\.)*(\w+)", last)
    return Caught((kind[1] if kind else "exception",), own[0] if own else "", "traceback")


@functools.lru_cache(maxsize=256)
def _shown(
    stream: Stream, warnings: tuple[str, ...], on_stderr: bool, today: frozenset[str]
) -> Shown:
    def unstamped(stamp: re.Match[str]) -> str:
        return " " if stamp["day"].replace("/", "-") in today or not today else stamp[0]

    rows = list(_rows(stream, warnings))[::-1]
    lines: list[Line] = []
    tracebacks: list[Caught] = []
    before = ""
    while rows:
        text, early, redrawn = rows.pop()
        if text.endswith("Traceback (most recent call last):"):
            frames = []
            while rows and rows[-1][0].startswith(" "):
                frames.append(rows.pop()[0])
            tracebacks += filter(None, [_traceback(before, frames, rows.pop()[0] if rows else "")])
        elif _PYTHON_WARNING.match(text[:1000]):
            if rows and re.match(r"  [^\s\d\[.-]", rows[-1][0]):
                rows.pop()  # the line of code that it quotes
        elif not (_NATIVE_LOG.match(text) or _OPENS_CRASH.match(text)):
            plain = _STAMPS.sub(unstamped, _STAMP_AND_IDS.sub(unstamped, text))
            prefix = _PREFIX.match(plain)
            level = (
                (prefix["letter"] or prefix["level"] or prefix["later"] or "W") if prefix else ""
            )
            level = {"W": "W", "E": "E", "C": "E", "F": "E"}.get(level[:1], "")
            plain = plain[prefix.end() :] if prefix else plain
            lines.append(Line(plain, early, on_stderr, level, redrawn))
        before = text
    return Shown(tuple(lines), tuple(tracebacks))


def _days(sample: Sample) -> frozenset[str]:
    """The dates that a clock showed anywhere while it ran. Any other is no time stamp."""
    moments = range(int(sample.begun) - _DAY, int(sample.begun + sample.wall) + 2 * _DAY, _DAY)
    return frozenset(date.fromtimestamp(one).isoformat() for one in moments if sample.begun)


def shown(sample: Sample) -> tuple[Shown, Shown]:
    """Of standard output, and of standard error."""
    today = _days(sample)
    return (
        _shown(sample.stdout or Stream(), sample.warnings, False, today),
        _shown(sample.stderr or Stream(), sample.warnings, True, today),
    )
