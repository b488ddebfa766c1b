"""Findings from an observation. A cause below its least share is how healthy code looks, too."""

from collections import Counter
from collections.abc import Callable, Collection

from perfrepro.model.finding import NO_FRAMEWORK, Diagnosis, Finding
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
_REMEDIES = {
    "compile-time": "Turn Python loops in compiled code into scan or whole-array operations, "
    "compile less, or keep a compile cache between runs.",
    "shape": "Pad inputs to a few fixed shapes, or declare the dimension as dynamic.",
    "Python value": "Pass the value as a tensor, not as a Python number or a static argument.",
    "function object": "Make and compile the function once, outside the loop.",
    "grad mode": "Compile in the same grad or inference mode that the later calls run in.",
    "recompile": "Keep the compiled function, its shapes and its Python arguments the same.",
    "graph-breaks": "Move that code out of the compiled function, or use tensor operations.",
    "data-loading": "Slice whole batches from tensors, or prepare them ahead and in parallel.",
    "per-call-setup": "Make them once, before the loop.",
    "predict": "Call predict once on all inputs, or use predict_on_batch or the model itself.",
    "dispatch-overhead": "Work on whole arrays, or compile the loop.",
    "host-conversion": "Convert once, from one NumPy array, and read values back after the loop.",
    "debug-mode": "Switch it off when you are not debugging.",
    "async-timing": "Wait before reading the clock: block_until_ready, or torch.cuda.synchronize.",
    "threads": "Use no more threads than cores, and fewer for small operations.",
}
_UNHOOKED = {
    "compiles": "compile-time, recompile: this release lacks the hook",
    "graph-breaks": "graph-breaks: this release lacks the hook",
    "operations": "dispatch-overhead, host-conversion: not counted once torch.compile is in use",
}
Told = tuple[Site, str, str] | None  # where, the evidence, and the key of the remedy


def _compile_time(spent: Attribution) -> Told:
    firsts = sorted(((first, n) for n, (first, _) in enumerate(spent.unit_seconds)), reverse=True)
    few = sum(first for first, _ in firsts[:_FEW])
    if not firsts or firsts[0][0] < _LONG_COMPILE or few < spent.seconds("compile-time") / 3:
        return None
    top = spent.seen.units[firsts[0][1]]
    return top.site, f"compiling {top.name} alone takes {firsts[0][0]:.2f} s", "compile-time"


def _recompile(spent: Attribution) -> Told:
    numbers = [n for n in range(len(spent.seen.units)) if spent.repeats(n)]
    top = spent.seen.units[max(numbers, key=lambda n: spent.unit_seconds[n][1])]
    changes = [what for what, _ in Counter(top.changes).most_common()]
    evidence = (
        f"{top.name} is compiled or traced {top.count} times; what changed: {', '.join(changes)}"
    )
    if len(numbers) > 1:
        evidence += f"; {len(numbers) - 1} more functions repeat too"
    return top.site, evidence, changes[0] if changes and changes[0] in _REMEDIES else "recompile"


def _graph_breaks(spent: Attribution) -> Told:
    breaks = spent.seen.breaks
    if not breaks:
        where = next((one.site for one in spent.seen.callbacks), spent.hottest("graph-breaks"))
        return where, "the compiled step calls back into Python", "graph-breaks"
    top, count = max(breaks, key=lambda one: one.count), sum(one.count for one in breaks)
    return top.site, f"graph breaks: {count}; the most frequent: {top.name}", "graph-breaks"


def _operations(spent: Attribution, cause: str) -> int:
    return round(sum(count for kind, count in spent.operations.values() if kind == cause))


def _data_loading(spent: Attribution) -> Told:
    rows = spent.spent["data-loading"]
    if all("callback" in row.labels and "input" not in row.labels for row in rows):
        # It runs beside the step, so it holds the step up only if it hardly ever rests.
        if spent.seconds("data-loading") < spent.seconds("rest") * 2:
            return None
        return spent.seen.callbacks[0].site, "the input pipeline is busy in Python", "data-loading"
    count = _operations(spent, "data-loading")
    evidence = (
        f"at least {count:,} single rows are taken" if count else "the loop waits for batches"
    )
    return spent.hottest("data-loading"), evidence, "data-loading"


