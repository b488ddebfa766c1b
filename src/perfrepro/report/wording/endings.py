"""Why a process did not end well."""

from perfrepro.model.reasons import endings
from perfrepro.model.reasons.endings import Barrier
from perfrepro.report.wording import clause, clause_words, sentence, words

_CAPS = {
    Barrier.TASKS: "processes and threads",
    Barrier.MEMORY: "memory",
    Barrier.DISK: "disk space",
}


@words.register
def _exited_early(reason: endings.ExitedEarly) -> str:
    hint = "" if reason.status else ", or replaced itself with another program"
    return f"it exited early, with status {reason.status}{hint}"


@words.register
def _killed(reason: endings.Killed) -> str:
    hint = ", perhaps for lack of memory" if reason.signal == "SIGKILL" else ""
    return f"it was killed by {reason.signal}{hint}"


@words.register
def _timed_out(reason: endings.TimedOut) -> str:
    when = "before the timed phase"
    if reason.calls is not None:
        when = (
            f"in call {reason.calls + 1}" if reason.calls < reason.planned else "as it was ending"
        )
    return f"it timed out after {reason.seconds:g} s, {when}"


@words.register
def _lacked_secret(reason: endings.LackedSecret) -> str:
    remedy = f"held back as a secret; add --pass-variable {reason.variable}"
    return f"{sentence(reason.error)} ({remedy})"


def _denial(reason: endings.MetTheSandbox) -> str:
    if reason.barrier in _CAPS:
        return (
            f"the sandbox stopped it at its cap on {_CAPS[reason.barrier]}; --no-sandbox lifts that"
        )
    if reason.barrier is Barrier.NETWORK:
        return "the sandbox denied it the network; --allow-network allows that"
    if reason.barrier is Barrier.READING:
        return f"the sandbox denied it {reason.path}; --allow-read PATH allows that"
    if reason.barrier is Barrier.WRITING:
        remedy = "have it write to a relative path, or add --no-sandbox"
        return f"the sandbox did not let it write {reason.path}; {remedy}"
    return (
        f"the sandbox denied it {reason.path or 'a file or a process'}; --allow-read PATH lets it "
        "read, and only --no-sandbox lets it change anything outside its own folder"
    )


@words.register
def _met_the_sandbox(reason: endings.MetTheSandbox) -> str:
    if reason.barrier in _CAPS:
        return _denial(reason)
    return f"{_denial(reason)} ({sentence(reason.error)})"


@clause_words.register
def _met_the_sandbox_clause(reason: endings.MetTheSandbox) -> str:
    """With its remedy, since the failure is of our making."""
    if reason.barrier in _CAPS:
        return _denial(reason)
    return f"{clause(reason.error)}; {_denial(reason)}"
