"""Judges whether one script, statement or stopwatch is slower than another."""

import math
import shlex
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro.cases.command import Command, case_of
from perfrepro.engine.host.turns import heavy_work
from perfrepro.engine.opening import open_recorder
from perfrepro.inputs.scripts import must_live_apart
from perfrepro.judge.glance import glance
from perfrepro.judge.stopwatches.naming import calls_by_name, names_of
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model import says as saying
from perfrepro.model.case import Block, Cell, Claim, gauging
from perfrepro.model.comparison import Comparison
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.names import SIDES, Contender
from perfrepro.model.progress import Say
from perfrepro.model.sample import Round, packages_in
from perfrepro.model.says import OPEN
from perfrepro.model.secrets import concealed, postable_code
from perfrepro.model.stopwatch import Said, Watch
from perfrepro.model.subject import Subject
from perfrepro.owned import OwnedFolder
from perfrepro.report import contenders
from perfrepro.steps.causes.observation import limited
from perfrepro.steps.causes.operators import differing_operators
from perfrepro.steps.commits import Revisions
from perfrepro.steps.diagnose import diagnosis_of
from perfrepro.steps.session import Criterion, Options, Session, Where
from perfrepro.steps.subject import keep, programs, stopwatches_of


@dataclass(frozen=True)
class Side:
    command: Command
    where: Where
    device: str | None = None
    revision: str | None = None  # of the repository that the user is in


@dataclass(frozen=True)
class Question:
    """One side has its own stopwatches compared. Of two, the first is said to be slow."""

    sides: tuple[Side, ...]
    criterion: Criterion
    diagnosing: bool = False
    confirming: bool = True
    setup: tuple[str, ...] = ()  # of statements

    @property
    def variants(self) -> tuple[str, ...]:
        count = len(self.sides)
        return SIDES if count == 2 else tuple(f"side-{n}" for n in range(1, count + 1))


def _environments(session: Session, sides: Sequence[Side]) -> list[Environment]:
    needs, where = [side.command.needed for side in sides], sides[0].where
    if all(side.where == where for side in sides) and (
        where.environment or not must_live_apart(*needs)
    ):
        return [session.environment(where, list(dict.fromkeys(sum(needs, ()))))] * len(sides)
    return session.environments([(side.where, side.command.needed) for side in sides])


def _names(question: Question, environments: Sequence[Environment]) -> dict[str, str]:
    sides = [
        Contender(
            code=side.command.shown,
            environment=environment,
            asked=side.where.shown,
            revision=side.revision and concealed(side.revision),
            device=side.device,
            is_statement=bool(side.command.statement),
        )
        for side, environment in zip(question.sides, environments, strict=True)
    ]
    return dict(zip(question.variants, contenders.names(sides), strict=True))


def _fastest(
    question: Question, cells: Sequence[Cell], firsts: Round, conditions: Conditions
) -> Cell:
    def seconds(cell: Cell) -> float:
        sample = firsts.get(finding(cell).name)
        claim = question.criterion.claim("", "", cell, cell)
        return (sample and glance(sample, claim, conditions)) or math.inf

    return min(cells, key=seconds)


def _claims(
    session: Session, question: Question, names: dict[str, str], cells: Sequence[Cell], fast: Cell
) -> list[Claim]:
    criterion = question.criterion
    if len(cells) == 1 and not criterion.is_time:
        says = saying.of_one_side(criterion.metric, names[fast.variant])
        return [criterion.claim(session.name, says, fast, replace(fast, is_level=True))]
    if len(cells) == 1:
        cell = replace(fast, watch=Watch())
        claim = criterion.claim(session.name, OPEN, cell, cell)
        return [replace(claim, said=Said())]
    return [
        replace(
            criterion.claim(
                session.name,
                saying.of_sides(criterion.metric, names[slow.variant], names[fast.variant]),
                slow,
                fast,
            ),
            id="gap" if len(cells) == 2 else slow.variant,
            checks_results=bool(slow.watch),
        )
        for slow in cells
        if slow is not fast
    ]


def _with_stopwatches(
    session: Session, question: Question, cells: Sequence[Cell], measured: Measured, journals: Path
) -> Measured:
    """From one more process of each script that may time itself, so that no verdict changes."""
    watched = {
        cell.name: finding(replace(cell, watch=Watch()))
        for side, cell in zip(question.sides, cells, strict=True)
        if side.command.may_time_itself and not (cell.watch or cell.gauge)
    }
    if measured.trouble or not watched:
        return measured
    unique = list({cell.name: cell for cell in watched.values()}.values())
    firsts = session.first_samples(unique, measured.environments, journals)
    found = {
        name: names_of(firsts[cell.name]) for name, cell in watched.items() if cell.name in firsts
    }
    seconds = {
        name: {one.name: one.seconds for one in named} for name, named in found.items() if named
    }
    calls = {name: calls_by_name(named) for name, named in found.items()}
    return replace(measured, stopwatches=seconds, calls=calls)


def _diagnosed(
    session: Session, block: Block, measured: Measured, journals: Path, confirming: bool
) -> Measured:
    environments, sides = measured.environments, block.claims[0].sides
    diagnoses = {
        cell.name: diagnosis_of(session, cell, environments, journals, confirming, measured.samples)
        for cell in sides
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        open_recorder(block, environments, session.options.conditions) as recorder,
    ):
        traces, cells = Path(folder, "traces"), [limited(one, measured.samples) for one in sides]
        operators = differing_operators(recorder, cells, traces, session.say)
        OwnedFolder(session.report_folder).replace_folder("traces", traces)
    return replace(measured, diagnoses=diagnoses, operators=operators)