def _per_call_setup(spent: Attribution) -> Told:
    site = spent.hottest("per-call-setup")
    rows = [row for row in spent.spent["per-call-setup"] if row.site == site]
    kind, count = max(rows, key=lambda row: row.seconds).label("setup"), spent.remade.get(site, 0)
    if kind == "predict":
        return site, f"predict is called, and sets itself up, at least {count} times", "predict"
    return site, f"{kind} are made anew at least {count} times", "per-call-setup"


def _dispatch_overhead(spent: Attribution) -> Told:
    count = _operations(spent, "dispatch-overhead")
    evidence = f"at least {count:,} eager operations on 4,096 elements or fewer"
    told = spent.hottest("dispatch-overhead"), evidence, "dispatch-overhead"
    return told if count >= _MANY_OPERATIONS else None


def _host_conversion(spent: Attribution) -> Told:
    count = _operations(spent, "host-conversion")
    evidence = f"at least {count:,} operations move values one by one between host and tensor"
    evidence = evidence if count else "Python lists are turned into tensors"
    return spent.hottest("host-conversion"), evidence, "host-conversion"


def _debug_mode(spent: Attribution) -> Told:
    names = {row.label("mode") for row in spent.spent["debug-mode"]}
    modes = [mode for mode in spent.seen.modes if mode.name in names]
    where = next((mode.site for mode in modes if mode.file), spent.hottest("debug-mode"))
    return where, f"{' and '.join(mode.name for mode in modes)} is on", "debug-mode"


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


def _finding(cause: str, seconds: float, seen: Observation, told: tuple[Site, str, str]) -> Finding:
    evidence = f"{seconds:.2f} s of {seen.seconds:.2f} s: {told[1]}"
    return Finding(cause, min(seconds / seen.seconds, 1), *told[0], evidence, _REMEDIES[told[2]])


def threads_finding(seen: Observation) -> Finding:
    """Its share is all the time that no other cause has, until a measurement narrows it."""
    spent = Attribution(seen)
    evidence = f"{seen.threads.count} threads on {seen.cores} cores"
    where = seen.threads.site if seen.threads.file else spent.hottest("rest")
    return _finding("threads", spent.seconds("rest"), seen, (where, evidence, "threads"))


def _async_timing(seen: Observation) -> list[Finding]:
    early = [one for one in seen.stopwatches if one.missed > max(one.shown / 2, 0.01)]
    if not early:
        return []
    top = max(early, key=lambda one: one.missed)
    evidence = (
        f"the stopwatch shows {top.shown:.3g} s, and the device works {top.missed:.3g} s more"
    )
    missed = sum(one.missed for one in early)
    return [_finding("async-timing", missed, seen, (top.site, evidence, "async-timing"))]


def diagnose(seen: Observation, ruled_out: Collection[str] = ()) -> Diagnosis:
    if seen.failure or not seen.seconds:
        return Diagnosis(failure=seen.failure)
    spent, findings = Attribution(seen, ruled_out), _async_timing(seen)
    for cause, (least_share, least_seconds) in _LEAST.items():
        seconds = spent.seconds(cause)
        if seconds >= max(least_seconds, least_share * seen.seconds) and (
            told := _TELLERS[cause](spent)
        ):
            findings.append(_finding(cause, seconds, seen, told))
    crowded = seen.threads.count > seen.cores and {"torch", "tensorflow"} & {*seen.frameworks}
    if crowded and "threads" not in ruled_out and spent.seconds("rest") > 0.15 * seen.seconds:
        findings.append(threads_finding(seen))
    blind = [
        _UNHOOKED.get(what, f"causes in {what}: this release lacks a hook")
        for what in dict.fromkeys(seen.unhooked)
    ]
    if seen.disturbance:
        blind.append(
            f"perhaps a cause: the observation was disturbed, as {seen.disturbance}; "
            "repeat it on an idle machine"
        )
    if not seen.frameworks:
        blind.append(NO_FRAMEWORK)
    findings.sort(key=lambda finding: -finding.share)
    file, line = spent.hottest("rest")
    busiest = f"{file}:{line}" if file else None
    return Diagnosis(tuple(findings), tuple(blind), seen.seconds, busiest=busiest)
