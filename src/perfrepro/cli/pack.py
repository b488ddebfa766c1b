"""`perfrepro pack` and `perfrepro report`: measuring on a host where nothing can be installed."""

import contextlib
import sys
from argparse import Namespace

from perfrepro.cli.output import print_json, say
from perfrepro.cli.run import config_from, print_verdicts
from perfrepro.engine import layout
from perfrepro.errors import InputError
from perfrepro.model.case import SCALES
from perfrepro.steps.pack import Pack, read_results, write_pack
from perfrepro.workflow.plan import make_plan


def pack(arguments: Namespace) -> int:
    config = config_from(arguments)
    config = config.model_copy(update={"python": sys.executable, "environments": [], "matrix": {}})
    plan, others = make_plan(config, elsewhere=True), []
    for scale in (one for one in SCALES if one != plan.conditions.scale):
        with contextlib.suppress(InputError):  # a case need not make sense at every scale
            other = make_plan(config.model_copy(update={"scale": scale}), elsewhere=True)
            others.append(Pack(other.conditions, other.command, other.cases))
    write_pack(arguments.out, Pack(plan.conditions, plan.command, plan.cases, tuple(others)))
    if arguments.json:
        print_json({"folder": str(arguments.out), "cases": [case.name for case in plan.cases]})
    else:
        print(
            f"Packed for {plan.conditions.device} at {plan.conditions.scale} scale. Copy "
            f"{arguments.out} to the host, run `python measure.py --results FILE` in it, and "
            "bring that file back."
        )
    return 0


def report(arguments: Namespace) -> int:
    from perfrepro.report.write import write_report

    packed, results = read_results(arguments.folder, arguments.results)
    for line in results.self_test:
        say(line)
    if not (blocks := [one for b in packed.blocks if (one := results.records.get(b.name))]):
        raise InputError(
            f"{arguments.results or arguments.folder}: nothing was measured yet; run measure.py on "
            "the host, and give its file as --results"
        )
    folder = arguments.folder / layout.REPORT
    write_report(folder, packed.cases, blocks, packed.conditions, packed.command)
    print_verdicts(arguments.folder / layout.VERDICTS, arguments.json)
    if trouble := any(block.trouble for block in blocks):
        say("perfrepro: a workload failed; the report says why")
    return int(trouble)
