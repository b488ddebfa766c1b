"""Writes a case folder from a reading."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from perfrepro import output_lock
from perfrepro.environments.closest import write_set
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.inputs import scripts
from perfrepro.model.case import Reader
from perfrepro.model.gauges import OF_ONE_SIDE
from perfrepro.model.progress import Say
from perfrepro.model.reasons.environments import Difference
from perfrepro.reading.entries import (
    Entries,
    claims_of,
    code_of,
    draft_claims,
    given,
    is_other,
    planned,
)
from perfrepro.reading.locking import Options, Placed, lock_sides
from perfrepro.reading.old_apis import last_day
from perfrepro.reading.programs import as_script
from perfrepro.reading.schema import Reading
from perfrepro.stored import FORMAT

_STARTER = Path(__file__).parent / "starter"
Worded = Callable[[Difference], str]


@dataclass(frozen=True)
class Written:
    executes: tuple[str, ...]
    installs: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    todo: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    is_open: bool = False  # its first processes will show what is compared
    lock_failures: tuple[str, ...] = ()  # in the solver's words


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or not output_lock.is_empty(folder)):
        raise InputError(f"{folder}: already exists and is not an empty folder; name a new one")


def write_starter(folder: Path) -> Written:
    require_empty(folder)
    shutil.copytree(_STARTER, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__*"))
    return Written(tuple(path.name for path in folder.glob("*.py")))


def _needs(code: str, reading: Reading) -> list[str]:
    """A script may import another."""
    own = {scripts.package_of(name[:-3]): text for name, text in reading.scripts.items()}
    found = scripts.needed_packages(as_script(code))
    for name in (name for name in found if name in own):
        found += [new for new in scripts.needed_packages(as_script(own[name])) if new not in found]
    return [name for name in found if name not in own]


def _kept(placed: Sequence[Placed], is_draft: bool) -> tuple[list[Placed], list[str]]:
    """The same code in the same releases is one side. A remark tells of each that is lost."""
    kept, remarks = dict[object, Placed](), []
    for one in sorted(placed, key=lambda one: any(map(one.stands_in, one.side.packages))):
        named = " and ".join(
            filter(None, (" ".join(filter(None, p)) for p in one.side.packages.items()))
        )
        key = repr(one.side.code), tuple(map(one.version, one.releases)), is_draft and one.side.name
        if not one.locked:
            remarks.append(f"{named or one.environment} cannot be installed here: {one.failure}")
        elif kept.setdefault(key, one) is not one and named:
            remarks.append(f"{named} cannot be installed here, and was not measured.")
    sides = [one for one in placed if any(one is other for other in kept.values())]
    return sides if any(not one.side.added for one in sides) else [], list(dict.fromkeys(remarks))


def write_case(
    reading: Reading,
    reader: Reader | None,
    folder: Path,
    options: Options,
    say: Say,
    worded: Worded,
) -> Written:
    codes = [code_of(side, reading) for side in reading.every]
    given_day, day = options.as_of or reading.date, last_day("\n".join(codes))
    notes = list(reading.notes)
    if day and not given_day:
        notes.append(f"The issue has no date, and its code needs the packages of {day}.")
    needs = [_needs(code, reading) for code in codes]
    every = lock_sides(reading, needs, replace(options, as_of=given_day or day), say)
    placed, remarks = _kept(every, is_draft=bool(reading.question))
    if reading.metric != "time" and placed[:1] != every[:1]:
        placed = []  # the slow side is lost, and no other may take its place
    failures = {} if placed else {one.environment: one.failure for one in every if one.failure}
    todo = [reading.question] if reading.question else []
    todo += [
        f"Write envs/{n}/spec.yaml. No lock could be made: {why}" for n, why in failures.items()
    ]
    if reading.metric not in ("time", *OF_ONE_SIDE) and len(placed) == 1 and not todo:
        todo.append(
            f"Only one side can be installed. What is it to be set against? {' '.join(remarks)}"
        )
    locks = {one.environment: one.locked for one in placed if one.locked}
    reporters = (one.locked for one in placed if one.locked and not one.side.added)
    differences = list(dict.fromkeys(d for one in reporters for d in one.differences))
    case = Entries(reading, placed or every)
    is_whole = len(every) > 1 and placed[:2] == every[:2]
    claims = claims_of(case, is_whole, differences) if every else draft_claims(case)
    needed = {name for one in every for name in one.needed}
    installed = {name for one in locks.values() for name in one.lock.versions}
    told = [d for d in differences if d.name in installed | needed]
    grave = [d for d in told if d.name in needed and d.wished and is_other(d)]
    if 0 < sum("device" in one for one in case.variants.values()) < len(placed):
        remarks.append("Code that needs a GPU is measured only where there is one.")
    pins = reading.pins or {}
    versions = given({name: pins.get(name) for name in ("python", "cuda", *sorted(needed))})
    file = {
        "format": FORMAT,
        "title": reading.title,
        "untrusted": True,
        "todo": todo,
        "source": given({"url": reading.url, "date": given_day, "versions": versions}),
        "reader": reader and {"model": reader.model, "lines": list(reader.lines)},
        "remarks": [*reading.remarks, *remarks * bool(placed), *(f"{worded(d)}." for d in grave)],
        "notes": [*notes, *(f"{worded(d)}." for d in told if d not in grave)],
        "variants": case.variants,
        "environments": [one.environment for one in case.placed[:1]],
        "claims": claims,
        "said": given(
            {"figures": [one.model_dump(exclude_defaults=True) for one in reading.figures]}
        ),
    }
    for name, one in locks.items():
        write_set(folder / "envs" / name, one, map(worded, one.differences))
    for name, code in case.files.items():
        write_whole(folder / name, code)
    text = yaml.safe_dump(given(file), sort_keys=False, allow_unicode=True, width=10_000)
    write_whole(folder / "case.yaml", text)
    requirements = (r for one in locks.values() for r in one.spec.packages or one.spec.conda)
    return Written(
        executes=tuple(case.files),
        installs=tuple(dict.fromkeys(requirements)),
        claims=tuple(planned(claim, case) for claim in claims),
        repairs=tuple(reading.notes),
        is_open=bool(every),
        differences=tuple(differences),
        todo=tuple(todo),
        lock_failures=tuple(failures.values()),
    )
