"""Measuring on a host that has only its own Python: a folder that is carried there and back.

This module and all that it imports need nothing but the standard library and what it carries.
"""

import functools
import shutil
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import landlockpy
import pynvml
import seccompy

from perfrepro import bundle, output_lock, stored
from perfrepro.engine import casefiles, layout
from perfrepro.engine.host.gpu import choose_device
from perfrepro.engine.loop import measure_block
from perfrepro.environments import existing
from perfrepro.errors import InputError
from perfrepro.model.case import Case
from perfrepro.model.conditions import Conditions, Sandbox
from perfrepro.model.measured import Measured
from perfrepro.model.reason import Reason
from perfrepro.owned import OwnedFolder
from perfrepro.report.wording import sentence
from perfrepro.steps.causes.gaps import with_diagnoses
from perfrepro.steps.selftest.run import has_failed, self_test

_PACK = "pack.json"
_START = '''"""Measures the packed cases with this Python. Run it again to go on after a cut."""

import os
import sys

if sys.version_info < (3, 10):
    sys.exit("measuring needs Python 3.10 or newer")
here = os.path.dirname(os.path.abspath(__file__))
sys.path.insert(0, os.path.join(here, "code"))

from perfrepro.cli.packed import main

sys.exit(main(here, sys.argv[1:]))
'''


@dataclass(frozen=True)
class Pack:
    conditions: Conditions
    command: str
    cases: tuple[Case, ...]  # with their folders relative to the pack's


def write_pack(folder: Path, pack: Pack) -> None:
    """Keeps the results of an earlier pack in this folder."""
    if folder.exists() and not output_lock.is_empty(folder) and not (folder / _PACK).exists():
        raise InputError(f"{folder}: holds other files; name a new folder")
    cases = tuple(
        replace(case, blocks=tuple(replace(b, folder=f"cases/{case.slug}") for b in case.blocks))
        for case in pack.cases
    )
    ours = OwnedFolder(folder)
    with tempfile.TemporaryDirectory() as made:
        unneeded = shutil.ignore_patterns("__pycache__", "bundled")
        shutil.copytree(bundle.PACKAGE, Path(made, "code/perfrepro"), ignore=unneeded)
        shutil.copy(pynvml.__file__, Path(made, "code"))
        for library in (landlockpy, seccompy):
            copy = Path(made, "code", library.__name__)
            shutil.copytree(library.__path__[0], copy, ignore=unneeded)
        Path(made, "cases").mkdir()
        for case in (case for case in pack.cases if case.blocks):
            casefiles.copy_case(Path(case.blocks[0].folder), Path(made, "cases", case.slug))
        ours.write(_PACK, stored.encode(replace(pack, cases=cases)) + "\n")
        for name in ("code", "cases"):
            ours.replace_folder(name, Path(made, name))
    ours.write("measure.py", _START)
    for record in folder.glob(layout.record_of("*/*")):
        record.unlink()  # it is made again from the journal


def _record(folder: Path, block: str) -> Path:
    return folder / layout.record_of(block)


def read_pack(folder: Path) -> tuple[Pack, list[Measured]]:
    """With the records of the blocks that have begun."""
    if not (folder / _PACK).exists():
        raise InputError(f"{folder}: is not a folder that `perfrepro pack` made")
    pack = stored.load(Pack, folder / _PACK)
    files = [_record(folder, block.name) for case in pack.cases for block in case.blocks]
    return pack, [stored.load(Measured, file) for file in files if file.exists()]


def _say(block: str, line: str | Reason) -> None:
    print(f"[{block}]", line if isinstance(line, str) else sentence(line), file=sys.stderr)


def measure_pack(folder: Path, names: list[str], allowed: Sandbox) -> bool:
    """Whether something failed. `allowed` is on top of what was allowed as it was packed."""
    pack, _ = read_pack(folder)
    sandbox = pack.conditions.sandbox.widened(allowed)
    pack = replace(pack, conditions=replace(pack.conditions, sandbox=sandbox))
    if unknown := set(names) - {case.name for case in pack.cases}:
        packed = " ".join(f"[{case.name}]" for case in pack.cases)
        raise InputError(
            f"{unknown.pop()} is not packed; usage: python measure.py [--self-test] {packed}"
        )
    own, trouble = existing.describe(sys.executable), False
    for block in (
        b for case in pack.cases if case.name in (names or [case.name]) for b in case.blocks
    ):
        save = functools.partial(stored.save, _record(folder, block.name))
        say = functools.partial(_say, block.name)
        here = replace(block, folder=str(folder / block.folder))
        journal = folder / layout.JOURNAL.format(block=block.name)
        measured = measure_block(here, {own.name: own}, pack.conditions, journal, say, save)
        save(measured)
        save(with_diagnoses(measured, here, pack.conditions, journal.parent, say))
        trouble |= measured.trouble
    return trouble


def self_test_pack(folder: Path) -> bool:
    wanted = read_pack(folder)[0].conditions.device
    conditions = Conditions(choose_device("cpu" if wanted == "cpu" else None), "standard")
    show = functools.partial(print, flush=True)
    return has_failed(self_test([existing.describe(sys.executable)], conditions, folder, show))
