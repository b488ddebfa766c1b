"""Judges whether one script is slower than another."""

import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from perfrepro.diagnose.operators import differing_operators
from perfrepro.files import locked
from perfrepro.host.turns import between_turns
from perfrepro.inputs.scripts import must_live_apart
from perfrepro.intake.command import Command, case_of
from perfrepro.investigate.diagnose import diagnosis_of
from perfrepro.investigate.session import Criterion, Options, Session, Where
from perfrepro.measure import Say
from perfrepro.model.case import Block
from perfrepro.model.comparison import SIDES, Comparison
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.owned import OwnedFolder


@dataclass(frozen=True)
class Side:
    command: Command
    where: Where
    device: str | None = None


@dataclass(frozen=True)
class Question:
    slow: Side
    fast: Side
    criterion: Criterion
    diagnosing: bool = False
    confirming: bool = True


def _environments(session: Session, slow: Side, fast: Side) -> tuple[Environment, Environment]:
    needs = slow.command.needed, fast.command.needed
    if slow.where == fast.where and (slow.where.environment or not must_live_apart(*needs)):
        return (session.environment(slow.where, list(dict.fromkeys((*needs[0], *needs[1])))),) * 2
    first = session.environment(slow.where, needs[0])
    # Two sets of requirements get one Python where they can, so that only they differ.
    python = ".".join(first.python.split(".")[:2]) if first.locked else None
    second = session.environment(fast.where, needs[1], python or None)
    if first.name == second.name and first != second:
        return replace(first, name=f"{first.name}-1"), replace(second, name=f"{second.name}-2")
    return first, second


def _names(question: Question, environments: tuple[Environment, Environment]) -> dict[str, str]:
    apart = question.slow.device != question.fast.device
    slow, fast = (
        side.command.shown
        + (f" in {one.name}" if environments[0] != environments[1] else "")
        + (" on the CPU" if side.device == "cpu" else " on the GPU") * apart
        for side, one in zip((question.slow, question.fast), environments, strict=True)
    )
    if slow == fast:
        slow, fast = f"the first {slow}", f"the second {fast}"
    return {"slow": slow, "fast": fast}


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


def _repeat(
    question: Question, options: Options, environments: tuple[Environment, Environment]
) -> str:
    """Without paths, since it gets posted."""
    sides, criterion = (question.slow, question.fast), question.criterion
    words = ["perfrepro", "compare", *dict.fromkeys(side.command.shown for side in sides)]
    for name, side, environment in zip(SIDES, sides, environments, strict=True):
        asked = side.where.environment or environment.name
        words += [f"--{name}-env", asked if environment.locked else "PATH/python"]
        words += [f"--{name}-device", side.device] if side.device else []
    words += [*options.conditions.options(), "--margin", f"{criterion.margin:g}"]
    words += ["--figure", criterion.figure] if criterion.figure else []
    return shlex.join(words + ["--higher-is-better"] * criterion.higher_is_better)


def compare(
    question: Question, options: Options, say: Say, on_verdict: Callable[[Comparison], None]
) -> Comparison:
    """`on_verdict` need not wait for the diagnosis and the report."""
    sides = question.slow, question.fast
    if question.slow.device:
        device = "cuda" if any(side.device == "cuda" for side in sides) else "cpu"
        options = replace(options, conditions=replace(options.conditions, device=device))
    session = Session("compare", options, say)
    environments = _environments(session, question.slow, question.fast)
    names = _names(question, environments)
    claim = question.criterion.claim(
        session.name,
        f"{names['slow']} is slower than {names['fast']}",
        *(
            replace(session.cell(side.command, name, environment.name), device=side.device)
            for name, side, environment in zip(SIDES, sides, environments, strict=True)
        ),
    )
    with session.journals(claim.sides) as journals:
        block, measured = session.measure(claim, {e.name: e for e in environments}, journals)
        session.say_failures(measured)
        found = Comparison(claim, names, measured, session.report_folder)
        on_verdict(found)
        if question.diagnosing and not measured.trouble:
            measured = _explained(session, block, measured, journals, question.confirming)

    ours = session.results_folder / "lock"
    with between_turns(), locked(ours, waiting="waiting for another report"):
        from perfrepro.report.write import write_report

        case = case_of(claim.says, names, [block])
        command = _repeat(question, options, environments)
        write_report(session.report_folder, [case], [measured], options.conditions, command)
    return replace(found, measured=measured)
