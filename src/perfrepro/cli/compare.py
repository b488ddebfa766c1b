"""`perfrepro compare`."""

import shlex
import shutil
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path
from statistics import median
from typing import Any

from perfrepro.cli.loose import Loose, say_failures
from perfrepro.cli.output import print_columns, print_json, printable, say
from perfrepro.errors import InputError
from perfrepro.files import locked
from perfrepro.host.turns import between_turns
from perfrepro.inputs.scripts import must_live_apart
from perfrepro.intake.loose import Command, case_of, read_command
from perfrepro.judge.readings import total
from perfrepro.model.case import Block, Claim
from perfrepro.model.environment import Environment
from perfrepro.model.measured import Measured
from perfrepro.report import phrases

SLOWDOWN_STATUS = 3
_SIDES = ("slow", "fast")


def _environments(loose: Loose, slow: Command, fast: Command) -> tuple[Environment, Environment]:
    given = loose.arguments
    asked = [given.slow_env or given.env, given.fast_env or given.env]
    both = list(dict.fromkeys((*slow.needed, *fast.needed)))
    if asked[0] == asked[1] and (asked[0] or not must_live_apart(both)):
        return (loose.environment(asked[0], both),) * 2
    first = loose.environment(asked[0], slow.needed)
    # Two sets of requirements get one Python where they can, so that only they differ.
    python = ".".join(first.python.split(".")[:2]) if first.locked else None
    second = loose.environment(asked[1], fast.needed, python or None)
    if first.name == second.name and first != second:
        return replace(first, name=f"{first.name}-1"), replace(second, name=f"{second.name}-2")
    return first, second


def _phases(measured: Measured, claim: Claim) -> dict[str, dict[str, float]]:
    """Median seconds of each side."""
    found = {}
    for side, cell in zip(_SIDES, claim.sides, strict=True):
        samples = [s for s in measured.samples if s.cell == cell.name and s.status == "ok"]
        if samples:
            totals = [total(sample) for sample in samples]
            # The frameworks' own clocks include what they import while they compile.
            compiling = min(
                median(s.counters.get("compile_seconds", 0) for s in samples), median(totals)
            )
            found[side] = {
                "import": median(sample.imports for sample in samples),
                "compile": compiling,
                "rest": median(totals) - compiling,
            }
    return found


def _print_verdict(measured: Measured, claim: Claim, names: dict[str, str]) -> None:
    judged = measured.judgements[claim.name]
    print(printable(f"Claim:   {claim.says}\nVerdict: {judged.verdict}"))
    if judged.ratio is not None:
        print(f"Ratio:   {phrases.with_interval(judged)}, 99% interval over {judged.rounds} rounds")
        print(printable(f"From:    {phrases.against(claim, judged)}"))
    if judged.reason:
        print(printable(f"Reason:  {judged.reason}"))
    if phases := _phases(measured, claim):
        print()
        rows = [
            [printable(names[s]), *map(phrases.duration, t.values())] for s, t in phases.items()
        ]
        print_columns([["Medians", "import", "compile", "rest"], *rows])
        print(printable(f"\nPrinted numbers: {phrases.outputs(judged) or 'unchecked'}"))


def _explain(loose: Loose, block: Block, measured: Measured, journals: Path) -> Measured:
    from perfrepro.cli.diagnose import diagnosis_of
    from perfrepro.diagnose.operators import differing_operators

    environments = measured.environments
    diagnoses = {
        c.name: diagnosis_of(loose, c, environments, journals) for c in block.claims[0].sides
    }
    traces = loose.report_folder / "traces"
    shutil.rmtree(traces, ignore_errors=True)
    operators = differing_operators(block, environments, loose.conditions, traces, say)
    return replace(measured, diagnoses=diagnoses, operators=operators)


def _print_explanation(measured: Measured, claim: Claim, names: dict[str, str]) -> None:
    from perfrepro.cli.diagnose import print_diagnosis

    for side, cell in zip(_SIDES, claim.sides, strict=True):
        print(printable(f"\n{names[side]}:"))
        print_diagnosis(measured.diagnoses[cell.name])
    if measured.operators:
        print("\nOperators whose own time differs most, under the profiler:")
        rows = [
            [printable(o.name[:60]), *map(phrases.duration, (o.slow, o.fast))]
            for o in measured.operators
        ]
        print_columns([["", *_SIDES], *rows])


def _repeat(
    loose: Loose, commands: tuple[Command, Command], sides: tuple[Environment, Environment]
) -> str:
    """Without paths, since it gets posted."""
    given = loose.arguments
    words = ["perfrepro", "compare", *dict.fromkeys(command.shown for command in commands)]
    for side, environment in zip(_SIDES, sides, strict=True):
        asked = getattr(given, f"{side}_env") or given.env or environment.name
        words += [f"--{side}-env", asked if environment.locked else "PATH/python"]
    words += [*loose.conditions.options(), "--margin", f"{given.margin:g}"]
    words += ["--figure", given.figure] * bool(given.figure)
    return shlex.join(words + ["--higher-is-better"] * given.higher_is_better)


def compare(arguments: Namespace) -> int:
    if arguments.fast is None and arguments.slow_env == arguments.fast_env:
        raise InputError("give two scripts, or one with --slow-env and --fast-env")
    commands = read_command(arguments.slow), read_command(arguments.fast or arguments.slow)
    loose = Loose.of("compare", arguments)
    sides = _environments(loose, *commands)
    names = {
        side: command.shown + (f" in {one.name}" if sides[0] != sides[1] else "")
        for side, command, one in zip(_SIDES, commands, sides, strict=True)
    }
    if names["slow"] == names["fast"]:
        names = {"slow": f"the first {names['slow']}", "fast": f"the second {names['fast']}"}
    cells = [
        loose.cell(c, side, e.name) for c, side, e in zip(commands, _SIDES, sides, strict=True)
    ]
    claim = loose.claim(f"{names['slow']} is slower than {names['fast']}", *cells)
    with loose.journals(claim.sides) as journals:
        block, measured = loose.measure(claim, {one.name: one for one in sides}, journals)
        judged = measured.judgements[claim.name]
        say_failures(measured)
        if judged.outputs == "differ":
            say(printable(f"warning: the scripts print different numbers: {judged.outputs_reason}"))
        if not arguments.json:
            _print_verdict(measured, claim, names)
        if arguments.diagnose and not measured.trouble:
            measured = _explain(loose, block, measured, journals)

    folder, ours = loose.report_folder, arguments.out / "results/compare/lock"
    with between_turns(), locked(ours, waiting="waiting for another report"):
        from perfrepro.report.write import write_report

        case = case_of(claim.says, names, [block])
        write_report(folder, [case], [measured], loose.conditions, _repeat(loose, commands, sides))
    if arguments.json:
        more: dict[str, Any] = {
            "phases": _phases(measured, claim),
            "report": str(folder / "report.md"),
        }
        if measured.diagnoses:
            more["diagnoses"] = {c.variant: asdict(measured.diagnoses[c.name]) for c in claim.sides}
            more["operators"] = [asdict(operator) for operator in measured.operators]
        print_json(asdict(judged) | more)
    else:
        if measured.diagnoses:
            _print_explanation(measured, claim, names)
        print(f"\nReport, plots and a comment to paste: {folder}")
    if measured.trouble:
        return 1
    return SLOWDOWN_STATUS if arguments.fail_on_slowdown and judged.verdict == "reproduced" else 0
