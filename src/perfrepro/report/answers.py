"""The answers about a slowdown, a sentence each: why, since when, is it fixed, what helps."""

from perfrepro.model.bisection import Bisection
from perfrepro.model.environment import Differences
from perfrepro.model.explanation import Answer, Explanation
from perfrepro.model.finding import Finding
from perfrepro.model.frameworks import FRAMEWORKS, NUMERIC
from perfrepro.model.judgement import Judgement
from perfrepro.model.reasons.measuring import EnvironmentUnavailable, SampleFailed
from perfrepro.model.says import less
from perfrepro.report import (
    bisection,
    commits,
    functions,
    gauges,
    phrases,
    sentences,
    view,
    workarounds,
)
from perfrepro.report.opening import Said, unknown
from perfrepro.report.wording import clause, sentence

_CAUSES = {
    "compile-time": "the time that compiling takes",
    "recompile": "compiling the same code again and again",
    "graph-breaks": "compiled code that falls back to Python",
    "data-loading": "waiting for data",
    "per-call-setup": "set-up that is repeated in every step",
    "dispatch-overhead": "a great many small operations",
    "host-conversion": "converting between Python values and tensors",
    "debug-mode": "a debugging mode",
    "threads": "the number of threads",
}
_LEAST_EXPLAINED = 0.2  # of the slowdown
_LONGEST_LINE = 80
_MOST_NAMED = 3


def _continued(said: str) -> str:
    return said[0].lower() + said[1:]


def _begun(said: str) -> str:
    return said[0].upper() + said[1:]


def why_unknown(answer: Answer) -> str | None:
    """None if the step has ended with an answer."""
    if answer.unknown:
        return f"unknown, as {clause(answer.unknown)}"
    return "not known yet" if answer.is_open else None


def explaining(found: Explanation) -> list[Finding]:
    """A finding is a cause only if it accounts for more than the fast side's whole time."""
    ratio, diagnosis = found.real.ratio, found.cause.diagnosis
    return [
        one
        for one in (diagnosis.findings if diagnosis else ())
        if one.cause in _CAUSES and one.share * ratio - 1 >= _LEAST_EXPLAINED * (ratio - 1)
    ]


def _at(found: Explanation, place: str | None) -> view.Text:
    line = found.cause.lines.get(place or "")
    if not line:
        return ()
    shown = line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
    return view.text(" at ", view.code(shown))


def _in_functions(found: Explanation) -> view.Text:
    diagnosis = found.cause.diagnosis
    place = diagnosis.busiest if diagnosis else None
    is_named = any(one.name == found.cause.lines.get(place or "") for one in found.real.timings)
    at = () if is_named else _at(found, place)
    account = found.hot.account
    return functions.sentence(account, at and view.text("; mostly", at)) if account else ()


def _known(found: Explanation, top: Finding, lead: str) -> view.Text:
    at, remedy = _at(found, f"{top.file}:{top.line}"), sentence(top.remedy)
    share = f" ({top.share:.0%} of the time)"
    return view.text(f"{lead} {_CAUSES[top.cause]}", at, share, "; ", _continued(remedy))


def cause(found: Explanation) -> Said:
    """A known cause says more than the function in which it shows."""
    if found.real.judged and found.real.judged.gauged:  # whose verdict has its own account
        return ()
    if causes := explaining(found):
        top = causes[0]
        return _known(found, top, "The cause is" if top.confirmed else "The likely cause is")
    why = why_unknown(found.hot) or "unknown, as the profiles of the two sides do not differ"
    return _in_functions(found) or unknown(f"Where the added time goes is {why}.")


def spent(found: Explanation) -> view.Text:
    """Where the time of a lone side goes."""
    diagnosis = found.cause.diagnosis
    named = [one for one in (diagnosis.findings if diagnosis else ()) if one.cause in _CAUSES]
    if named and named[0].share >= _LEAST_EXPLAINED:
        return _known(found, named[0], "Time is lost to")
    return _in_functions(found)


def _beside(found: Explanation, search: Bisection, differences: Differences) -> str:
    """Another library that the script uses may have made the difference."""
    changed = [
        f"{name} {new}"
        for name, (_, new) in differences.items()
        if new and name in found.real.loaded and name in (*FRAMEWORKS, *NUMERIC)
        if name not in search.held
    ]
    return f" (tested together with the change to {phrases.listing(changed)})" if changed else ""


