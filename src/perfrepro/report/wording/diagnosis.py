"""The evidence and the remedy of each finding, and what could not be looked for."""

from perfrepro.model.reasons import diagnosis
from perfrepro.model.reasons.diagnosis import NoObservation, Seen
from perfrepro.report.wording import clause, clause_words, sentence, words

_REMEDIES = {
    "compile-time": "Turn Python loops in compiled code into scan or whole-array operations, "
    "compile less, or keep a compile cache between runs.",
    "recompile": "Keep the compiled function, its shapes and its Python arguments the same.",
    "graph-breaks": "Move that code out of the compiled function, or use tensor operations.",
    "data-loading": "Slice whole batches from tensors, or prepare them ahead and in parallel.",
    "per-call-setup": "Make them once, before the loop.",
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
_BY_TRIGGER = {
    "shape": "Pad inputs to a few fixed shapes, or declare the dimension as dynamic.",
    "Python value": "Pass the value as a tensor, not as a Python number or a static argument.",
    "function object": "Make and compile the function once, outside the loop.",
    "grad mode": "Compile in the same grad or inference mode that the later calls run in.",
    "predict": "Call predict once on all inputs, or use predict_on_batch or the model itself.",
}
_SEEN = {
    Seen.CALLBACK: "the compiled step calls back into Python",
    Seen.BUSY_PIPELINE: "the input pipeline is busy in Python",
    Seen.WAITING_FOR_BATCHES: "the loop waits for batches",
    Seen.SINGLE_ROWS: "at least {count:,} single rows are taken",
    Seen.PREDICT: "predict is called, and sets itself up, at least {count} times",
    Seen.REMADE: "{names} are made anew at least {count} times",
    Seen.SMALL_OPERATIONS: "at least {count:,} eager operations on 4,096 elements or fewer",
    Seen.SINGLE_VALUES: "at least {count:,} operations move values one by one between host and "
    "tensor",
    Seen.LISTS: "Python lists are turned into tensors",
    Seen.MODES: "{names} is on",
}


@words.register
def _long_compile(seen: diagnosis.LongCompile) -> str:
    return f"compiling {seen.function} alone takes {seen.seconds:.2f} s"


@words.register
def _compiled_again(seen: diagnosis.CompiledAgain) -> str:
    text = f"{seen.function} is compiled or traced {seen.count} times"
    if seen.changes:
        text += f"; what changed: {', '.join(seen.changes)}"
    return f"{text}; {seen.others} more functions repeat too" if seen.others else text


@words.register
def _graph_breaks(seen: diagnosis.GraphBreaks) -> str:
    return f"graph breaks: {seen.count}; the most frequent: {seen.most_frequent}"


@words.register
def _observed(seen: diagnosis.Observed) -> str:
    return _SEEN[seen.what].format(count=seen.count, names=" and ".join(seen.names))


@words.register
def _threads(seen: diagnosis.ThreadsOnCores) -> str:
    return f"{seen.threads} threads on {seen.cores} cores"


@words.register
def _device_works_on(seen: diagnosis.DeviceWorksOn) -> str:
    return f"the stopwatch shows {seen.shown:.3g} s, and the device works {seen.missed:.3g} s more"


@words.register
def _switched_off(change: diagnosis.SwitchedOff) -> str:
    if change.threads:
        return "with one thread" if change.threads == 1 else f"with {change.threads} threads"
    return "with a warm compile cache" if change.cause == "compile-time" else "with it off"


def claim_of(change: diagnosis.SwitchedOff) -> str:
    return f"{change.cause}: it is faster {words(change)}"


@words.register
def _time_lost(lost: diagnosis.TimeLost) -> str:
    text = f"{lost.seconds:.2f} s of {lost.of_seconds:.2f} s: {words(lost.sign)}"
    if lost.change and lost.gain:
        text += f"; {lost.gain:.2f} times faster {words(lost.change)}"
    return text


@words.register
def _remedy(remedy: diagnosis.RemedyFor) -> str:
    return _BY_TRIGGER.get(remedy.trigger or "") or _REMEDIES.get(remedy.cause, "None is known.")


@words.register
def _hook_missing(missing: diagnosis.HookMissing) -> str:
    return _UNHOOKED.get(missing.hook, f"causes in {missing.hook}: this release lacks a hook")


@words.register
def _disturbed(disturbed: diagnosis.ObservationDisturbed) -> str:
    return (
        f"perhaps a cause: the observation was disturbed, as {sentence(disturbed.by)}; "
        "repeat it on an idle machine"
    )


@words.register
def _no_framework(_: diagnosis.NoFramework) -> str:
    return "all causes: it uses none of torch, JAX and TensorFlow"


_UNREADABLE = "it left no observation that can be read"


@words.register
def _no_observation(reason: NoObservation) -> str:
    return f"{sentence(reason.error) or _UNREADABLE}\n{reason.last_words}".strip()


@clause_words.register
def _no_observation_clause(reason: NoObservation) -> str:
    return clause(reason.error) if reason.error else _UNREADABLE


@words.register
def _cannot_trace(reason: diagnosis.CannotTrace) -> str:
    if reason.machine:
        return f"the profiler knows only x86-64, and this is {reason.machine}"
    return "this host lets no process look at its own children (ptrace is denied)"


@words.register
def _too_short(_: diagnosis.TooShortToProfile) -> str:
    return "the profiler got too few looks at the timed code"
