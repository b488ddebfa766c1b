"""`perfrepro pack` and `perfrepro report`: measuring on a host where nothing can be installed."""

import sys
from argparse import Namespace

from perfrepro.cli.output import print_json, say
from perfrepro.cli.run import config_from, print_verdicts
from perfrepro.engine import layout
from perfrepro.errors import InputError
from perfrepro.steps.pack import Pack, read_pack, write_pack
from perfrepro.workflow.plan import make_plan


def pack(arguments: Namespace) -> int:
    config = config_from(arguments)
    config = config.model_copy(update={"python": sys.executable, "environments": [], "matrix": {}})
    plan = make_plan(config, elsewhere=True)
    write_pack(arguments.out, Pack(plan.conditions, plan.command, plan.cases))
    if arguments.json:
        print_json({"folder": str(arguments.out), "cases": [case.name for case in plan.cases]})
    else:
        print(
            f"Packed for {plan.conditions.device} at {plan.conditions.scale} scale. Copy "
            f"{arguments.out} to the host, run `python measure.py` in it, and copy it back."
        )
    return 0


def report(arguments: Namespace) -> int:
    from perfrepro.report.write import write_report

    packed, blocks = read_pack(arguments.folder)
    if not blocks:
        raise InputError(
            f"{arguments.folder}: nothing was measured yet; run measure.py on the host"
        )
    folder = arguments.folder / layout.REPORT
    write_report(folder, packed.cases, blocks, packed.conditions, packed.command)
    print_verdicts(arguments.folder / layout.VERDICTS, arguments.json)
    if trouble := any(block.trouble for block in blocks):
        say("perfrepro: a workload failed; the report says why")
    return int(trouble)
