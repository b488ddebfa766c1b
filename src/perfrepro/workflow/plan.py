"""Reads and checks all that a run needs, before anything is built."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from perfrepro import bundle
from perfrepro.cases.expand import Setting, Target, expand
from perfrepro.cases.matrix import with_entries
from perfrepro.cases.read import read_case
from perfrepro.engine.host.gpu import choose_device
from perfrepro.engine.sandbox import require_closed
from perfrepro.environments import existing
from perfrepro.environments.additions import added_entries, read_addition
from perfrepro.environments.locks import find_lock
from perfrepro.environments.matrix import Matrix, visible_matrix
from perfrepro.errors import InputError, nearest
from perfrepro.model.case import Block, Case
from perfrepro.model.conditions import Conditions
from perfrepro.model.environment import Environment, Spec
from perfrepro.model.secrets import HIDDEN, concealed
from perfrepro.steps.blocks import main_part
from perfrepro.workflow.config import EVERY_CASE, Config

_CASES = "workloads"


@dataclass(frozen=True)
class Plan:
    conditions: Conditions
    cases: tuple[Case, ...]
    # By name, or CASE.NAME where a case brings its own under a name that is taken.
    specs: dict[str, Spec]
    uses: dict[str, dict[str, str]]  # for each case, the keys in `specs` of its environments
    own: Environment | None
    command: str
    elsewhere: bool
    explain: bool = False
    budget: float | None = None  # seconds, for all measuring

    @property
    def blocks(self) -> list[Block]:
        return [block for case in self.cases for block in case.blocks]

    @cached_property
    def mains(self) -> dict[str, Block]:
        """By case, what is measured before all else. On a cluster nothing has to wait."""
        if self.elsewhere or self.conditions.scale == "smoke" or len(self.blocks) < 2:
            return {}
        parts = {case.slug: main_part(case, len(self.cases)) for case in self.cases}
        return {slug: part for slug, part in parts.items() if part}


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


def _postable(text: str) -> str:
    """A name, a file or requirements, less folders, addresses and secrets."""
    if Path(text).is_absolute():
        return Path(text).name
    return concealed(re.sub(r"[\w+]+://\S+", HIDDEN, text))


def _command(config: Config, conditions: Conditions, cases: list[Case]) -> str:
    """Without paths, since it gets posted."""
    words = ["perfrepro", "run", *(case.name for case in cases)]
    words += ["--scale", conditions.scale, *conditions.options()]
    for name in config.environments:
        words += ["--env", _postable(name)]
    for text in dict.fromkeys(text for case in cases for text in _additions(config, case.name)):
        words += ["--matrix", _postable(text)]
    if config.python:
        words += ["--python", "PATH"]
    if config.budget:
        words += ["--budget", f"{config.budget:g}"]
    if config.explain:
        words.append("--explain")
    return shlex.join(words)


def _additions(config: Config, case: str) -> list[str]:
    keys = (key for key in config.matrix if key.lower() in (EVERY_CASE, case.lower()))
    return [text for key in keys for text in config.matrix[key]]


def _expanded(
    folder: Path, config: Config, conditions: Conditions, matrix: Matrix, own: Environment | None
) -> Case:
    project, device = Path(config.project), conditions.device

    def find(text: str) -> list[Target]:
        """A case's file lies in its folder, and one of the settings in the project's."""
        folders = (project,) if text in (*config.environments, *texts) else (folder, project)
        return matrix.find(text, device, *folders)

    texts = _additions(config, folder.resolve().name)
    additions = {text: read_addition(text, device) for text in texts}
    for name in config.environments:
        find(name)
    named = tuple(target for text, one in additions.items() if not one for target in find(text))
    only = Target(own.name, "") if own else None
    checked = read_case(folder, conditions.scale)
    setting = Setting(conditions.scale, device, find, tuple(config.environments), only)
    base = expand(checked, setting)
    case = expand(checked, replace(setting, columns=named)) if named else base
    for addition in filter(None, additions.values()) if base.matrix else ():
        case = with_entries(case, list(added_entries(addition, base.matrix, matrix)))
    return case


def _as_asked(spec: Spec, case: Case, folder: Path) -> Spec:
    """One that lies in a case's folder is found there by `env shell`."""
    stand_in = spec.stand_in and _as_asked(spec.stand_in, case, folder)
    sets = (path.name for path in folder.glob("envs/*"))
    inside = (
        Path(spec.file).is_relative_to(folder.absolute())
        if spec.file
        else any(spec.name.startswith(f"{name}-py") for name in sets)
    )
    return replace(spec, stand_in=stand_in, asked=spec.asked + ("--folder", case.name) * inside)


def make_plan(config: Config, elsewhere: bool = False) -> Plan:
    """With `elsewhere`, other machines measure, and this one's hardware says nothing."""
    device = (config.device or "cuda") if elsewhere else choose_device(config.device)
    conditions, project = config.conditions(device), Path(config.project)
    if config.python and (config.environments or config.matrix):
        raise InputError(
            "choose either environments (--env, --matrix) or your own Python (--python)"
        )
    own = existing.describe(config.python) if config.python else None
    cases: dict[str, Case] = {}
    shared = visible_matrix(project)
    specs = dict(shared.specs)
    uses: dict[str, dict[str, str]] = {}
    for folder in case_folders(config.cases, project):
        own_sets = visible_matrix(project, folder) if (folder / "envs").exists() else shared
        matrix = Matrix(own_sets.sets)
        case = _expanded(folder, config, conditions, matrix, own)
        if cases.setdefault(case.slug, case) is not case:
            raise InputError(f'{folder}: another case of this run is also named "{case.slug}"')
        used = {name for block in case.blocks for name in block.environments}
        uses[case.slug] = {}
        for name in sorted(used & matrix.specs.keys()):
            spec = _as_asked(matrix.specs[name], case, folder)
            for checked in filter(None, (spec, spec.stand_in)):
                find_lock(checked)
            key = name if specs.setdefault(name, spec) == spec else f"{case.slug}.{name}"
            specs[key], uses[case.slug][name] = spec, key
    known = {
        name.lower() for name in (*_cases_in(project / _CASES), *_cases_in(bundle.ROOT / _CASES))
    }
    known |= {case.name.lower() for case in cases.values()}
    for key in config.matrix:
        if key.lower() not in (EVERY_CASE, *known):
            raise InputError(f'matrix: there is no case "{key}"; {nearest(key, known)}')
    listed = list(cases.values())
    if not elsewhere and any(block.untrusted for case in listed for block in case.blocks):
        require_closed(conditions.sandbox)
    command = _command(config, conditions, listed)
    plan = Plan(conditions, tuple(listed), specs, uses, own, command, elsewhere, config.explain)
    return replace(plan, budget=config.budget and config.budget * 60)
