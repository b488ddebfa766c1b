"""Findings from an observation. A cause below its least share is how healthy code looks, too."""

from collections import Counter
from collections.abc import Callable, Collection

from perfrepro.model.finding import NO_FRAMEWORK, Diagnosis, Finding
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.diagnosis import (
    CompiledAgain,
    DeviceWorksOn,
    GraphBreaks,
    HookMissing,
    LongCompile,
    ObservationDisturbed,
    Observed,
    RemedyFor,
    Seen,
    ThreadsOnCores,
    TimeLost,
)
from perfrepro.steps.causes.attribution import Attribution, Site
from perfrepro.steps.causes.observation import Observation

# The least share of the run, and the least seconds, for a finding.
_LEAST = {
    "compile-time": (0.5, 1.5),
    "recompile": (0.15, 0.2),
    "graph-breaks": (0.15, 0.2),
    "data-loading": (0.3, 0.1),
    "per-call-setup": (0.2, 0.1),
    "dispatch-overhead": (0.3, 0.1),
    "host-conversion": (0.3, 0.1),
    "debug-mode": (0.15, 0.1),
}
_FEW = 5
_LONG_COMPILE = 1.5  # seconds; a small model's step takes up to about one
_MANY_OPERATIONS = 300
Told = tuple[Site, Reason] | None  # where it shows, and how


def _compile_time(spent: Attribution) -> Told:
    firsts = sorted(((first, n) for n, (first, _) in enumerate(spent.unit_seconds)), reverse=True)
    few = sum(first for first, _ in firsts[:_FEW])
    is_long = firsts and firsts[0][0] >= _LONG_COMPILE * spent.seen.stretch
    if not is_long or few < spent.seconds("compile-time") / 3:
        return None
    top = spent.seen.units[firsts[0][1]]
    return top.site, LongCompile(top.name, firsts[0][0])


def _recompile(spent: Attribution) -> Told:
    numbers = [n for n in range(len(spent.seen.units)) if spent.repeats(n)]
    top = spent.seen.units[max(numbers, key=lambda n: spent.unit_seconds[n][1])]
    changes = tuple(what for what, _ in Counter(top.changes).most_common())
    return top.site, CompiledAgain(top.name, top.count, changes, len(numbers) - 1)


def _graph_breaks(spent: Attribution) -> Told:
    breaks = spent.seen.breaks
    if not breaks:
        where = next((one.site for one in spent.seen.callbacks), spent.hottest("graph-breaks"))
        return where, Observed(Seen.CALLBACK)
    top, count = max(breaks, key=lambda one: one.count), sum(one.count for one in breaks)
    return top.site, GraphBreaks(count, top.name)


def _operations(spent: Attribution, cause: str) -> int:
    return round(sum(count for kind, count in spent.operations.values() if kind == cause))


def _data_loading(spent: Attribution) -> Told:
    rows = spent.spent["data-loading"]
    if all("callback" in row.labels and "input" not in row.labels for row in rows):
        # It runs beside the step, so it holds the step up only if it hardly ever rests.
        if spent.seconds("data-loading") < spent.seconds("rest") * 2:
            return None
        return spent.seen.callbacks[0].site, Observed(Seen.BUSY_PIPELINE)
    count = _operations(spent, "data-loading")
    what = Seen.SINGLE_ROWS if count else Seen.WAITING_FOR_BATCHES
    return spent.hottest("data-loading"), Observed(what, count)


def _per_call_setup(spent: Attribution) -> Told:
    site = spent.hottest("per-call-setup")
    rows = [row for row in spent.spent["per-call-setup"] if row.site == site]
    kind, count = max(rows, key=lambda row: row.seconds).label("setup"), spent.remade.get(site, 0)
    if kind == "predict":
        return site, Observed(Seen.PREDICT, count)
    return site, Observed(Seen.REMADE, count, (str(kind),))


