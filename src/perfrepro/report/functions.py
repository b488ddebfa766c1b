"""Where the added time is: its sentence, its table, and its JSON."""

from typing import Any

from perfrepro.model.finding import Operator
from perfrepro.model.profile import GENERATED, TOP_LEVEL, Account, Function, Hot
from perfrepro.report import view
from perfrepro.report.wording.numbers import duration, factor

_NEARLY_ALL, _MOST = 0.9, 0.5
_AS_OFTEN = 1.1
_LONGEST_NAME = 90
METHOD = (
    "From processes that were sampled apart from any timing, scaled to the measured times. A "
    "function's time includes all that it calls. Its share leaves out time that the fast side "
    "spends on the same work elsewhere."
)


def _name(function: Function) -> view.Span:
    name = function.name
    return view.code(name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}")


def _is_top(function: Function) -> bool:
    return function.name == TOP_LEVEL


def _is_driver(function: Function) -> bool:
    return function.library.startswith("libcuda.so")


def operator_label(operator: Operator, longest: int = 80) -> str:
    return operator.name[:longest] + " (on the GPU)" * operator.on_gpu


def label(function: Function) -> str:
    if function.is_stripped:
        return "generated code" if function.file == GENERATED else function.library
    return "the timed code" if _is_top(function) else function.name


def _place(hot: Hot) -> view.Text:
    function = hot.function
    owner = f" of {function.package}" if function.package else ""
    if not function.is_native:
        return view.text(_name(function), owner or f" of {function.file}")
    caller = next((one for one in hot.callers if not one.is_native), None)
    under = view.text(", under ", _name(caller)) if caller else ()
    if _is_driver(function):  # its caller may only be waiting for what others started
        return view.text("the GPU's driver, which starts the GPU's work and waits for it")
    if function.file == GENERATED:
        return view.text("machine code from a JIT compiler", under)
    if function.is_stripped:
        return view.text("unnamed native code in ", view.code(function.library), owner, under)
    return view.text(
        "the native function ", _name(function), owner or f" of {function.library}", under
    )


def _calls(hot: Hot) -> str:
    """Where they explain the gap."""
    if hot.slow_calls and hot.fast_calls == 0:
        return ", which the fast side does not call under that name"
    if not (hot.slow_calls and hot.fast_calls):
        return ""
    often = hot.slow_calls / hot.fast_calls
    if 1 / _AS_OFTEN < often < _AS_OFTEN:
        return ", which is called as often, but takes longer" * hot.is_own
    explained = (often - 1) * (hot.fast_seconds or hot.slow_seconds / often)
    is_cause = explained > _MOST * (hot.slow_seconds - (hot.fast_seconds or 0))
    return f", which is called {factor(often)} times as often" if is_cause else ""


def _operator(account: Account) -> view.Text:
    added = [one.slow - one.fast for one in account.operators]
    if not added or added[0] <= _MOST * sum(one for one in added if one > 0):
        return ()
    what = "that adds the most" if account.fast else "that takes the longest"
    return view.text(f"; the operator {what} is ", view.code(account.operators[0].name[:80]))


def _largest(account: Account, among: tuple[Hot, ...], what: str = "part") -> view.Text:
    largest = max(among, key=lambda one: one.share, default=None)
    if largest and largest.share >= 0.1:
        return view.text(f"; the largest {what} ({largest.share:.0%}) is in ", _place(largest))
    return ()


def _waits_for_gpu(account: Account) -> bool:
    """The trace is of the whole process, so the profile of what was timed must agree."""
    waiting = (one for one in account.hot if one.waits or _is_driver(one.function))
    is_idle = max((one.share for one in waiting), default=0) > _MOST
    return is_idle and any(one.on_gpu for one in account.operators)


def sentence(account: Account, line: view.Text = ()) -> view.Text:
    """Empty if the profile shows nothing. `line` is where the script's own code is busiest."""
    holder, whose = account.holder, "the added time" if account.fast else "its time"
    if _waits_for_gpu(account):
        return view.text(f"Most of {whose} is work on the GPU", _operator(account), ".")
    if holder is None:
        if not account.is_spread:
            return ()
        rest = _largest(account, account.hot)
        busiest = max(account.hot, key=lambda one: one.slow_seconds, default=None)
        if not rest and busiest and busiest.slow_seconds > _MOST * account.slow.seconds:
            rest = view.text("; the slow side spends most of its time in ", _place(busiest))
        return view.text(f"No single function holds most of {whose}", rest, _operator(account), ".")
    lead = whose if holder.share >= _NEARLY_ALL else f"most of {whose} ({holder.share:.0%})"
    lead = f"{lead[0].upper()}{lead[1:]} is {'spent waiting ' * holder.waits}in "
    if _is_top(holder.function) and not holder.function.is_native:
        return view.text(lead, "the timed code itself, and in no library's function", line, ".")
    working = tuple(one for one in account.hot if not one.waits)
    if holder.waits and (work := _largest(account, working, "part that is work")):
        return view.text(lead, _place(holder), work, _operator(account), ".")
    spread = view.text(", spread over what it calls", _largest(account, account.hot[1:]))
    rest = view.text(_calls(holder)) or (() if holder.is_own else spread)
    return view.text(lead, _place(holder), rest, _operator(account), ".")


def _count(calls: float | None) -> str:
    return "" if calls is None else f"{calls:,.0f}" if calls >= 10 else f"{calls:.2g}"


def table(account: Account) -> view.Table | None:
    rows = (
        (
            label(one.function) if one.function.is_stripped else _name(one.function),
            "" if one.function.file == GENERATED else one.function.file,
            duration(one.slow_seconds) + " (waiting)" * one.waits,
            duration(one.fast_seconds),
            f"{one.share:.0%}",
            " against ".join(filter(None, map(_count, (one.slow_calls, one.fast_calls)))),
            view.joined((view.code(label(caller)[-60:]) for caller in one.callers[:3]), " ← "),
        )
        for one in account.hot
    )
    times = ("Slow side", "Fast side", "Of the gap") if account.fast else ("Time", "", "Share")
    return view.table(("Function", "File", *times, "Calls", "Called from"), rows)


def operators(account: Account) -> view.Table | None:
    rows = (
        (operator_label(one), duration(one.slow), duration(one.fast) if account.fast else "")
        for one in account.operators
    )
    return view.table(("Operator, in the whole process", "Slow side", "Fast side"), rows)


def fold(account: Account | None) -> view.Fold | None:
    if not (account and (account.hot or account.operators)):
        return None
    title = "Where the added time is" if account.fast else "Where the time is"
    return view.fold(title, table(account), operators(account), view.paragraph(METHOD))


def as_printed(account: Account | None) -> list[dict[str, Any]]:
    return [
        {
            "function": one.function.name,
            "callers": [caller.name for caller in one.callers if not caller.is_stripped],
            "library": one.function.library,
            "package": one.function.package,
            "file": one.function.file,
            "native": one.function.is_native,
            "slow_seconds": one.slow_seconds,
            "fast_seconds": one.fast_seconds,
            "share": one.share,
            "slow_calls": one.slow_calls,
            "fast_calls": one.fast_calls,
        }
        for one in (account.hot if account else ())
    ]
