"""`perfrepro doctor`."""

from argparse import Namespace

from perfrepro.cli.output import print_columns, print_json, printable, say
from perfrepro.engine.host.gpu import choose_device, find_gpu
from perfrepro.environments.requested import Provider
from perfrepro.errors import BuildError, InputError
from perfrepro.files import make_folder
from perfrepro.model.conditions import Conditions
from perfrepro.report.wording import as_json
from perfrepro.steps.health import checks
from perfrepro.steps.selftest.run import has_failed, self_test


def _self_test(arguments: Namespace) -> int:
    device = choose_device(arguments.device)
    gpu = find_gpu() if device == "cuda" else None
    provider = Provider(device, say, gpu.require if gpu else None)
    if arguments.python:
        environments = [provider.own(arguments.python)]
    elif arguments.env:
        environments = [provider.asked(arguments.env, ())]
    else:
        environments = provider.at_hand()
    if failure := environments[0].failure:
        raise BuildError(f"{environments[0].name} cannot be had: {failure}")
    make_folder(arguments.out)
    show = say if arguments.json else lambda line: print(printable(line), flush=True)
    found = self_test(environments, Conditions(device, "standard"), arguments.out, show)
    if arguments.json:
        print_json({"checks": [as_json(check) for check in found]})
    return int(has_failed(found))


def doctor(arguments: Namespace) -> int:
    if arguments.self_test:
        return _self_test(arguments)
    if arguments.python or arguments.env or arguments.device:
        raise InputError("--python, --env and --device need --self-test")
    found = checks(arguments.offline)
    if arguments.json:
        print_json({"checks": [as_json(check) for check in found]})
        return 0
    rows = []
    for check in found:
        rows.append([check.name, check.state, check.found])
        if check.remedy:
            rows.append(["", "", f"remedy: {check.remedy}"])
    print_columns(rows)
    return 0
