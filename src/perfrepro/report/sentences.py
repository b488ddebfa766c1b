"""Sentences for the person in the thread: no ids, and no keywords."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from perfrepro.model import says as saying
from perfrepro.model.case import Claim
from perfrepro.model.environment import Environment
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.gauges import DRIFT, GAUGES, LEAST_BYTES
from perfrepro.model.judgement import VAGUE, Judgement, is_boundless
from perfrepro.model.reason import Verbatim
from perfrepro.model.reasons.cases import NeedsGpu
from perfrepro.model.reasons.caveats import MeasuredWithoutGpu
from perfrepro.model.reasons.measuring import FasterButUnchecked
from perfrepro.model.reasons.stopwatches import Flaw, StopwatchAtFault
from perfrepro.model.timing import Timing
from perfrepro.report import gauges, phrases, timings, view, wording, work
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
# Whole words, and so not those in `faster.py` or `--no-cache`.
_COMPARATIVE = re.compile(r"(?<!\S)(?:slower|faster|larger|smaller)(?![^\s,;:)])")
_QUALIFIED = re.compile(r"(?<![^\s(])(?:times|twice|much|far|no|not)(?![^\s,;:)])|\dx\b|%")
_NOTICEABLE = 1.05
_SMALL = 1.5
_DECIDED = ("reproduced", "reversed")
_FAR = 2  # times the upper limit of what was measured


def times(judged: Judgement) -> str:
    is_vague = judged.low and judged.low > 1 and (judged.ratio or 1) > VAGUE * judged.low
    if judged.low and (judged.high is None or is_vague):
        return f"at least {factor(judged.low)} times"
    is_over_nothing = judged.fast_bytes is not None and judged.fast_bytes < LEAST_BYTES
    is_least = is_over_nothing and (judged.low or 0) > 1
    return f"{'over ' * is_least}{factor(judged.ratio or 1)} times"


def worse(judged: Judgement) -> str:
    """Such as "5.2 times slower"."""
    return f"{times(judged)} {saying.more(judged.metric)}"


def better(judged: Judgement) -> str:
    return f"{times(judged)} {saying.less(judged.metric)}"


def device(name: str) -> str:
    return "a GPU" if name == "cuda" else "a CPU"


def releases(
    environment: Environment, used: Iterable[str] = FRAMEWORKS, subjects: Sequence[str] = ()
) -> list[str]:
    """Of the subjects and the frameworks in use, or else of NumPy, or else of Python."""
    used = [*used, *subjects]
    for names in (dict.fromkeys([*subjects, *FRAMEWORKS]), ["numpy"]):
        found = [f"{n} {v}" for n in names if n in used and (v := environment.version_of(n))]
        if found:
            return found
    return [f"Python {environment.python}"] if environment.python else []


def without_ids(text: str, environments: Mapping[str, Environment]) -> str:
    """For a claim as its author worded it."""
    for name in sorted(environments, key=len, reverse=True):
        about = " and ".join(releases(environments[name], (*FRAMEWORKS, "numpy")))
        text = re.sub(
            rf"(?<![\w-]){re.escape(name)}(?![\w-])",
            f"the environment with {about}" if about else "an environment",
            text.replace(f"@{name}", ""),
        )
    return text


def quoted(says: str) -> str:
    return "“" + says.rstrip(".").replace("“", "\u2018").replace("”", "\u2019") + "”"


def with_ratio(says: str, judged: Judgement) -> str:
    """A claim that holds, with its ratio where a reader expects it."""
    says = says.rstrip(".")
    gauged = judged.gauged
    if judged.ratio is None or (gauged and gauged.is_one_side and judged.metric != DRIFT):
        return says
    bare = re.sub(rf"{_QUOTED}|\(with [^()]*\)$", lambda found: "_" * len(found[0]), says)
    words = list(_COMPARATIVE.finditer(bare))
    is_free = len(words) == 1 and not _QUALIFIED.search(bare)
    if is_free and judged.kind != "same":
        return f"{says[: words[0].start()]}{times(judged)} {says[words[0].start() :]}"
    if judged.kind in ("cause", "fix"):
        return f"{says} ({better(judged)})"
    return f"{says} (the ratio is {factor(judged.ratio)})"


def _ratio(judged: Judgement) -> str:
    if judged.slope is not None:
        return f"time grows with size to the power of {judged.slope:.1f}"
    name = "the ratio" if judged.metric in GAUGES else "the ratio of the times"
    if judged.low is None or judged.high is None:
        return f"{name} is {phrases.estimate(judged)}" if judged.ratio else ""
    if is_boundless(judged.low, judged.high):
        return f"{name} varies too much to be given"
    limits = f"{factor(judged.low)} to {factor(judged.high)}"
    return f"{name} is {factor(judged.ratio or 1)} ({limits})"


def _short_of_report(judged: Judgement) -> str:
    """To confirm a slowdown is not to confirm its size."""
    found = re.match(r"\d[\d,]*(?:\.\d+)?(?=×|$)", judged.reported or "")
    reported = float(found[0].replace(",", "")) if found else 0
    is_short = judged.ratio and judged.high and reported > _FAR * judged.high
    return f", far less than the {factor(reported)} times that were reported" if is_short else ""


def _undecided(judged: Judgement) -> str:
    if judged.reason in judged.caveats:
        return "the caveat below could change the answer"
    if isinstance(judged.reason, FasterButUnchecked) or not judged.reason:
        return ""  # the sentence ends with what is known of the results
    return wording.clause(judged.reason)


def _about(claim: Claim, judged: Judgement) -> str:
    """With its figure. A claim that nobody has made is not quoted, if its sides have names."""
    choice, ratio = claim.choice, _ratio(judged)
    if not (claim.is_measured and choice and choice.names and ratio):
        return f"for {quoted(judged.says)}" + (f", {ratio}" if ratio else "")
    if judged.slope is not None:
        first, last = (f"{cell.size:,}" for cell in (claim.sizes[0], claim.sizes[-1]))
        limits = f" ({judged.low:.2f} to {judged.high:.2f})" if judged.low and judged.high else ""
        return (
            f"the time of {choice.subject} grows with {choice.names[0]} to the power of "
            f"{judged.slope:.1f}{limits}, from {first} to {last}"
        )
    slow, fast = choice.names
    sides = (
        f"{choice.subject} with {slow} and with {fast}" if choice.subject else f"{slow} and {fast}"
    )
    return f"for {sides}, {ratio}"


def _unfinished(claim: Claim, judged: Judgement) -> str:
    if (
        claim.metric != "total"
        or judged.high is not None
        or not (judged.low and judged.slow_seconds)
    ):
        return ""
    slow, fast = map(phrases.duration, (judged.slow_seconds, judged.fast_seconds))
    return f" (the slow side had not finished after {slow}, and the other takes {fast})"


def _finding(claim: Claim, judged: Judgement, where: str) -> tuple[str, str]:
    """The lead, and what follows it."""
    says, reason = quoted(judged.says), judged.reason
    if judged.ratio is not None or judged.slope is not None:
        where += f", {work.figure(claim, judged)}"
    doubt = ", with the caveat below" if judged.caveats else ""
    if judged.verdict == "reproduced" and not (claim.is_measured and claim.sizes):
        found = with_ratio(judged.says, judged) + _short_of_report(judged)
        found = re.sub("^The ", "the ", found) if claim.choice else found
        found += _unfinished(claim, judged)
        found += f" ({_ratio(judged)})" if claim.choice and claim.sizes else ""
        return "Measured" if claim.is_measured else "Confirmed", f"{where}{doubt}: {found}"
    if judged.verdict == "not-reproduced" or (claim.is_measured and judged.verdict in _DECIDED):
        found = _about(claim, judged) if _ratio(judged) else says
        if claim.kind == "slower" and (judged.ratio or 1) > _NOTICEABLE:
            found += f", below the {claim.threshold:g} that counts" + " as slower" * (
                not judged.gauged
            )
        return "Measured" if claim.is_measured else "Not confirmed", f"{where}{doubt}: {found}"
    if judged.verdict == "reversed":
        gain = f"{factor(1 / (judged.ratio or 1))} times {saying.less(judged.metric)}"
        found = f"in {says}, the side that is called slow is {gain}"
        if judged.gauged:
            whose = "a step gets faster" if judged.gauged.is_one_side else f"the first is {gain}"
            found = f"in {says}, {whose}"
        return "The opposite holds", f"{where}{doubt}: {found}"
    if isinstance(reason, MeasuredWithoutGpu) and reason.needs_one:
        origin = "is about a GPU" if reason.is_known else "may come from a GPU"
        found = f"{_about(claim, judged)}; the report {origin}, so this does not refute it"
        return f"Not seen on {device('cpu')}", f"{where.removeprefix('on a CPU')}: {found}".strip()
    if judged.verdict == "inconclusive":
        why = _undecided(judged) or ("" if _ratio(judged) else "too little was measured")
        found = _about(claim, judged) + _unfinished(claim, judged)
        joint = ", and " if _ratio(judged) else ", "
        return "Undecided", f"{where}: {found}{joint * bool(why)}{why}"
    if isinstance(reason, NeedsGpu):
        what = "the code" if claim.among else says
        return "Not tested", f"here: {what} needs a GPU, and this was run on a CPU"
    lead = "Not tested" if judged.verdict == "not-run" else "Not decided"
    if reason and claim.among:  # it is still open, so there is no claim to quote
        return lead, f"{where}: {wording.clause(reason)}"
    if not reason:
        return lead, f"{where}: {says}"
    if isinstance(reason, Verbatim):  # which may not fit into a sentence
        return lead, f"{where}: {says} ({wording.clause(reason)})"
    return lead, f"{where}: for {says}, {wording.clause(reason)}"


def _ended(judged: Judgement, *start: object) -> view.Text:
    """With the results."""
    said = view.text(*start, work.results(judged))
    stop = "" if view.plain(said).endswith("?") else "."
    return view.text(said, stop)


def verdict(claim: Claim, judged: Judgement, where: str) -> view.Text:
    """`where` is such as "on a CPU with jax 0.7.1"."""
    lead, rest = _finding(claim, judged, where)
    return _ended(judged, view.strong(lead), " " * rest[0].isalpha(), rest)


def other_hardware(judgements: Iterable[Judgement]) -> str | None:
    """For verdicts on a small gap, or on none."""
    decided = (one for one in judgements if one.verdict != "inconclusive")
    if any(one.ratio and 1 / _SMALL < one.ratio < _SMALL for one in decided):
        return f"Where a gap is under {_SMALL:g} times, other hardware may give another result."
    return None


def _fault(claim: Claim, judged: Judgement, where: str) -> list[view.Text]:
    """What is said first of a stopwatch that measures wrongly."""
    fault = next((one for one in judged.caveats if isinstance(one, StopwatchAtFault)), None)
    why = f": {wording.clause(fault)}" if fault else ", as the caveat below says"
    ratios = (
        f"ratio is {factor(judged.ratio or 1)} as the script times it, and "
        f"{factor(judged.fair_ratio or 1)} with the device waited for and compiling apart"
    )
    if fault and claim.choice and all(one.flaw is Flaw.COMPILES for one in fault.faults):
        # Nothing tells whether the reporter means that time.
        said = f"for {quoted(judged.says)}, a stopwatch includes compiling"
        lead = view.text(view.strong("Measured"), f" {where}: {said}.")
        return [lead, _ended(judged, f"The {ratios}")]
    if fault and fault.holds is not None:
        ratios += f", so {quoted(judged.says)} {'holds' if fault.holds else 'does not hold'}"
    elif fault and judged.verdict == "inconclusive":
        ratios += f", too noisy a figure to tell whether {quoted(judged.says)} holds"
    lead = view.text(view.strong("The stopwatch is at fault"), why, ".")
    return [lead, _ended(judged, f"Measured {where}, {work.figure(claim)}, the {ratios}")]


def _where(
    claim: Claim,
    said: str,
    on: str,
    environments: Mapping[str, Environment],
    used: Iterable[str],
    subjects: Sequence[str],
) -> str:
    """With the releases in which the sides do not differ, unless the sentence names them."""
    used = list(used)
    sides = [
        environments[cell.environment] for cell in claim.sides if cell.environment in environments
    ]
    every = dict.fromkeys(name for one in sides for name in releases(one, used, subjects))
    packages = [name.partition(" ")[0] for name in every]
    named = [name for name in every if packages.count(name.partition(" ")[0]) == 1]
    unsaid = [name for name in named if name.rpartition(" ")[2] not in said]
    where = f"on {device(on)}" + (f" with {phrases.listing(unsaid)}" if unsaid else "")
    if any(one.stand_in for one in sides):
        where += " (not the exact build that was asked for)"
    return where


def times_alone(
    claim: Claim,
    every: Sequence[Timing],
    on: str,
    environments: Mapping[str, Environment],
    used: Iterable[str],
    subjects: Sequence[str] = (),
) -> view.Text:
    """Where there are times and no verdict."""
    said = timings.sentence(every)
    is_one_place = len({one.environment for one in every if one.seconds is not None}) == 1
    where = _where(claim, said, on, environments if is_one_place else {}, used, subjects)
    return view.text(view.strong("Measured"), f" {where}: {said}.")


def _other_meaning(claim: Claim, every: Sequence[Timing]) -> Iterator[str]:
    choice, names = claim.choice, {one.name for one in every}
    if choice and choice.has_added:
        yield "The report names only one of these releases, so it may mean another comparison."
    elif choice and claim.is_measured and not (claim.sizes or choice.packages) and len(names) > 2:
        yield "The report times more than these two, so it may mean another pair in the table."


def answer(
    claim: Claim,
    judged: Judgement,
    on: str,
    environments: Mapping[str, Environment],
    used: Iterable[str],
    subjects: Sequence[str] = (),
    every: Sequence[Timing] = (),
) -> list[view.Text]:
    """Whether a claim is real, in one sentence or two. `used` are the packages that it loads."""
    where = _where(claim, judged.says, on, environments, used, subjects)
    if claim.among:  # it has not run, and its environment holds only what it needs
        where = _where(claim, "", on, environments, (*FRAMEWORKS, "numpy"), subjects)
    imports = [view.text(sentence(judged.with_imports))] if judged.with_imports else []
    if judged.stopwatch_at_fault:
        return [*_fault(claim, judged, where), *imports]
    return [
        verdict(claim, judged, where),
        *imports,
        *gauges.account(judged),
        *map(view.text, _other_meaning(claim, every)),
    ]
