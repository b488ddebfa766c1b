"""Reads and checks all that a run needs, before anything is built."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from perfrepro import bundle
from perfrepro.cases.expand import Setting, Target, expand
from perfrepro.cases.read import read_case
from perfrepro.environments import existing
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import visible_matrix
from perfrepro.errors import InputError, nearest
from perfrepro.host.gpu import choose_device
from perfrepro.model.case import Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment, Spec
from perfrepro.pipeline.config import Config

_CASES = "workloads"


@dataclass(frozen=True)
class Plan:
    conditions: Conditions
    cases: tuple[Case, ...]
    specs: dict[str, dict[str, Spec]]  # by case, since each may bring environments of its own
    own: Environment | None
    command: str


def _cases_in(folder: Path) -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(folder.glob("*/case.yaml"))}


def case_folders(names: list[str], project: Path) -> list[Path]:
    """Each name is a folder, a case under `workloads/`, or a case that ships with perfrepro."""
    own, shipped = _cases_in(project / _CASES), _cases_in(bundle.ROOT / _CASES)
    known = shipped | own
    folders = []
    for name in names or own or shipped:
        path = project / Path(name).expanduser()
        if path.name == "case.yaml" and path.is_file():
            folders.append(path.parent)
        elif names and (path / "case.yaml").exists():
            folders.append(path)
        elif name in known or name.lower() in known:
            folders.append(known.get(name) or known[name.lower()])
        elif path.is_dir():
            raise InputError(f"{name}: this folder holds no case.yaml")
        else:
            raise InputError(f'there is no case or folder "{name}"; {nearest(name, known)}')
    return list({folder.resolve(): folder for folder in folders}.values())


def _command(config: Config, conditions: Conditions, cases: list[Case]) -> str:
    """Without paths, since it gets posted."""
    words = ["perfrepro", "run", *(case.name for case in cases)]
    words += ["--scale", conditions.scale, *conditions.options()]
    for name in config.environments:
        words += ["--env", name]
    if config.python:
        words += ["--python", "PATH"]
    return shlex.join(words)


def make_plan(config: Config, elsewhere: bool = False) -> Plan:
    """With `elsewhere`, other machines measure, and this one's hardware says nothing."""
    device = (config.device or "cuda") if elsewhere else choose_device(config.device)
    conditions = config.conditions(device)
    if config.python and config.environments:
        raise InputError("choose either environments (--env) or your own Python (--python)")
    own = existing.describe(config.python) if config.python else None
    cases: dict[str, Case] = {}
    specs = {}
    for folder in case_folders(config.cases, Path(config.project)):
        matrix = visible_matrix(Path(config.project), folder)
        names = matrix.names(device)
        for name in config.environments:
            if name.lower() not in names:
                raise InputError(f'no environment is named "{name}"; {nearest(name, names)}')
        only = Target(own.name, "") if own else None
        setting = Setting(conditions.scale, device, names, tuple(config.environments), only)
        case = expand(read_case(folder, conditions.scale), setting)
        if cases.setdefault(case.slug, case) is not case:
            raise InputError(f'{folder}: another case of this run is also named "{case.slug}"')
        used = {name for block in case.blocks for name in block.environments}
        specs[case.name] = {name: spec for name, spec in matrix.specs.items() if name in used}
        for spec in specs[case.name].values():
            for checked in filter(None, (spec, spec.stand_in)):
                find_lock(checked)
    listed = list(cases.values())
    return Plan(conditions, tuple(listed), specs, own, _command(config, conditions, listed))