def origin(found: Explanation) -> view.Text:
    """It follows the verdict, which names the package in which the report's sides differ."""
    own = found.since.since and found.since.since.companion
    return view.text(bisection.not_its_own(own, found.real.package, False)) if own else ()


def _began(found: Explanation, since: Bisection, where: str) -> str:
    beside = _beside(found, since, found.since.differences)
    step = f"{sentences.worse(since.claim)} than {since.last_good}{beside}"
    if since.spread:
        return (
            f"It grew over several releases, and {found.real.package} {since.first_bad} is {step}"
        )
    main = found.real.judged
    is_said = main and since.claim.ratio == main.ratio and not beside
    if since.between:
        among = [*since.between[:_MOST_NAMED], *["more"] * bool(since.between[_MOST_NAMED:])]
        ratio = "" if is_said else f", which is {sentences.worse(since.claim)}"
        return f"It began {where}{ratio}, with {phrases.listing(among)} not measured"
    return f"It began {where}" + ("" if is_said else f", which is {step}")


def _since(found: Explanation) -> Said:
    """With its commit."""
    since, package, blame = found.since.since, found.real.package, found.commit.blame
    if why := why_unknown(found.since):
        return unknown(f"When it began is {why}.")
    if since is None:
        return unknown("When it began is unknown, as no earlier, faster release was measured.")
    if since.companion:
        return ()
    if since.first_bad is None:
        return unknown("When it began is unknown, as no release stands out.")
    where = f"in {package} {since.first_bad}"
    if since.between:
        where = f"after {package} {since.last_good} and by {since.first_bad}"
    if blame and blame.jumps and not since.spread:
        return view.text(commits.clause(blame, False, where, is_start=True), ".")
    commit = commits.clause(blame, is_fix=False)
    return view.text(_began(found, since, where), "; " * bool(commit), commit, ".")


def _compared(found: Explanation, judged: Judgement) -> str:
    results = ", with different results" if judged.outputs == "differ" else ""
    return _left(found, judged) + results


def _left(found: Explanation, judged: Judgement) -> str:
    """How much is left. Unless that is decided, with its interval."""
    good, limits = found.real.good, ""
    if found.real.remains(judged) is None and judged.low and judged.high:
        limits = f" ({sentences.factor(judged.low)} to {sentences.factor(judged.high)})"
    if judged.slope is not None:
        return f"time grows with size to the power of {judged.slope:.1f}{limits}"
    if judged.gauged:
        figures = " against ".join(gauges.values(judged))
        other = f" with {good}" if good else ""
        return f"the {'figure is' if judged.gauged.is_one_side else 'figures are'} {figures}{other}"
    if good and (judged.high or 1) < 1:
        return f"it is {sentences.factor(1 / (judged.ratio or 1))} times faster than with {good}"
    if good:
        return f"it takes {sentences.times(judged)}{limits} as long as with {good}"
    return f"the slow side takes {sentences.times(judged)}{limits} as long as the other"


def _undecided(found: Explanation, judged: Judgement) -> str:
    reason = judged.reason
    if judged.ratio or judged.slope is not None:
        doubt = ", with the caveat below" if reason in judged.caveats else ""
        return f"{_compared(found, judged)}{doubt}"
    if isinstance(reason, EnvironmentUnavailable):
        return "it cannot be installed here"
    if isinstance(reason, SampleFailed) and reason.error:
        return f"the code fails there ({clause(reason.error)})"
    return clause(reason) if reason else "it could not be measured there"


def on_newest(found: Explanation) -> str:
    real, judged, fixed_in = found.real, found.at_newest, found.fixed.fixed_in
    newest = f"the newest release, {real.package} {found.newest.newest}"
    if judged is None:
        return f"whether it is in the newest release is {why_unknown(found.newest)}"
    if found.newest.newest == real.release and not real.good:  # so nothing may await a fix
        return f"no release of {real.package} is later than {real.release}"
    if found.newest.newest == real.release:
        return f"there is no fix yet, as no release of {real.package} is later than {real.release}"
    if found.still_slow is None:
        if judged.ratio is None and judged.slope is None:
            return f"whether it is in {newest}, is unknown, as {_undecided(found, judged)}"
        rest = "a little is left" if real.is_mostly_gone(judged) else "it is still there"
        return f"in {newest}, {_undecided(found, judged)}, which leaves open whether {rest}"
    if not found.still_slow:
        state = "it is gone"
    elif real.is_mostly_gone(judged):
        state = "a part of it is left"
    else:
        state = "it is back" if fixed_in else "it is still there"
    return f"{state} in {newest}, where {_compared(found, judged)}"


