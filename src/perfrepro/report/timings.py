"""Every time that was measured, as a table; and as a sentence where there is no verdict."""

from collections.abc import Sequence
from typing import Any

from perfrepro.model.case import Reader
from perfrepro.model.reasons.measuring import EnvironmentUnavailable
from perfrepro.model.timing import Calls, Timing
from perfrepro.report import view
from perfrepro.report.wording import as_json, clause
from perfrepro.report.wording.numbers import duration, listing

_MOST_NAMED, _MOST_OPEN = 3, 10  # in a sentence, and in a table that is not folded
_MOST_LINES = 200


def _releases(one: Timing, every: Sequence[Timing]) -> str:
    """Those in which the sides differ."""
    own = one.releases.items()
    named = [f"{n} {v}" for n, v in own if any(other.releases.get(n) != v for other in every)]
    return ", ".join(name.replace("python ", "Python ") for name in named)


def _time(one: Timing) -> str:
    if one.failure:
        is_unbuilt = isinstance(one.failure, EnvironmentUnavailable)
        return "cannot be installed here" if is_unbuilt else f"fails ({clause(one.failure)})"
    if one.high is None:
        return f"had not finished after {duration(one.seconds)}"
    return f"takes {duration(one.seconds)}"


def _name(one: Timing) -> str:
    return f"“{one.name}”" if one.name else "the script"


def sentence(every: Sequence[Timing]) -> str:
    """From a lower-case letter on, and without a full stop."""
    names, parts = {one.name for one in every}, []
    unended = [one for one in every if one.high is None][:1]
    # One process is no ground for setting a time beside others that have more.
    least = min(max(one.processes for one in every), 2)
    ended = [one for one in every if one.high and one.processes >= least][
        : _MOST_NAMED - len(unended)
    ]
    for number, one in enumerate((*ended, *unended)):
        releases, is_again = _releases(one, every), number and len(names) == 1 and one.high
        is_rest = not (one.name or one.high) and ended and ended[0].by_stopwatch
        name = "the rest of the script" if is_rest else _name(one)
        said = duration(one.seconds) if is_again else f"{name} {_time(one)}"
        parts.append(said + (f" with {releases}" if releases else ""))
    return listing(parts) + "; the table has the rest" * bool(every[len(parts) :])


def calls(found: Calls | None) -> str:
    if found is None:
        return ""
    slowest = listing(map(duration, found.slowest))
    return f"{found.count:,} calls: mean {duration(found.mean)}, slowest {slowest}"


def _row(one: Timing, every: Sequence[Timing]) -> tuple[object, ...]:
    spread = (
        f"{duration(one.low)} to {duration(one.high)}" if one.high and one.processes > 1 else ""
    )
    name = one.name or "the whole script"
    time = _time(one).removeprefix("takes ")
    return (
        view.strong(name) if one.is_chosen else name,
        _releases(one, every),
        time,
        spread,
        one.processes or "",
        calls(one.calls),
    )


def table(every: Sequence[Timing]) -> view.Part | None:
    """Unless the verdict has said it all."""
    if all(one.is_chosen and not one.calls for one in every) and len(every) < _MOST_NAMED:
        return None
    header = ("Timed", "With", "Median", "Range", "Processes", "After its first call")
    found = view.table(header, (_row(one, every) for one in every))
    return view.fold("Every timing", found) if every[_MOST_OPEN:] else found


def as_printed(every: Sequence[Timing]) -> list[dict[str, Any]]:
    keys = ("environment", "seconds", "low", "high")
    timed = (one for one in every if one.seconds is not None)
    return [
        {"name": one.name or "the whole script"}
        | {k: getattr(one, k) for k in keys}
        | {"calls": as_json(one.calls)}
        for one in timed
    ]


def remarks(said: Sequence[str], reader: Reader | None) -> view.Page:
    """What no reader of the verdict may miss about how the issue was read."""
    lines, read = reader.lines if reader else (), []
    if reader:
        who = f"A language model, {reader.model}," if reader.model else "A person or an agent"
        count = f"{len(lines)} lines of the code are" if lines[1:] else "1 line of the code is"
        whose = f"{count} not the reporter's" if lines else "The code is the reporter's"
        read = [f"{who} read the issue and chose what to measure. {whose}."]
    shown = "\n".join([*lines[:_MOST_LINES], *["…"] * bool(lines[_MOST_LINES:])])
    return view.page(
        view.paragraph(" ".join([*said, *read])) if said or read else None,
        view.fold("Lines that are not the reporter's", view.Code(shown) if lines else None),
    )
