"""A case's comment for the thread: a few sentences, one small table, and the rest folded."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Differences, differences
from perfrepro.model.reasons.cases import NotMeasuredYet
from perfrepro.model.reasons.stopwatches import OneSide
from perfrepro.model.sample import packages_in
from perfrepro.report import (
    answers,
    bisection,
    commits,
    explanation,
    functions,
    matrix,
    phrases,
    sentences,
    tables,
    timings,
    view,
    work,
)
from perfrepro.report.opening import MOST_SENTENCES, Opening, Said
from perfrepro.report.results import CaseResult, ClaimResult
from perfrepro.report.wording import sentence

SIDE_BY_SIDE = (
    "Some processes ran at the same time as other measurements on this machine, and shared its "
    "memory and caches with them."
)
_DECIDED = ("reproduced", "not-reproduced", "reversed")
_MOST_NAMED = 2  # causes, and fixes


def _used(result: ClaimResult, case: CaseResult) -> set[str]:
    cells = (case.cells.get(cell.name) for cell in result.claim.sides)
    return packages_in(sample for cell in cells if cell for sample in cell.samples)


def _says(result: ClaimResult, case: CaseResult) -> str:
    if case.is_loose:
        return result.judged.says
    return sentences.without_ids(result.judged.says, case.environments)


def _passing(result: ClaimResult, case: CaseResult) -> Iterator[view.Text]:
    """A gap that a one-time cost makes must not be taken for one that lasts."""
    if cost := phrases.one_time_cost(result, case):
        steady = [case.cells[cell.name].seconds("steady") for cell in result.claim.sides]
        times = " against ".join(map(phrases.duration, steady))
        later = f"; after that, a call takes {times}" if all(steady) else ""
        yield view.text("That includes a ", view.strong("one-time cost"), f", as {cost}{later}.")


def _answer(result: ClaimResult, case: CaseResult, device: str) -> list[view.Text]:
    reported = None if case.case.scaled else result.judged.reported  # that is for other sizes
    judged = replace(result.judged, says=_says(result, case), reported=reported)
    if isinstance(judged.reason, OneSide) and case.timings:
        used = _used(result, case)
        times = sentences.times_alone(result.claim, case.timings, device, case.environments, used)
        return [times, view.text(sentence(judged.reason))]
    said = sentences.answer(
        result.claim, judged, device, case.environments, _used(result, case), (), case.timings
    )
    return [*said, *_passing(result, case)]


def _fate(result: ClaimResult) -> tuple[str, bool]:
    return result.judged.verdict, result.judged.outputs == "differ"


def _mains(case: CaseResult) -> list[ClaimResult]:
    """The main claim, and the same in one environment where it fares otherwise."""
    head = case.headline
    measured = (one for one in case.claims if one.judged.reason != NotMeasuredYet())
    alike = (one for one in measured if one.claim.id == head.claim.id)
    return [head, *[one for one in alike if _fate(one) != _fate(head)][:1]]


def _holding(case: CaseResult, kind: str) -> list[ClaimResult]:
    """Changes that explain a slowdown which is real, those of the main claim first."""
    found = [
        one
        for one in case.claims
        if one.claim.kind == kind and one.judged.verdict == "reproduced"
        if (gap := case.gap_of(one)) and gap.judged.verdict == "reproduced"
    ]
    found.sort(
        key=lambda one: (one.claim.gap != case.headline.claim.name, -(one.judged.ratio or 1))
    )
    firsts = {one.claim.id: one for one in reversed(found)}
    return [one for one in found if firsts[one.claim.id] is one][:_MOST_NAMED]


def _is_wrong_fix(result: ClaimResult) -> bool:
    return result.claim.kind == "fix" and _fate(result) == ("not-reproduced", True)


def _wrong_fixes(case: CaseResult) -> list[ClaimResult]:
    """Those that compute something else, of which the thread must be warned."""
    answered = [*_mains(case), case.claims[0]]
    found = [one for one in case.claims if _is_wrong_fix(one) and one not in answered]
    firsts = {one.claim.id: one for one in reversed(found)}
    return [one for one in found if firsts[one.claim.id] is one][:_MOST_NAMED]


def _warnings(case: CaseResult) -> Iterator[view.Text]:
    for one in _wrong_fixes(case):
        why = view.text(view.strong("the results differ"), work.because(one.judged))
        yield view.text(sentences.quoted(_says(one, case)), " does not hold, since ", why, ".")


def _named(case: CaseResult) -> list[ClaimResult]:
    return [*_mains(case), *_holding(case, "cause"), *_holding(case, "fix"), *_wrong_fixes(case)]


def _others(case: CaseResult) -> str | None:
    named = {one.claim.id for one in (*_named(case), case.claims[0])}
    others: dict[str, list[ClaimResult]] = {}
    for one in (one for one in case.claims if one.claim.id not in named):
        others.setdefault(one.claim.id, []).append(one)
    counts = Counter(_over_releases(results, case) for results in others.values())
    if len(others) < 2:
        left = (one for results in others.values() for one in results)
        undecided = (one for one in left if one.judged.verdict == "inconclusive")
        name = next((f", {sentences.quoted(_says(one, case))}," for one in undecided), "")
        return next((f"One more claim{name} is {words}." for words in counts), None)
    if len(counts) == 1:
        return f"The {len(others)} other claims are {next(iter(counts))}."
    parts = (f"{n} {'is' if n == 1 else 'are'} {words}" for words, n in counts.most_common())
    return f"Of {len(others)} more claims, {phrases.listing(parts)}."


def _over_releases(results: Sequence[ClaimResult], case: CaseResult) -> str:
    """Only two verdicts that contradict each other show that releases differ."""
    standings = {_standing(one, case) for one in results}
    if len(standings) == 1:
        return standings.pop()
    decided = [
        one.judged.verdict
        for one in results
        if one.judged.verdict in _DECIDED and not phrases.without_gap(one, case)
    ]
    if not decided:
        words = "undecided"
    elif "reproduced" in decided and len(set(decided)) > 1:
        words = "confirmed for some releases and not for others"
    else:
        words = "confirmed" if "reproduced" in decided else "not confirmed"
        words += " wherever a verdict was reached" if len(decided) < len(results) else ""
    is_other_work = any(one.judged.outputs == "differ" for one in results)
    return f"{words} (the results differ)" if is_other_work else words


def _standing(result: ClaimResult, case: CaseResult) -> str:
    if phrases.without_gap(result, case):
        return "a speed-up where no slowdown was confirmed"
    words = {"reversed": "found to be the other way round", "failed": "stopped by a failure"}
    standing = words.get(result.judged.verdict) or sentences.RESULTS[result.judged.verdict]
    is_other_work = result.judged.outputs == "differ"
    if is_other_work and result.judged.verdict == "not-run":
        return "found to give other results"
    return f"{standing} (the results differ)" if is_other_work else standing


def _change(result: ClaimResult, case: CaseResult) -> str:
    said = sentences.with_ratio(_says(result, case), result.judged)
    if phrases.one_time_cost(result, case):
        said += f", {work.figure(result.claim)}"
    if result.judged.outputs == "differ":
        return f"{said}, though the results then differ"
    is_unsaid = result.claim.kind == "fix" and not result.claim.follows
    return f"{said}, with the same results" if is_unsaid else said


def _verdicts(case: CaseResult, device: str) -> Iterator[view.Text]:
    if case.claims[0].claim.id != case.headline.claim.id:
        yield from _answer(case.claims[0], case, device)
    for result in _mains(case):
        yield from _answer(result, case, device)


def _held(case: CaseResult, kind: str) -> list[view.Text]:
    """Each is the sentence that the case's author wrote, with its ratio."""
    return [
        view.text(_change(one, case), ", with the caveat below" * bool(one.judged.caveats), ".")
        for one in _holding(case, kind)
    ]