def _profiled(session: Session, claim: Claim, measured: Measured) -> Measured:
    from perfrepro.steps.hot import last_account  # too heavy to precede the first sample

    judged = measured.judgements[claim.name]
    if judged.verdict != "reproduced":
        return measured
    slow, fast = (limited(cell, measured.samples) for cell in claim.sides)
    claim, operators = replace(claim, slow=slow, fast=fast), measured.operators
    account = last_account(session, claim, judged, measured.environments, traced=not operators)
    account = account and replace(account, operators=operators or account.operators)
    return replace(measured, account=account)


def _subject(
    found: Comparison, cells: Sequence[Cell], commits: Sequence[str], options: Options
) -> Subject:
    """`cells` are as the user gave them, and not as they were placed in a worktree."""
    from perfrepro.report import comment, results, view

    claim, measured = found.claims[0], found.measured
    read = [replace(cell, span=side.span) for cell, side in zip(cells, claim.sides, strict=False)]
    stopwatches = stopwatches_of(claim, measured.samples)
    sides = programs(
        read if commits else claim.sides,
        found.names,
        Path.cwd(),
        measured.environments,
        stopwatches,
    )
    if commits:
        sides = tuple(replace(one, revision=at) for one, at in zip(sides, commits, strict=False))
    return Subject(
        "",
        view.plain(comment.headline(results.join(found.case, [measured]), found.device)[0]),
        claim.metric,
        () if measured.trouble else sides,
        found.device,
        options.conditions.threads,
        is_real=found.judged(claim).verdict == "reproduced",
        loaded=tuple(sorted(packages_in(measured.samples))),
        directory=str(Path.cwd()),
    )


def repeat_command(
    question: Question, options: Options, environments: Sequence[Environment]
) -> str:
    """Without paths and secrets, since it gets posted."""
    sides, criterion = question.sides, question.criterion
    shown = [side.command.shown for side in sides]
    words = ["perfrepro", "compare", *(dict.fromkeys(shown) if len(sides) == 2 else shown)]
    if sides[0].command.statement:
        words[2:] = [word for code in question.setup for word in ("--setup", postable_code(code))]
        words += [
            word for side in sides for word in ("-c", postable_code(str(side.command.statement)))
        ]
    options_of = [f"--{name}-" for name in SIDES] if len(sides) == 2 else ["--"]
    for option, side, environment in zip(options_of, sides, environments, strict=False):
        asked = side.where.shown or environment.name
        if len(sides) == 2 or all(other == environment for other in environments):
            words += [f"{option}env", asked if environment.locked else "PATH/python"]
        words += [f"{option}device", side.device] if side.device else []
    if len(sides) == 2 and sides[0] == sides[1] and not sides[0].command.statement:
        words.insert(2, words[2])
    if sides[0].revision:
        words += ["--git", *(concealed(str(side.revision)) for side in sides)]
    words += [*options.conditions.options(), "--margin", f"{criterion.margin:g}"]
    words += [] if criterion.is_time else ["--metric", criterion.metric]
    words += ["--whole"] if options.whole else []
    words += ["--figure", criterion.figure] if criterion.figure else []
    words += ["--higher-is-better"] if criterion.higher_is_better else []
    return shlex.join(words)


def compare(
    question: Question, options: Options, say: Say, on_verdict: Callable[[Comparison], None]
) -> Comparison:
    """`on_verdict` need not wait for the diagnosis and the report."""
    sides = question.sides
    if sides[0].device:
        device = "cuda" if any(side.device == "cuda" for side in sides) else "cpu"
        options = replace(options, conditions=replace(options.conditions, device=device))
    session = Session("compare", options, say)
    environments = _environments(session, sides)
    names, by_name = _names(question, environments), {one.name: one for one in environments}
    cells = [
        replace(session.cell(side.command, name, environment.name), device=side.device)
        for name, side, environment in zip(names, sides, environments, strict=True)
    ]
    cells = given = [gauging(cell, question.criterion.metric) for cell in cells]
    revisions = Revisions(sides[0].command, [side.revision for side in sides if side.revision])
    with session.journals(tuple(cells), *revisions.commits) as journals, ExitStack() as stack:
        history = None
        if revisions.commits:
            history = stack.enter_context(
                revisions.history(session, environments[0], cells[0], journals)
            )
            cells = [
                replace(history.placed(cell, commit)[0], variant=cell.variant)
                for cell, commit in zip(cells, revisions.commits, strict=True)
            ]
        fast, firsts = cells[-1], None
        if len(cells) > 2:
            firsts = session.first_samples(list(map(finding, cells)), by_name, journals)
            fast = _fastest(question, cells, firsts, options.conditions)
        claims = _claims(session, question, names, cells, fast)
        block, measured = session.measure_all(claims, by_name, journals, firsts)
        session.say_failures(measured)
        if history:
            history.require_checked_out(measured, revisions.commits)
        measured = _with_stopwatches(session, question, cells, measured, journals)
        fixed = measured.claims or block.claims
        case, device = case_of(fixed[0].says, names, [block]), options.conditions.device
        found = Comparison(fixed, names, measured, session.report_folder, case, device)
        on_verdict(found)
        if question.diagnosing and not measured.trouble:
            measured = _diagnosed(session, block, measured, journals, question.confirming)
        if len(sides) == 2 and (question.diagnosing or history or len(by_name) > 1):
            measured = _profiled(session, fixed[0], measured)

    with heavy_work():
        from perfrepro.report.write import write_report

        command = repeat_command(question, options, environments)
        write_report(session.report_folder, [case], [measured], options.conditions, command)
        keep(_subject(found, given, revisions.commits, options), session.results_folder)
    return replace(found, measured=measured)
