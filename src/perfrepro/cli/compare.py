"""`perfrepro compare`."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from perfrepro.cli.diagnose import print_diagnosis
from perfrepro.cli.options import criterion_from, options_from
from perfrepro.cli.output import print_columns, print_json, printable, say
from perfrepro.errors import InputError
from perfrepro.host.gpu import choose_device
from perfrepro.intake.command import read_command
from perfrepro.investigate import compare as comparing
from perfrepro.investigate.session import Where
from perfrepro.model.comparison import SIDES, Comparison
from perfrepro.report import phrases
from perfrepro.report.results import phases

SLOWDOWN_STATUS = 3


def _devices(arguments: Namespace) -> tuple[str | None, ...]:
    """Once a side names one, the other has the run's."""
    named = arguments.slow_device, arguments.fast_device
    return tuple(choose_device(one or arguments.device) for one in named) if any(named) else named


def _question(arguments: Namespace) -> comparing.Question:
    devices = _devices(arguments)
    alike = arguments.slow_env == arguments.fast_env and devices[0] == devices[1]
    if arguments.fast is None and alike:
        raise InputError(
            "give two scripts, or one with --slow-env and --fast-env, or with --slow-device and "
            "--fast-device"
        )
    slow, fast = (
        comparing.Side(read_command(text), Where(arguments.python, asked or arguments.env), device)
        for text, asked, device in (
            (arguments.slow, arguments.slow_env, devices[0]),
            (arguments.fast or arguments.slow, arguments.fast_env, devices[1]),
        )
    )
    criterion = criterion_from(arguments)
    return comparing.Question(slow, fast, criterion, arguments.diagnose, not arguments.no_confirm)


def _print_verdict(found: Comparison) -> None:
    claim, judged = found.claim, found.judged
    print(printable(f"Claim:   {claim.says}\nVerdict: {judged.verdict}"))
    if judged.ratio is not None:
        print(f"Ratio:   {phrases.with_interval(judged)}, 99% interval over {judged.rounds} rounds")
        print(printable(f"From:    {phrases.against(claim, judged)}"))
    if judged.reason and judged.reason not in judged.caveats:
        print(printable(f"Reason:  {judged.reason}"))
    for caveat in judged.caveats:
        print(printable(f"Caveat:  {caveat}"))
    if medians := phases(found):
        print()
        rows = [
            [printable(found.names[side]), *map(phrases.duration, times.values())]
            for side, times in medians.items()
        ]
        print_columns([["Medians", "import", "compile", "rest"], *rows])
        print(printable(f"\nPrinted numbers: {phrases.outputs(judged) or 'unchecked'}"))


def _print_explanation(found: Comparison) -> None:
    for side, cell in zip(SIDES, found.claim.sides, strict=True):
        print(printable(f"\n{found.names[side]}:"))
        print_diagnosis(found.measured.diagnoses[cell.name])
    if found.measured.operators:
        print("\nOperators whose own time differs most, under the profiler:")
        rows = [
            [printable(o.name[:60]), *map(phrases.duration, (o.slow, o.fast))]
            for o in found.measured.operators
        ]
        print_columns([["", *SIDES], *rows])


def _as_json(found: Comparison) -> dict[str, Any]:
    measured = found.measured
    more: dict[str, Any] = {
        "phases": phases(found),
        "report": str(found.report_folder / "report.md"),
    }
    if measured.diagnoses:
        more["diagnoses"] = {
            cell.variant: asdict(measured.diagnoses[cell.name]) for cell in found.claim.sides
        }
        more["operators"] = [asdict(operator) for operator in measured.operators]
    return asdict(found.judged) | more


def compare(arguments: Namespace) -> int:
    def announce(found: Comparison) -> None:
        if found.judged.outputs == "differ":
            say(f"warning: the scripts print different numbers: {found.judged.outputs_reason}")
        if not arguments.json:
            _print_verdict(found)

    found = comparing.compare(_question(arguments), options_from(arguments), say, announce)
    if arguments.json:
        print_json(_as_json(found))
    else:
        if found.measured.diagnoses:
            _print_explanation(found)
        print(f"\nReport, plots and a comment to paste: {found.report_folder}")
    if found.measured.trouble:
        return 1
    slower = found.judged.verdict == "reproduced"
    return SLOWDOWN_STATUS if arguments.fail_on_slowdown and slower else 0