def _differences(case: CaseResult) -> Differences:
    built = [case.environments.get(cell.environment) for cell in case.headline.claim.sides]
    slow, fast = built[0], built[-1]
    return differences(fast, slow) if slow and fast and slow.python and fast.python else {}


def _how_many_differ(case: CaseResult) -> view.Text:
    found = _differences(case)
    if len(found) < 2 or not case.is_loose or case.headline.judged.verdict != "reproduced":
        return ()
    count = len(found.keys() - {"python"})
    what = f"Python and {count} of the packages" if "python" in found else f"{count} packages"
    return view.text(
        f"{what} differ between the two, and which one is the reason was not measured."
    )


def headline(case: CaseResult, device: str) -> list[view.Text]:
    """The sentences of the opening that say whether the report is real."""
    return list(_verdicts(case, device))[:MOST_SENTENCES]


def opening(case: CaseResult, device: str) -> Opening:
    said: list[Said] = [*_verdicts(case, device), *(why := _held(case, "cause"))]
    if found := case.explained:
        said += [answers.origin(found), () if why else answers.cause(found)]
        said += answers.releases(found)
        said.append(answers.helps(found))
    else:
        said.append(functions.sentence(case.account) if case.account and not why else ())
        said += [_how_many_differ(case), *_held(case, "fix")]
    said += _warnings(case)
    has_room = len(Opening.of(said).sentences) < MOST_SENTENCES  # the table has them all
    return Opening.of([*said, view.text(_others(case) if has_room else None)])


