"""Writes a case folder from a reading."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from perfrepro import output_lock
from perfrepro.environments.closest import write_set
from perfrepro.errors import InputError
from perfrepro.files import write_whole
from perfrepro.inputs import magics, scripts
from perfrepro.judge.stopwatches import reported
from perfrepro.model import says
from perfrepro.model.case import Reader
from perfrepro.model.frameworks import main_first
from perfrepro.model.names import SIDES
from perfrepro.model.progress import Say
from perfrepro.model.reasons.environments import Difference, Obstacle
from perfrepro.model.secrets import postable_words
from perfrepro.model.stopwatch import LAST, Figure
from perfrepro.reading.device import may_use_gpu, needs_gpu
from perfrepro.reading.fixes import TIMED
from perfrepro.reading.locking import Options, Placed, lock_sides
from perfrepro.reading.old_apis import last_day
from perfrepro.reading.programs import as_script
from perfrepro.reading.schema import SIZE, Reading, Side
from perfrepro.stored import FORMAT

_STARTER = Path(__file__).parent / "starter"
_LONGEST_NAME = 70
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


def _code(side: Side, reading: Reading) -> str:
    magic = "%%time" if reading.compiling else "%%timeit"
    return reading.scripts[side.script] + (f"\n{magic}\n{side.statement}" if side.statement else "")


def _needs(code: str, reading: Reading) -> list[str]:
    """A script may import another."""
    own = {scripts.package_of(name[:-3]): text for name, text in reading.scripts.items()}
    found = scripts.needed_packages(as_script(code))
    for name in (name for name in found if name in own):
        found += [new for new in scripts.needed_packages(as_script(own[name])) if new not in found]
    return [name for name in found if name not in own]


def _work(side: Side) -> str:
    return repr(side.work.model_copy(update={"packages": {}}))


def _name(side: Side, every: Sequence[Side]) -> str:
    """Of its code. A name that only tells releases apart is left to these."""
    if side.name and all(other.name == side.name for other in every if _work(other) == _work(side)):
        return side.name
    if side.statement:
        text = "; ".join(filter(None, map(str.strip, side.statement.split("\n"))))
        text = text.replace(":; ", ": ")
        return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
    words = [side.script] * (len({one.script for one in every}) > 1)
    if len({repr((one.variables, one.arguments)) for one in every}) > 1:
        words += postable_words(side.variables, side.arguments) or ["no arguments"] * (not words)
    return " ".join(words)


def _kept(placed: Sequence[Placed], is_draft: bool) -> tuple[list[Placed], list[str]]:
    """The same code in the same releases is one side. A remark tells of each that is lost."""
    kept, remarks = dict[object, Placed](), []
    for one in sorted(placed, key=lambda one: any(map(one.stands_in, one.side.packages))):
        named = " and ".join(
            filter(None, (" ".join(filter(None, p)) for p in one.side.packages.items()))
        )
        key = _work(one.side), tuple(map(one.version, one.releases)), is_draft and one.side.name
        if not one.locked:
            remarks.append(f"{named or one.environment} cannot be installed here: {one.failure}")
        elif kept.setdefault(key, one) is not one and named:
            remarks.append(f"{named} cannot be installed here, and was not measured.")
    sides = [one for one in placed if any(one is other for other in kept.values())]
    return sides if any(not one.side.added for one in sides) else [], list(dict.fromkeys(remarks))


class _Case:
    def __init__(self, reading: Reading, placed: Sequence[Placed]) -> None:
        self.reading, self.placed = reading, placed
        stated = {side.script for side in reading.every if side.statement}
        plain = {side.script for side in reading.every if not side.statement}
        imported = {
            n
            for code in reading.scripts.values()
            for n in scripts.imported(magics.without_timing(code))
        }
        self.files = {
            name: as_script(code)
            for name, code in reading.scripts.items()
            if name in plain or name not in stated or name[:-3] in imported
        }
        self.variants: dict[str, dict[str, Any]] = {}

    def _file(self, name: str, code: str) -> str:
        name = next((file for file, known in self.files.items() if known == code), name)
        while self.files.setdefault(name, code) != code:
            name = f"timed-{name}"
        return name

    def add(self, name: str, one: Placed, size: int | None = None) -> str:
        side, code = one.side, _code(one.side, self.reading)

        def sized(text: str) -> str:
            return text.replace(SIZE, str(size)) if size else text

        variant = {
            "script": self._file(f"{name}.py", as_script(code)) if side.statement else side.script,
            "about": _name(side, [other.side for other in self.placed]),
            "environment": len({other.environment for other in self.placed}) > 1
            and one.environment,
            "arguments": list(map(sized, side.arguments)),
            "variables": {key: sized(value) for key, value in side.variables.items()},
            "stopwatch": LAST if side.statement else side.stopwatch,
            "wait": bool(side.statement),
            "size": size or side.size,
            "releases": dict(one.releases),
            "added": side.added,
            "device": needs_gpu(code) and "cuda",
        }
        self.variants[name] = _given(variant)
        return name

    def main_claim(self, is_directed: bool) -> dict[str, Any]:
        reading, placed = self.reading, self.placed
        claim: dict[str, Any] = {"id": "gap", "kind": "slower", "says": says.OPEN}
        if reading.sizes:
            is_stepped = SIZE in repr((placed[0].side.arguments, placed[0].side.variables))
            steps = sorted({*reading.sizes}) if is_stepped else ()
            names = [self.add(f"size-{n}", placed[0], n) for n in steps] or [
                self.add("script", placed[0])
            ]
            return claim | {"kind": "growth", "sides": names, "measured": not reading.slow}
        numbered = [f"side-{n + 1}" if placed[1:] else "script" for n in range(len(placed))]
        names = [*SIDES, *numbered[2:]] if is_directed else numbered
        claim["sides"] = list(map(self.add, names, placed))
        times = [Figure(t, has_unit=True) for one in placed[:2] if (t := one.side.reported_seconds)]
        if is_directed:
            claim |= dict(zip(SIDES, SIDES, strict=True))
            claim["reported"] = len(times) == 2 and reported.shown(*times)
        return claim

    def fix_claims(self) -> Iterator[dict[str, Any]]:
        first, side = next(iter(self.variants.values())), self.placed[0].side
        for number, fix in enumerate(self.reading.fixes, start=1):
            name, origin = f"fix-{number}", fix.comment and f"from comment {fix.comment}"
            variant = {"script": fix.script or first["script"], "about": origin or fix.name}
            if fix.script and side.statement:
                code = _code(side.model_copy(update={"script": fix.script}), self.reading)
                variant["script"] = self._file(f"{name}.py", as_script(code))
            if fix.instead:
                code = fix.instead if TIMED in fix.instead else f"{TIMED}\n{fix.instead}"
                variant["instead"] = self._file(f"{name}.py", f"{code.rstrip()}\n")
            self.variants[name] = variant
            said = f"{fix.name}{f', {origin},' * bool(origin)} is faster with the same results"
            yield {
                "id": name,
                "kind": "fix",
                "says": said,
                "gap": "gap",
                "changed": name,
                "follows": True,
            }


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _is_other(one: Difference) -> bool:
    """Another release than the reporter's, or another's build of it."""
    wished, locked = ((text or "").partition("+")[0] for text in (one.wished, one.locked))
    is_rebuilt = one.reason.obstacle is Obstacle.ONLY_ON_CONDA_FORGE
    return bool(locked) and (is_rebuilt or not f"{locked}.".startswith(f"{wished}."))


def _stand_in(main: str, differences: Sequence[Difference]) -> str:
    """A claim must not read as if it were about a release that could not be had."""
    for one in (one for one in differences if one.name == main and _is_other(one)):
        if one.reason.obstacle is Obstacle.ONLY_ON_CONDA_FORGE:
            return f" (with conda-forge's build of {main} {one.locked})"
        return f" (with {main} {one.locked}, not the reporter's {one.wished or 'release'})"
    return ""


def _reported_on(reading: Reading, placed: Sequence[Placed]) -> str | None:
    if reading.device:
        return {"gpu": "cuda", "unknown": "unknown"}.get(reading.device)
    code = "\n".join(_code(one.side, reading) for one in placed)
    locked = {name for one in placed if one.locked for name in one.locked.lock.versions}
    return "unknown" if may_use_gpu(reading.title, code, placed[0].needed, locked) else None


def _claims(case: _Case, is_whole: bool, differences: Sequence[Difference]) -> list[dict[str, Any]]:
    """The reporter's direction is not put to the test with other releases than theirs."""
    reading, placed = case.reading, case.placed
    stands_in = any(one.stands_in(name) for one in placed[:2] for name in one.side.packages)
    claim = case.main_claim(bool(reading.fast) and is_whole and not stands_in)
    if not placed[0].releases:
        claim["says"] += _stand_in(
            "".join(main_first(placed[0].needed, reading.title)[:1]), differences
        )
    claim |= {"compiling": reading.compiling, "reported_on": _reported_on(reading, placed)}
    return list(map(_given, (claim, *(() if reading.sizes else case.fix_claims()))))


