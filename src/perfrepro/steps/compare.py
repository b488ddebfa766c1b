"""Judges whether one script, statement or stopwatch is slower than another."""

import math
import shlex
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro.cases.command import Command, case_of
from perfrepro.engine.host.turns import heavy_work
from perfrepro.inputs.scripts import must_live_apart
from perfrepro.judge.outcome import assessed
from perfrepro.judge.readings import reading
from perfrepro.judge.stopwatches.naming import names_of
from perfrepro.judge.stopwatches.processes import finding
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.comparison import Comparison
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.model.names import SIDES, Contender
from perfrepro.model.progress import Say
from perfrepro.model.sample import Round
from perfrepro.model.secrets import postable_code, postable_words
from perfrepro.model.stopwatch import Said, Watch
from perfrepro.owned import OwnedFolder
from perfrepro.report import contenders
from perfrepro.steps.causes.operators import differing_operators
from perfrepro.steps.diagnose import diagnosis_of
from perfrepro.steps.session import Criterion, Options, Session, Where


@dataclass(frozen=True)
class Side:
    command: Command
    where: Where
    device: str | None = None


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
    first = session.environment(where, needs[0])
    # Several sets of requirements get one Python where they can, so that only they differ.
    python = ".".join(first.python.split(".")[:2]) if first.locked else None
    found = [
        first,
        *(session.environment(s.where, s.command.needed, python or None) for s in sides[1:]),
    ]
    return [
        replace(one, name=f"{one.name}-{found.index(one) + 1}")
        if any(one.name == other.name and one != other for other in found)
        else one
        for one in found
    ]


def _postable(asked: str) -> str:
    """An environment's name, file or requirements."""
    return postable_words({}, [asked])[0] if "/" in asked else asked


def _names(question: Question, environments: Sequence[Environment]) -> dict[str, str]:
    sides = [
        Contender(
            code=side.command.shown,
            environment=environment,
            asked=_postable(side.where.environment or ""),
            needed=side.command.needed,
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
        if sample is None or sample.status != "ok":
            return math.inf
        if cell.watch:
            return next(
                (one.seconds for one in reversed(names_of(sample)) if not one.is_first_call),
                math.inf,
            )
        claim = question.criterion.claim("", "", cell, cell)
        read = reading(assessed(sample, claim.slow, conditions), claim.metric)
        return read.seconds if read else math.inf

    return min(cells, key=seconds)


def _claims(
    session: Session, question: Question, names: dict[str, str], cells: Sequence[Cell], fast: Cell
) -> list[Claim]:
    criterion = question.criterion
    if len(cells) == 1:
        cell = replace(fast, watch=Watch())
        claim = criterion.claim(session.name, contenders.is_slower("{slow}", "{fast}"), cell, cell)
        return [replace(claim, said=Said())]
    return [
        replace(
            criterion.claim(
                session.name,
                contenders.is_slower(names[slow.variant], names[fast.variant]),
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
        if side.command.may_time_itself and not cell.watch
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
    return replace(measured, stopwatches=seconds)


def _explained(
    session: Session, block: Block, measured: Measured, journals: Path, confirming: bool
) -> Measured:
    environments, conditions = measured.environments, session.options.conditions
    diagnoses = {
        cell.name: diagnosis_of(session, cell, environments, journals, confirming, measured.samples)
        for cell in block.claims[0].sides
    }
    with tempfile.TemporaryDirectory() as folder:
        traces = Path(folder, "traces")
        operators = differing_operators(block, measured, conditions, traces, session.say)
        OwnedFolder(session.report_folder).replace_folder("traces", traces)
    return replace(measured, diagnoses=diagnoses, operators=operators)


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
        asked = _postable(side.where.environment or environment.name)
        if len(sides) == 2 or all(other == environment for other in environments):
            words += [f"{option}env", asked if environment.locked else "PATH/python"]
        words += [f"{option}device", side.device] if side.device else []
    if len(sides) == 2 and sides[0] == sides[1] and not sides[0].command.statement:
        words.insert(2, words[2])
    words += [*options.conditions.options(), "--margin", f"{criterion.margin:g}"]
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
    with session.journals(tuple(cells)) as journals:
        fast, firsts = cells[-1], None
        if len(cells) > 2:
            firsts = session.first_samples(list(map(finding, cells)), by_name, journals)
            fast = _fastest(question, cells, firsts, options.conditions)
        claims = _claims(session, question, names, cells, fast)
        block, measured = session.measure_all(claims, by_name, journals, firsts)
        session.say_failures(measured)
        measured = _with_stopwatches(session, question, cells, measured, journals)
        fixed = measured.claims or block.claims
        case, device = case_of(fixed[0].says, names, [block]), options.conditions.device
        found = Comparison(fixed, names, measured, session.report_folder, case, device)
        on_verdict(found)
        if question.diagnosing and not measured.trouble:
            measured = _explained(session, block, measured, journals, question.confirming)

    with heavy_work():
        from perfrepro.report.write import write_report

        command = repeat_command(question, options, environments)
        write_report(session.report_folder, [case], [measured], options.conditions, command)
    return replace(found, measured=measured)