def _without_fix(found: Explanation) -> list[Said]:
    newest, mended, judged = _begun(on_newest(found)), found.fixed.mended, found.at_newest
    if judged is None or (found.still_slow is None and not (judged.ratio or judged.slope)):
        return [unknown(f"{newest}.")]
    if mended and mended.companion:
        gain = bisection.not_its_own(mended.companion, found.real.package, True)
        return [view.text(f"{newest}."), view.text(gain)]
    if not found.real.is_mostly_gone(judged):
        return [view.text(f"{newest}.")]
    if mended and mended.claim.verdict in ("not-reproduced", "reversed"):
        still = f"the slow side has not become {less(mended.claim.metric)}"
        return [view.text(f"{newest}, though {still}.")]
    why = why_unknown(found.fixed) or "unknown, as no single one stands out"
    return [view.text(f"{newest}."), unknown(f"Which release mended it is {why}.")]


def _fixed(found: Explanation) -> list[Said]:
    """With its commit."""
    release, mended, blame = found.fixed.fixed_in, found.fixed.mended, found.fixing_commit.blame
    if not (release and mended):
        return _without_fix(found)
    there = found.later[release]
    remains = found.real.remains(there)
    where = f"{'by' if mended.between else 'in'} {found.real.package} {release}"
    where += ", the newest release" * (release == found.newest.newest)
    lead = {False: "It is gone", None: "All or most of it went", True: "Most of it went"}[remains]
    lead += f" {where}"
    if blame and blame.is_whole and len(blame.jumps) == 1:
        went = view.text(lead, ", with ", commits.of_jump(blame.jumps[0], blame, is_fix=True))
        more: Said = ()
    else:
        beside = _beside(found, mended, found.fixed.differences)
        gain = f"{sentences.better(mended.claim)} than {mended.first_bad}{beside}"
        went, more = view.text(f"{lead}, which is {gain}"), commits.sentence(blame, is_fix=True)
        if blame and blame.why_not and found.commit.blame:  # the folded part has it
            more = ()
    if release == found.newest.newest:
        rest = "" if remains is False else f", but there {_compared(found, there)}"
    else:
        rest = f"{', but' if found.still_slow else ';'} {on_newest(found)}"
    return [view.text(went, rest, "."), more]


def releases(found: Explanation) -> list[Said]:
    """Since when, and whether it is fixed."""
    why = why_unknown(found.newest)
    if found.real.release is None and why:
        return [unknown(f"How other releases fare is {why}.")]
    return [_since(found), *_fixed(found)]


def against(found: Explanation) -> view.Text:
    """Before and after. It credits nothing to a patch, as the code may differ in much else."""
    answer, real = found.against, found.real
    if answer.judged is None:
        why = why_unknown(answer)
        return view.text(f"How {answer.name or 'the given code'} fares is {why}.") if why else ()
    over = f" (its Python files over the wheel of {real.package} {answer.over})" * bool(answer.over)
    remains = real.remains(answer.judged)
    if remains is None:
        said = f"whether it is there is unknown, as {_undecided(found, answer.judged)}"
    else:
        left = "a part of it is left" if real.is_mostly_gone(answer.judged) else "it is still there"
        said = f"{left if remains else 'it is gone'}: {_compared(found, answer.judged)}"
    gain, change = answer.gain, ""
    outputs = {one.outputs for one in (gain, answer.judged) if one}
    if gain and gain.outputs == "differ":
        said = "the results differ from those of the slow side as reported, so it is no fix"
    elif remains is False and "match" not in outputs and "differ" not in outputs:
        said += ", but whether it does the same work is unknown"
    if gain and gain.ratio:
        times = [phrases.duration(one) for one in (gain.slow_seconds, gain.fast_seconds)]
        verb, (before, after) = ("has", gauges.values(gain)) if gain.gauged else ("takes", times)
        change = f"; the slow side {verb} {before} as reported, and {after} there"
    return view.text(f"With {answer.name}{over}, {said}{change}.")


def helps(found: Explanation) -> Said:
    tried, why = found.workarounds.workarounds or (), why_unknown(found.workarounds)
    if why and not workarounds.holding(tried):
        return unknown(f"What helps is {why}.")
    said = workarounds.sentence(tried)
    return said if workarounds.holding(tried) or workarounds.unchecked(tried) else unknown(said)