def _dispatch_overhead(spent: Attribution) -> Told:
    count = _operations(spent, "dispatch-overhead")
    told = spent.hottest("dispatch-overhead"), Observed(Seen.SMALL_OPERATIONS, count)
    return told if count >= _MANY_OPERATIONS else None


def _host_conversion(spent: Attribution) -> Told:
    count = _operations(spent, "host-conversion")
    what = Seen.SINGLE_VALUES if count else Seen.LISTS
    return spent.hottest("host-conversion"), Observed(what, count)


def _debug_mode(spent: Attribution) -> Told:
    names = {row.label("mode") for row in spent.spent["debug-mode"]}
    modes = [mode for mode in spent.seen.modes if mode.name in names]
    where = next((mode.site for mode in modes if mode.file), spent.hottest("debug-mode"))
    return where, Observed(Seen.MODES, names=tuple(mode.name for mode in modes))


_TELLERS: dict[str, Callable[[Attribution], Told]] = {
    "compile-time": _compile_time,
    "recompile": _recompile,
    "graph-breaks": _graph_breaks,
    "data-loading": _data_loading,
    "per-call-setup": _per_call_setup,
    "dispatch-overhead": _dispatch_overhead,
    "host-conversion": _host_conversion,
    "debug-mode": _debug_mode,
}


def _trigger(sign: Reason) -> str | None:
    if isinstance(sign, CompiledAgain):
        return next(iter(sign.changes), None)
    return sign.what.value if isinstance(sign, Observed) else None


def _finding(cause: str, seconds: float, seen: Observation, site: Site, sign: Reason) -> Finding:
    evidence, remedy = TimeLost(seconds, seen.seconds, sign), RemedyFor(cause, _trigger(sign))
    return Finding(cause, min(seconds / seen.seconds, 1), *site, evidence, remedy)


def threads_finding(seen: Observation) -> Finding:
    """Its share is all the time that no other cause has, until a measurement narrows it."""
    spent = Attribution(seen)
    evidence = ThreadsOnCores(seen.threads.count, seen.cores)
    where = seen.threads.site if seen.threads.file else spent.hottest("rest")
    return _finding("threads", spent.seconds("rest"), seen, where, evidence)


def _async_timing(seen: Observation) -> list[Finding]:
    early = [one for one in seen.stopwatches if one.missed > max(one.shown / 2, 0.01)]
    if not early:
        return []
    top = max(early, key=lambda one: one.missed)
    missed = sum(one.missed for one in early)
    return [_finding("async-timing", missed, seen, top.site, DeviceWorksOn(top.shown, top.missed))]


def diagnose(seen: Observation, ruled_out: Collection[str] = ()) -> Diagnosis:
    if seen.failure or not seen.seconds:
        return Diagnosis(failure=seen.failure)
    spent, findings = Attribution(seen, ruled_out), _async_timing(seen)
    for cause, (least_share, least_seconds) in _LEAST.items():
        seconds = spent.seconds(cause)
        if seconds >= max(least_seconds, least_share * seen.seconds) and (
            told := _TELLERS[cause](spent)
        ):
            findings.append(_finding(cause, seconds, seen, *told))
    crowded = seen.threads.count > seen.cores and {"torch", "tensorflow"} & {*seen.frameworks}
    if crowded and "threads" not in ruled_out and spent.seconds("rest") > 0.15 * seen.seconds:
        findings.append(threads_finding(seen))
    blind: list[Reason] = [HookMissing(hook) for hook in dict.fromkeys(seen.unhooked)]
    if seen.disturbance:
        blind.append(ObservationDisturbed(seen.disturbance))
    if not seen.frameworks:
        blind.append(NO_FRAMEWORK)
    findings.sort(key=lambda finding: -finding.share)
    file, line = spent.hottest("rest")
    busiest = f"{file}:{line}" if file else None
    return Diagnosis(tuple(findings), tuple(blind), seen.seconds, busiest=busiest)
