"""Why a claim of a case, or an entry of its matrix, is not measured."""

from perfrepro.model.reasons import cases
from perfrepro.report.wording import clause_words, words


@words.register
def _needs_gpu(_: cases.NeedsGpu) -> str:
    return "needs a GPU"


@words.register
def _is_about_the_cpu(_: cases.IsAboutTheCpu) -> str:
    return "is about the CPU, and this run used a GPU"


@words.register
def _replaces(_: cases.ReplacesWithoutStopwatch) -> str:
    return "only the code under a stopwatch can be replaced"


@words.register
def _needs_two(_: cases.NeedsTwoEnvironments) -> str:
    return "needs two environments, and both sides got the same"


@words.register
def _not_measured_yet(_: cases.NotMeasuredYet) -> str:
    return "not measured yet"


for _kind in (cases.NeedsGpu, cases.IsAboutTheCpu, cases.NeedsTwoEnvironments):
    clause_words.register(_kind, lambda reason: f"it {words(reason)}")
clause_words.register(cases.NotMeasuredYet, lambda reason: f"it is {words(reason)}")