def figures(case: CaseResult, results: Sequence[ClaimResult]) -> view.Table | None:
    rows = []
    for one in results:
        claim, judged = one.claim, one.judged
        times = phrases.values(claim, judged)
        says = _says(one, case)
        if sum(other.claim.id == claim.id for other in results) > 1:
            built = case.environments.get(judged.environment)
            says += f" ({', '.join(sentences.releases(built, _used(one, case)))})" if built else ""
        rows.append(
            (
                says,
                (
                    "measured"
                    if claim.is_measured and judged.verdict in _DECIDED
                    else sentences.RESULTS[judged.verdict]
                )
                + (": the results differ" if _is_wrong_fix(one) else ""),
                " against ".join(times),
                phrases.with_interval(judged),
                phrases.reported(claim.reported),
                " ".join(map(sentence, judged.caveats)),
            )
        )
    measured = tables.figures_of([one.claim for one in results])
    return view.table(("Claim", "Result", measured, tables.RATIO, "Reported", "Caveat"), rows)


def other_sizes(case: CaseResult) -> view.Paragraph | None:
    """Never folded away, since a ratio may depend on them."""
    sizes = [f"{name} is {value}" for name, value in case.case.scaled.items()]
    if not sizes:
        return None
    return view.paragraph(f"The sizes are not the reporter's: {phrases.listing(sizes)}.")


def method(machines: Sequence[str], device: str, remarks: Iterable[str | None]) -> view.Paragraph:
    return view.paragraph(
        f"Measured with perfrepro on {sentences.device(device)}",
        f" ({' and '.join(machines)})" if machines else None,
        ", in fresh processes that take turns",
        ". A ratio is the time said to be slow over the other time, the import of libraries "
        "aside; for a cause or a fix, before over after.",
        *(f" {remark}" for remark in dict.fromkeys(remarks) if remark),
    )


def comment(case: CaseResult, conditions: Conditions) -> view.Page:
    smoke = conditions.scale == "smoke"
    readings = (
        f"{one.claim.id}: {phrases.against(one.claim, one.judged)}{phrases.imports(one, case)}"
        + (f"; {phrases.stopwatch(one, case)}" if one.judged.fair_ratio else "")
        for one in case.claims
        if one.judged.ratio
        and (one.claim.metric in ("printed", "stopwatch") or len(case.claims) == 1)
    )
    how = [sentence(case.headline.judged.slices), SIDE_BY_SIDE if case.side_by_side else None]
    small = sentences.other_hardware(one.judged for one in _named(case))
    has_matrix = len({entry.column for entry in case.case.matrix}) > 1 and not smoke
    said = opening(case, conditions.device)
    return view.page(
        said.top(),
        commits.kept(case.case),
        timings.remarks(case.case.remarks, case.case.reader),
        figures(case, [one for one in _named(case) if not isinstance(one.judged.reason, OneSide)]),
        timings.table(case.timings) if case.headline.claim.choice else None,
        other_sizes(case),
        view.paragraph(small) if small else None,
        view.fold("What the answers rest on", explanation.table(case.explained))
        if case.explained
        else None,
        explanation.folds(case.explained) if case.explained else functions.fold(case.account),
        said.fold(),
        view.fold("Every claim", tables.verdicts(case), view.bullets(readings)),
        view.fold(
            "Machine, versions and assumptions",
            method(phrases.machines(case.blocks), conditions.device, how),
            matrix.as_table(case, smoke) if has_matrix else None,
            matrix.main_claim(case) if has_matrix else None,
            tables.versions(case),
            view.paragraph(f"From the fast side to the slow one: {bisection.changes(changed)}.")
            if (changed := _differences(case))
            else None,
            tables.entering(case),
            view.bullets(case.case.notes),
        ),
    )
