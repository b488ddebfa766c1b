"""Sentences for the person in the thread: no ids, and no keywords."""

import re
from collections.abc import Iterable, Mapping

from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.judgement import Judgement
from perfrepro.report import phrases, view
from perfrepro.report.wording import sentence
from perfrepro.report.wording.numbers import factor as factor

RESULTS = {
    "reproduced": "confirmed",
    "not-reproduced": "not confirmed",
    "reversed": "the opposite holds",
    "inconclusive": "undecided",
    "not-run": "not tested",
    "failed": "could not be run",
}
_QUOTED = r"“[^”]*”"
_LONGEST_REASON = 200
_SMALL = 1.5
_FAR = 2  # times the upper limit of what was measured


def times(judged: Judgement) -> str:
    if judged.high is None and judged.low:
        return f"at least {factor(judged.low)} times"
    return f"{factor(judged.ratio or 1)} times"


def device(name: str) -> str:
    return "a GPU" if name == "cuda" else "a CPU"


def releases(
    environment: Environment, used: Iterable[str] = FRAMEWORKS, subject: str | None = None
) -> list[str]:
    """Of the subject and the frameworks in use, or else of NumPy, or else of Python."""
    own = [subject] if subject else []
    used = [*used, *own]
    for names in (dict.fromkeys([*own, *FRAMEWORKS]), ["numpy"]):
        found = [f"{n} {v}" for n in names if n in used and (v := environment.version_of(n))]
        if found:
            return found
    return [f"Python {environment.python}"] if environment.python else []


def without_ids(text: str, environments: Mapping[str, Environment]) -> str:
    for name in sorted(environments, key=len, reverse=True):
        about = " and ".join(releases(environments[name], (*FRAMEWORKS, "numpy")))
        text = re.sub(
            rf"(?<![\w-]){re.escape(name)}(?![\w-])",
            f"the environment with {about}" if about else "an environment",
            text.replace(f"@{name}", ""),
        )
    return text


def clause(text: str | None) -> str:
    """The first sentence of a reason, to stand within another."""
    first = re.split(r"(?<=[.?!])\s+(?=[A-Z])", " ".join((text or "").split()))[0].rstrip(".")
    first = re.sub(r"^(The|A|An|Its|It|Which|What|Variant)\b", lambda m: m[0].lower(), first)
    return first[:_LONGEST_REASON] + "…" * (len(first) > _LONGEST_REASON)


def quoted(says: str) -> str:
    return "“" + says.rstrip(".").replace("“", "\u2018").replace("”", "\u2019") + "”"


def with_ratio(says: str, judged: Judgement) -> str:
    """A claim that holds, with its ratio where a reader expects it."""
    says = says.rstrip(".")
    if judged.ratio is None:
        return says
    bare = re.sub(_QUOTED, lambda found: "_" * len(found[0]), says)
    words = list(re.finditer(r"\b(?:slower|faster)\b", bare))
    is_free = len(words) == 1 and not re.search(r"\b(?:times|twice|much|far|no|not)\b|\dx|%", bare)
    if is_free and judged.kind != "same":
        return f"{says[: words[0].start()]}{times(judged)} {says[words[0].start() :]}"
    if judged.kind in ("cause", "fix"):
        return f"{says} ({times(judged)} faster)"
    return f"{says} (the ratio is {factor(judged.ratio)})"


def _ratio(judged: Judgement) -> str:
    if judged.slope is not None:
        return f"time grows with size to the power of {judged.slope:.1f}"
    if judged.low is None or judged.high is None:
        return f"the ratio of the times is {phrases.estimate(judged)}" if judged.ratio else ""
    limits = f"{factor(judged.low)} to {factor(judged.high)}"
    return f"the ratio of the times is {factor(judged.ratio or 1)} ({limits})"


def _short_of_report(judged: Judgement) -> str:
    """To confirm a slowdown is not to confirm its size."""
    found = re.match(r"\d[\d,]*(?:\.\d+)?(?=×|$)", judged.reported or "")
    reported = float(found[0].replace(",", "")) if found else 0
    is_short = judged.ratio and judged.high and reported > _FAR * judged.high
    return f", far less than the {factor(reported)} times that were reported" * bool(is_short)


