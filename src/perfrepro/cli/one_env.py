"""`perfrepro env export`, `env path` and `env shell`."""

from argparse import Namespace
from pathlib import Path

from perfrepro.cli.output import print_json, say
from perfrepro.engine.host.gpu import choose_device
from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments.additions import read_addition
from perfrepro.environments.matrix import visible_matrix
from perfrepro.environments.requested import Provider
from perfrepro.environments.shell import open_shell
from perfrepro.errors import InputError
from perfrepro.files import make_folder
from perfrepro.model.environment import Environment, Spec
from perfrepro.owned import OwnedFolder
from perfrepro.workflow.plan import case_folders


def _asked(arguments: Namespace) -> tuple[Provider, Spec]:
    """For any device: what is exported or built here may run elsewhere."""
    folder = arguments.folder
    if not folder.is_dir():  # a report names a case, not its path
        folder = case_folders([str(folder)], Path())[0]
    provider = Provider(arguments.device or choose_device(None), say)
    spec = provider.spec(arguments.name, folder=folder)
    if arguments.addition is None:
        return provider, spec
    if (addition := read_addition(arguments.addition, provider.device)) is None:
        raise InputError(f'--with takes a change such as py314, not "{arguments.addition}"')
    return provider, visible_matrix(Path(), folder).add(addition.applied(spec))


def _built(arguments: Namespace) -> Environment:
    provider, spec = _asked(arguments)
    with heavy_work():
        return provider.built(spec)


def export(arguments: Namespace) -> int:
    from perfrepro.environments.build import locked
    from perfrepro.environments.foreign.export import conda_lock, requirements

    found = locked(_asked(arguments)[1], say)
    texts = {
        "conda-lock.yml": conda_lock(found.lock, found.spec.name),
        "requirements.txt": requirements(found.lock),
    }
    make_folder(arguments.out)
    ours = OwnedFolder(arguments.out)
    for name, text in texts.items():
        ours.write(name, text)
    files = [str(arguments.out / name) for name in texts]
    if arguments.json:
        print_json({"environment": found.spec.name, "stand_in": found.stand_in, "files": files})
    else:
        print(*files, sep="\n")
    return 0


def path(arguments: Namespace) -> int:
    built = _built(arguments)
    if built.failure:
        return 1
    if arguments.json:
        print_json({"environment": built.name, "interpreter": built.interpreter})
    else:
        print(built.interpreter)
    return 0


def shell(arguments: Namespace) -> int:
    built = _built(arguments)
    if built.failure:
        return 1
    say(f"{built.name}: Python {built.python}. Runs share it, so install nothing; `exit` leaves.")
    return open_shell(built)
