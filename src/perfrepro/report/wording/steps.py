"""Steps, searches and workarounds."""

from perfrepro.model.reasons import steps
from perfrepro.report.wording import clause, sentence, words
from perfrepro.report.wording.numbers import listing

QUESTIONS = {
    "read": "what does it say?",
    "build": "can it be installed?",
    "real": "is it real?",
    "hot": "where is the time?",
    "newest": "is it in the newest release?",
    "cause": "why is it slow?",
    "since": "since when?",
    "fixed": "which release mended it?",
    "commit": "which commit brought it?",
    "fixing_commit": "which commit mended it?",
    "against": "is it there with your code?",
    "workarounds": "what helps?",
}


def variant_change(variant: str, about: str | None) -> str:
    return f"the change “{variant}”" + (f" ({about.rstrip('.')})" if about else "")


@words.register
def _step_begins(step: steps.StepBegins) -> str:
    minutes, question = step.seconds_left / 60, QUESTIONS.get(step.step, step.step)
    return f"step {step.number} of {step.steps}, {minutes:.0f} min left: {question}"


@words.register
def _draft(draft: steps.CaseIsDraft) -> str:
    return " ".join(draft.todo)


@words.register
def _out_of_time(_: steps.StepRanOutOfTime) -> str:
    return "the time ran out"


@words.register
def _no_library(_: steps.NoLibraryToVary) -> str:
    return "the code uses no library whose releases could be tried"


@words.register
def _no_releases(reason: steps.NoReleasesInIndex) -> str:
    return f"the package index has no release of {reason.package} with a wheel for Linux"


@words.register
def _failed_under_observation(reason: steps.FailedUnderObservation) -> str:
    return f"the code failed under observation ({clause(reason.error)})"


@words.register
def _no_ratio(_: steps.PointHasNoRatio) -> str:
    return "its time could not be set against the other's"


@words.register
def _not_checked_out(reason: steps.CommitNotCheckedOut) -> str:
    return f"{reason.commit}: {reason.error}"


@words.register
def _not_built(reason: steps.CommitNotBuilt) -> str:
    return f"{reason.commit}: its build ended with status {reason.status}: {reason.output}"


@words.register
def _from_checkout(reason: steps.LoadedFromCheckout) -> str:
    return (
        f"at {reason.commit}, {reason.file} was loaded from the checkout and not from that "
        "commit. Either the commit lacks it, or an absolute path or an import hook leads there"
    )


@words.register
def _busy(_: steps.SearchedOnBusyMachine) -> str:
    return (
        "Other processes kept this machine busy, so disturbed rounds were used; the two sides "
        "took turns beside them. Repeat it on an idle machine for an exact ratio."
    )


@words.register
def _change_timed_out(_: steps.ChangeTimedOut) -> str:
    return "it ran out of time"


@words.register
def _change_failed(reason: steps.ChangeFailed) -> str:
    return f"it fails: {sentence(reason.error)}" if reason.error else "it fails"


@words.register
def _no_gain(_: steps.ChangeGainedNothing) -> str:
    return "no gain in one run"


@words.register
def _others_gained(_: steps.OtherChangesGainedMore) -> str:
    return "others gained more in one run"


@words.register
def _no_repository(reason: steps.NoRepository) -> str:
    return f"the metadata of {reason.package} names no repository at an https address"


@words.register
def _unreachable(reason: steps.RepositoryUnreachable) -> str:
    return f"{reason.address.removeprefix('https://')} could not be cloned"


@words.register
def _no_tag(reason: steps.NoTag) -> str:
    return f"the repository has no tag for {reason.release}"


@words.register
def _not_in_python_files(reason: steps.NotInPythonFiles) -> str:
    others = f" or in {listing(reason.others)}" if reason.others else ""
    own = "compiled code" if reason.has_compiled else "a file that the build made"
    return (
        f"the change is in {own}{others}: with the same Python files of {reason.package} "
        "on both releases' wheels, the gap stays"
    )


@words.register
def _overlays_show_nothing(reason: steps.OverlaysShowNothing) -> str:
    found = (
        f"no commit's Python files were seen to make the difference on {reason.package}'s wheels"
    )
    return f"the change seems to be in compiled code: {found}" if reason.is_native else found


@words.register
def _runs_on_no_wheel(reason: steps.RunsOnNoWheel) -> str:
    return f"the Python files of {reason.commit} run on no wheel on which they can be compared"


@words.register
def _withdrawn(_: steps.ReleaseWithdrawn) -> str:
    return "it was withdrawn from the index"


@words.register
def _under_same_callers(_: steps.CompiledUnderSameCallers) -> str:
    return (
        "the change seems to be in compiled code: with the fast release's Python files for the "
        "callers of that function, the gap stays"
    )


@words.register
def _job_crashed(reason: steps.JobCrashed) -> str:
    return f"its job ended with “{reason.last_line}”; see {reason.log}"


@words.register
def _job_lost(reason: steps.JobLost) -> str:
    return f"its job did not end, and the next sweep tries it again; see {reason.log}"