def verdict(claim: Claim, judged: Judgement, where: str, reason: str | None) -> view.Text:
    """`where` is such as "on a CPU with jax 0.7.1"."""
    says, why = quoted(judged.says), clause(reason)
    doubt = ", with the caveat below" * bool(judged.caveats[judged.stopwatch_at_fault :])
    if judged.verdict == "reproduced":
        lead, rest = "Confirmed", f"{where}{doubt}: {with_ratio(judged.says, judged)}"
        rest += _short_of_report(judged)
    elif judged.verdict == "not-reproduced":
        lead, rest = "Not confirmed", f"{where}{doubt}: for {says}, {_ratio(judged) or why}"
        if claim.kind == "slower" and (judged.ratio or 1) > 1.05:
            rest += f", below the {claim.threshold:g} that counts as slower"
    elif judged.verdict == "reversed":
        gain = f"{factor(1 / (judged.ratio or 1))} times faster"
        lead = "The opposite holds"
        rest = f"{where}{doubt}: in {says}, the side that is called slow is {gain}"
    elif "It needs a GPU" in (reason or ""):
        lead = "Not settled here"
        rest = f"because {says} needs a GPU; {where}, {_ratio(judged)}"
    elif judged.verdict == "inconclusive":
        why = re.sub(r"^disturbed in \d+ rounds running: ", "the machine was too busy, as ", why)
        why = "the caveat below could change the answer" if judged.reason in judged.caveats else why
        parts = ", and ".join(filter(None, (_ratio(judged), why.removeprefix("undecided when "))))
        lead, rest = (
            "Undecided",
            f"{where}: for {says}, {parts.replace(' too near', ' it is too near')}",
        )
    elif why == "needs a GPU":
        lead, rest = "Not tested", f"here: {says} needs a GPU, and this was run on a CPU"
    else:
        lead = "Not tested" if judged.verdict == "not-run" else "Not decided"
        failed = "the code failed " * (judged.verdict == "failed")
        rest = f"{where}: for {says}, {failed}{f'({why})' if failed else why}"
    return view.text(view.strong(lead), " ", rest, "." * (not rest.endswith("?")))


def other_hardware(judgements: Iterable[Judgement]) -> str | None:
    """For verdicts on a small gap, or on none."""
    decided = (one for one in judgements if one.verdict != "inconclusive")
    if any(one.ratio and 1 / _SMALL < one.ratio < _SMALL for one in decided):
        return f"Where a gap is under {_SMALL:g} times, other hardware may give another result."
    return None


def fault(judged: Judgement, where: str) -> list[view.Text]:
    """What is said first of a stopwatch that measures wrongly."""
    first = (
        sentence(judged.caveats[0])
        .removeprefix("The stopwatch is at fault")
        .partition(". As the")[0]
    )
    holds = next(
        (
            f", so {quoted(judged.says)} {words}"
            for words in ("holds", "does not hold")
            if f"the claim {words}" in sentence(judged.caveats[0])
        ),
        "",
    )
    return [
        view.text(view.strong("The stopwatch is at fault"), first, "."),
        view.text(
            f"Measured {where}, the ratio is {factor(judged.ratio or 1)} as the script times it, "
            f"and {factor(judged.fair_ratio or 1)} with the device waited for and compiling apart"
            f"{holds}."
        ),
    ]


def answer(
    claim: Claim,
    judged: Judgement,
    on: str,
    environments: Mapping[str, Environment],
    used: Iterable[str],
    subject: str | None = None,
) -> list[view.Text]:
    """Whether a claim is real, in one sentence or two. `used` are the packages that it loads."""
    used = list(used)
    sides = [
        environments[cell.environment] for cell in claim.sides if cell.environment in environments
    ]
    named = dict.fromkeys(name for one in sides for name in releases(one, used, subject))
    said = [name for name in named if name.rpartition(" ")[2] not in judged.says]
    where = f"on {device(on)}" + (f" with {phrases.listing(said)}" if said else "")
    if any(one.stand_in for one in sides):
        where += " (not the exact build that was asked for)"
    if judged.stopwatch_at_fault:
        return fault(judged, where)
    reason = without_ids(sentence(judged.reason or ""), environments)
    for cell in claim.cells:
        reason = reason and re.sub(rf"^{re.escape(cell.process.label)}(\.\S+)?: ", "", reason)
    return [verdict(claim, judged, where, reason)]
