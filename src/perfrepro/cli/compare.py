"""`perfrepro compare`."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from perfrepro.cases.command import Command, read_command
from perfrepro.cases.statements import statement_commands
from perfrepro.cli.options import criterion_from, options_from
from perfrepro.cli.output import end_progress, print_json, printable, say
from perfrepro.engine import layout
from perfrepro.engine.host.gpu import choose_device
from perfrepro.errors import InputError
from perfrepro.model.case import Claim
from perfrepro.model.comparison import Comparison
from perfrepro.model.gauges import OF_ONE_SIDE
from perfrepro.model.names import SIDES
from perfrepro.model.stopwatch import METRIC
from perfrepro.owned import claim_folder
from perfrepro.report import functions, printout
from perfrepro.report.results import join, phases
from perfrepro.report.wording import as_json
from perfrepro.steps import compare as comparing
from perfrepro.steps.session import Where

SLOWDOWN_STATUS, UNDECIDED_STATUS = 3, 4


def _devices(arguments: Namespace) -> tuple[str | None, ...]:
    """Once a side names one, the other has the run's."""
    named = arguments.slow_device, arguments.fast_device
    return tuple(choose_device(one or arguments.device) for one in named) if any(named) else named


def _commands(arguments: Namespace) -> list[Command]:
    if arguments.statements:
        if arguments.sides or arguments.figure:
            raise InputError("-c times statements, and goes with neither scripts nor --figure")
        folder = arguments.out / layout.RESULTS / "compare"
        claim_folder(folder)
        return statement_commands(
            arguments.setup, arguments.statements, folder / "statements", arguments.metric
        )
    if arguments.setup or not arguments.sides:
        raise InputError("give scripts, or statements with -c; --setup goes with those")
    return [read_command(text) for text in arguments.sides]


def _question(arguments: Namespace) -> comparing.Question:
    commands, devices = _commands(arguments), _devices(arguments)
    asked = arguments.slow_env, arguments.fast_env
    revisions = arguments.git or (None, None)
    if arguments.git:
        if len(commands) != 1 or arguments.statements or any(asked) or any(devices):
            raise InputError("--git takes one script, in one environment and on one device")
        if revisions[0] == revisions[1]:
            raise InputError("--git needs two revisions that differ")
        commands *= 2
    if len(commands) == 1 and (asked[0] != asked[1] or devices[0] != devices[1]):
        commands *= 2
    needs_two = arguments.statements or arguments.figure or arguments.metric != "time"
    if len(commands) == 1 and needs_two and arguments.metric not in OF_ONE_SIDE:
        raise InputError(
            "give two sides, or one with --slow-env and --fast-env, or with --slow-device and "
            "--fast-device"
        )
    if len(commands) != 2 and (any(asked) or any(devices)):
        raise InputError("the options for the slow and the fast side need two sides that differ")
    if arguments.diagnose and (len(commands) != 2 or arguments.statements):
        raise InputError("--diagnose needs two scripts; for one, use `perfrepro diagnose`")
    if arguments.diagnose and arguments.metric != "time":
        raise InputError("--diagnose is about time; another metric's verdict has its own account")
    sides = tuple(
        comparing.Side(
            command,
            Where(arguments.python, asked[n % 2] or arguments.env),
            devices[n % 2],
            revisions[n % 2],
        )
        for n, command in enumerate(commands)
    )
    criterion, setup = criterion_from(arguments), tuple(arguments.setup)
    return comparing.Question(sides, criterion, arguments.diagnose, not arguments.no_confirm, setup)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def _print_answer(found: Comparison) -> None:
    from perfrepro.report import comment, terminal, view  # too heavy to precede the first sample

    opening = comment.opening(join(found.case, [found.measured]), found.device)
    print()
    account = found.measured.account
    terminal.show(view.page(functions.table(account) if account else None, opening.top()))


def _printed(found: Comparison, claim: Claim) -> dict[str, Any]:
    measured = found.measured
    more: dict[str, Any] = {
        "phases": phases(claim, measured),
        "report": str(found.report_folder / "report.md"),
    }
    if claim.metric != METRIC:
        sides = zip(SIDES, claim.sides, strict=True)
        more["stopwatches"] = {side: measured.stopwatches.get(c.name, {}) for side, c in sides}
    if measured.diagnoses or measured.account:
        more["hot"] = functions.as_printed(measured.account)
    if measured.diagnoses:
        more["diagnoses"] = {
            cell.variant: as_json(measured.diagnoses[cell.name]) for cell in claim.sides
        }
        more["operators"] = [as_json(operator) for operator in measured.operators]
    return {**as_json(found.judged(claim)), **more}


def compare(arguments: Namespace) -> int:
    def announce(found: Comparison) -> None:
        end_progress()
        for warning in printout.warnings(found):
            say(warning)
        if (asked := found.claims[0].not_run) and not found.measured.trouble:
            raise InputError(printout.unsettled(asked))
        if not arguments.json:
            _print(printout.verdicts(found))

    question = _question(arguments)
    found = comparing.compare(question, options_from(arguments), say, announce)
    if arguments.json:
        claims = [_printed(found, claim) for claim in found.claims]
        is_one = len(question.sides) == 2 or (len(claims) == 1 and not question.criterion.is_time)
        print_json(claims[0] if is_one else {"claims": claims})
    else:
        end_progress()
        if found.measured.diagnoses:
            _print(printout.diagnoses(found))
        _print_answer(found)
        print(printout.folder(found))
    if found.measured.trouble:
        return 1
    verdicts = {found.judged(claim).verdict for claim in found.claims}
    if arguments.fail_on_slowdown and "reproduced" in verdicts:
        return SLOWDOWN_STATUS
    is_undecided = verdicts & {"inconclusive", "not-run"}
    return UNDECIDED_STATUS if arguments.fail_on_undecided and is_undecided else 0
