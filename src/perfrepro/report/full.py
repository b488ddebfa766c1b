"""The whole report: an answer for every case, each case's verdicts, and its evidence folded."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from perfrepro.model.case import checking_processes
from perfrepro.model.conditions import Conditions
from perfrepro.model.reasons.measuring import RanWhole
from perfrepro.model.sample import Sample
from perfrepro.report import comment, commits, functions, matrix, phrases, sentences, tables, view
from perfrepro.report.results import CaseResult
from perfrepro.report.wording import sentence
from perfrepro.report.wording.numbers import counted

ERROR_RATES = Path(__file__).with_name("error-rates.json")  # written by the benchmarks
_SHOWN_OPEN = ("matrix", "ratios", "course", "flame")
Plots = Mapping[str, str]  # the path of each, by its name


def address(url: str) -> view.Span:
    is_plain = re.fullmatch(r"https?://[\w.~:/?#@!&+,;=%-]+", url)
    return view.Span(url, target=url if is_plain else None)


def _evidence(case: CaseResult, pictures: view.Page) -> view.Fold | None:
    lost = (one for one in case.environments.values() if one.failure)
    ours = checking_processes([claim for block in case.blocks for claim in block.claims])
    unfinished = (
        (name, one.failure) for name, one in case.cells.items() if one.failure and name not in ours
    )
    return view.fold(
        "Evidence",
        tables.evidence(case),
        pictures,
        view.section(
            "The scripts' own stopwatches",
            "From one process of each, which no verdict uses.",
            tables.stopwatches(case),
        ),
        view.section(
            "All cells",
            "A time is that of a steady call unless marked, as the median over processes, "
            "where the matrix and the ratios have geometric means. Counts "
            'are of one process, with an empty compile cache unless marked. "In calls" are the '
            "calls that compiled or recorded a CUDA graph.",
            tables.cells(case),
            view.bullets(tables.variants(case)),
        ),
        view.section(
            "Why it is slow",
            "From one whole process under observation, with an empty compile cache and apart from "
            "any timing. A share is of its time outside imports. A suspected cause was seen, but "
            "not switched off and measured.",
            tables.findings(case.diagnoses),
        ),
        view.section(
            "Operators",
            "Those whose own time differs most, under the framework's profiler. Its traces are "
            "in traces/.",
            tables.operators(case),
        ),
        *(
            view.section(f"{e.name} could not be had", None, view.Code(str(e.failure)))
            for e in lost
        ),
        *(
            view.section(
                f"{name} did not finish", sentence(one.error), view.Code(one.tail or "no output")
            )
            for name, one in unfinished
        ),
    )


def _versions(case: CaseResult) -> view.Fold | None:
    source, entering = case.case.source, tables.entering(case)
    about = [
        source.url
        and view.text("The report: ", address(source.url), source.date and f", {source.date}"),
        source.hardware and f"The reporter's hardware: {source.hardware}",
    ]
    return view.fold(
        "Source, versions and assumptions",
        view.bullets(about),
        view.bullets(case.case.notes),
        tables.versions(case),
        view.bullets(tables.settings(case)),
        entering and view.page(view.paragraph("To step into an environment:"), entering),
    )


def _case(case: CaseResult, said: view.Page, plots: Plots, smoke: bool) -> view.Page:
    pictures = {name: view.Picture(f"{case.case.slug}: {name}", p) for name, p in plots.items()}
    times = matrix.as_table(case, smoke) if case.case.matrix else None
    return view.page(
        said,
        comment.other_sizes(case),
        commits.kept(case.case),
        pictures.get("matrix"),
        matrix.unsure(case, smoke) if "matrix" in pictures else None,
        view.fold("The matrix as a table", times) if "matrix" in pictures else times,
        matrix.main_claim(case),
        tables.verdicts(case),
        pictures.get("ratios"),
        pictures.get("course"),
        pictures.get("flame"),
        functions.fold(case.account and replace(case.account, operators=())),
        _evidence(case, tuple(p for name, p in pictures.items() if name not in _SHOWN_OPEN)),
        _versions(case),
    )


def _error_rates() -> view.Bullets | None:
    rates = json.loads(ERROR_RATES.read_text())
    lines = (
        "Under ten kinds of simulated noise, a ratio that equals its margin was called reproduced "
        "in at most {simulated_at_margin:.2%} of the trials, and equal sides were called different "
        "in at most {simulated_alarms:.2%}. A slowdown of 1.25 times was denied in at most "
        "{simulated_denied:.2%}, and at least {simulated_coverage:.1%} of the intervals held the "
        "true ratio.",
        "Real code ran against its copy {real_copies} times, as scripts, stopwatches and "
        "interleaved workloads, half of the time beside a busy neighbour: {real_alarms} called "
        "them different, and {real_undecided} were inconclusive. A real slowdown of 1.25 times "
        "was found in {real_found} of {real_runs} runs.",
    )
    return view.bullets(line.format(**rates) for line in lines)


def _load(taken: Sequence[Sample], conditions: Conditions) -> str:
    if conditions.busy_limit >= 1:
        return "The load of other processes was ignored."
    if count := sum(bool(one.disturbance) for one in taken):
        return (
            f"In {count} of them, others took over {conditions.busy_limit:.0%} of the machine; a "
            "verdict that uses one has a caveat."
        )
    return "None was disturbed by others."


def _method(cases: Sequence[CaseResult], conditions: Conditions, command: str) -> view.Page:
    blocks = [block for case in cases for block in case.blocks]
    taken = [sample for block in blocks for sample in block.samples]
    wall = sum(sample.wall for sample in taken)
    lasted = f"{phrases.number(wall / 60)} minutes" if wall > 120 else f"{wall:.1f} s"
    variables = sorted({f"{n}={v}" for block in blocks for n, v in block.variables.items()})
    is_loose = all(case.is_loose for case in cases)
    interleaved = [case.case.name for case in cases if case.interleaved]
    facts = [
        *(f"Machine: {machine}" for machine in phrases.machines(blocks)),
        f"Variables passed on from the shell: {', '.join(variables) or 'none'}"
        + ("; the scripts also saw its other variables, less secrets" if is_loose else ""),
        f"The run took {counted(len(taken), 'process')}, of {lasted} in all. "
        + _load(taken, conditions),
        comment.SIDE_BY_SIDE if any(case.side_by_side for case in cases) else None,
        *dict.fromkeys(
            f"{case.case.name}: {said}" if len(cases) > 1 else said
            for case in cases
            for one in case.claims
            if (said := sentence(one.judged.slices))
            and (len(case.claims) == 1 or isinstance(one.judged.slices, RanWhole))
        ),
    ]
    rules = [
        "Each sample is a fresh process, and compared cells take turns in a random, balanced "
        "order, whose seed is in samples.csv. Times leave out the import of libraries.",
        "A ratio is the time of the side said to be slow over that of the other; for a cause or a "
        "fix, before over after. Times are geometric means, and intervals are t intervals over "
        "rounds, each limit of which holds with 99% over all looks at the data together. Only a "
        "ratio comes from processes that took turns, so cells of different "
        "environments may have run at different times.",
        "A claim is reproduced when its whole interval lies above its threshold, not-reproduced "
        "when it lies below, and reversed when the other side is slower by that much. A claim of "
        "kind same needs its interval inside the threshold on both sides. A fix must also give "
        "the same outputs, and its share says how much of the gap it closes. A caveat that could "
        "overturn a verdict makes it inconclusive.",
        f"In {phrases.listing(interleaved)}, the processes of most rounds alternate while the "
        "others are frozen: scripts in slices of 20 ms, and workloads after their first call, in "
        "slices of 0.1 s or one call. Whole rounds check that this changes no result. Imports and "
        "first calls that no claim is about may run at once."
        if interleaved
        else None,
    ]
    return view.section(
        "How it was measured",
        None,
        view.bullets(facts),
        view.fold("The rules", view.bullets(rules)),
        view.fold("How often this is wrong, by the benchmarks", _error_rates()),
        view.paragraph(f"To repeat this run with perfrepro {version('perfrepro')}:"),
        view.Code(command),
        level=2,
    )


def answers(cases: Sequence[CaseResult], device: str) -> view.Table | None:
    rows = (
        (
            view.Span(case.case.name, target=f"#{case.case.slug.lower()}"),
            view.joined(comment.headline(case, device)),
        )
        for case in cases
    )
    return view.table(("Case", "Answer"), rows)


def report(
    cases: Sequence[CaseResult], plots: Mapping[str, Plots], conditions: Conditions, command: str
) -> view.Page:
    device, smoke, several = conditions.device, conditions.scale == "smoke", len(cases) > 1
    days = (s.started[:10] for case in cases for block in case.blocks for s in block.samples)
    day = max(days, default=None)
    is_scaled = any(block.folder for case in cases for block in case.case.blocks)
    parts: list[view.Part] = [
        view.Heading(
            1, f"Verdicts on {len(cases)} performance reports" if several else cases[0].case.title
        ),
        view.paragraph(
            f"Measured on {sentences.device(device)}",
            f" at {conditions.scale} scale" if is_scaled else None,
            day and f", on {day}",
            ". The verdicts hold for ",
            view.Span("this machine", target="#how-it-was-measured"),
            ", not for all.",
            " At smoke scale a time only shows that the cell runs." if smoke else None,
        ),
    ]
    sections: list[view.Page] = []
    for case in cases:
        said, shown = comment.opening(case, device), 0
        if several:  # the table of answers has the headline
            shown = len(comment.headline(case, device))
            title = view.paragraph("Reported as: ", view.strong(case.case.title))
            sections.append((view.Heading(2, case.case.slug), title))
        sections.append(
            _case(case, view.page(said.top(shown), said.fold()), plots[case.case.name], smoke)
        )
    return view.page(
        *parts,
        answers(cases, device) if several else None,
        *sections,
        _method(cases, conditions, command),
    )