def _draft(case: _Case) -> list[dict[str, Any]]:
    case.variants |= {name: {"script": f"{name}.py"} for name in SIDES}
    said = "The slow script is slower than the fast one"
    return [{"id": "gap", "kind": "slower", "says": said, "slow": "slow", "fast": "fast"}]


def write_case(
    reading: Reading,
    reader: Reader | None,
    folder: Path,
    options: Options,
    say: Say,
    worded: Worded,
) -> Written:
    codes = [_code(side, reading) for side in reading.every]
    given_day, day = options.as_of or reading.date, last_day("\n".join(codes))
    notes = [f"The issue has no date, and its code needs the packages of {day}."] * bool(
        day and not given_day
    )
    needs = [_needs(code, reading) for code in codes]
    every = lock_sides(reading, needs, replace(options, as_of=given_day or day), say)
    placed, remarks = _kept(every, is_draft=bool(reading.question))
    failures = {} if placed else {one.environment: one.failure for one in every if one.failure}
    todo = [reading.question] if reading.question else []
    todo += [
        f"Write envs/{n}/spec.yaml. No lock could be made: {why}" for n, why in failures.items()
    ]
    locks = {one.environment: one.locked for one in placed if one.locked}
    reporters = (one.locked for one in placed if one.locked and not one.side.added)
    differences = list(dict.fromkeys(d for one in reporters for d in one.differences))
    case = _Case(reading, placed or every)
    is_whole = len(every) > 1 and placed[:2] == every[:2]
    claims = _claims(case, is_whole, differences) if every else _draft(case)
    needed = {name for one in every for name in one.needed}
    installed = {name for one in locks.values() for name in one.lock.versions}
    told = [d for d in differences if d.name in installed | needed]
    grave = [d for d in told if d.name in needed and d.wished and _is_other(d)]
    if 0 < sum("device" in one for one in case.variants.values()) < len(placed):
        remarks.append("Code that needs a GPU is measured only where there is one.")
    pins = reading.pins or {}
    versions = _given({name: pins.get(name) for name in ("python", "cuda", *sorted(needed))})
    file = {
        "format": FORMAT,
        "title": reading.title,
        "untrusted": True,
        "todo": todo,
        "source": _given({"url": reading.url, "date": given_day, "versions": versions}),
        "reader": reader and {"model": reader.model, "lines": list(reader.lines)},
        "remarks": [*reading.remarks, *remarks * bool(placed), *(f"{worded(d)}." for d in grave)],
        "notes": [*reading.notes, *notes, *(f"{worded(d)}." for d in told if d not in grave)],
        "variants": case.variants,
        "environments": [one.environment for one in case.placed[:1]],
        "claims": claims,
        "said": _given(
            {"figures": [one.model_dump(exclude_defaults=True) for one in reading.figures]}
        ),
    }
    for name, one in locks.items():
        write_set(folder / "envs" / name, one, map(worded, one.differences))
    for name, code in case.files.items():
        write_whole(folder / name, code)
    text = yaml.safe_dump(_given(file), sort_keys=False, allow_unicode=True, width=10_000)
    write_whole(folder / "case.yaml", text)
    requirements = (r for one in locks.values() for r in one.spec.packages or one.spec.conda)
    return Written(
        executes=tuple(case.files),
        installs=tuple(dict.fromkeys(requirements)),
        claims=tuple(_planned(claim, case) for claim in claims),
        repairs=tuple(reading.notes),
        is_open=bool(every),
        differences=tuple(differences),
        todo=tuple(todo),
        lock_failures=tuple(failures.values()),
    )


def _planned(claim: dict[str, Any], case: _Case) -> str:
    """As far as it can be said before any process has run."""

    def label(name: str) -> str:
        variant = case.variants[name]
        own = variant.get("about") or variant.get("stopwatch")
        releases = (f"{n} {v}" for n, v in variant.get("releases", {}).items() if n != "python")
        return " with ".join([f"“{own}”" if own else "the script", *releases])

    if claim["kind"] == "growth":
        return "The time grows faster than in proportion to the size"
    if "sides" not in claim:
        return str(claim["says"])
    if "slow" in claim:
        return says.begun(says.filled(claim["says"], *map(label, SIDES)))
    return f"To be measured, in no order: {'; '.join(map(label, claim['sides']))}"
