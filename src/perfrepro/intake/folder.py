"""Writes a case folder from an issue."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from packaging.version import Version

from perfrepro.environments.closest import Closest, Difference, Wish, closest, write_set
from perfrepro.environments.pastes import Paste, read_paste
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError, InputError
from perfrepro.files import write_whole
from perfrepro.host.privacy import scrub
from perfrepro.inputs import scripts
from perfrepro.intake.issue import Issue
from perfrepro.intake.outline import Outline, outline_of
from perfrepro.stored import FORMAT

_STARTER = Path(__file__).parent / "starter"
_ASKS_FOR_GPU = re.compile(r"""\.cuda\(\)|["']cuda(?::\d)?["']|devices\(["']gpu|["']/GPU:""")


@dataclass(frozen=True)
class Options:
    device: str
    as_of: str | None = None
    from_source: bool = False


@dataclass(frozen=True)
class Written:
    executes: tuple[str, ...]
    installs: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    todo: tuple[str, ...] = ()


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: already exists and is not an empty folder; name a new one")


def write_starter(folder: Path) -> Written:
    require_empty(folder)
    shutil.copytree(_STARTER, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__*"))
    return Written(tuple(path.name for path in folder.glob("*.py")))


def wish_for(paste: Paste, needed: list[str], options: Options) -> Wish:
    pins = dict(paste.packages)
    for other in ("tensorflow-cpu", "tensorflow-gpu", "tensorflow-macos", "tf-nightly"):
        if pins.get(other):
            pins.setdefault("tensorflow", pins[other])
    return Wish(
        needed={name: pins.get(name) for name in needed},
        device=options.device,
        pins=pins,
        python=paste.python,
        cuda=paste.cuda,
        as_of=options.as_of,
        from_source=options.from_source,
    )


def _wishes(outline: Outline, paste: Paste, options: Options) -> dict[str, Wish]:
    """By the name of the set. Sides that use different frameworks each get their own."""
    needs = {file: scripts.needed_packages(code) for file, code in outline.files.items()}
    every = list(dict.fromkeys(name for names in needs.values() for name in names))
    wish = wish_for(paste, every, options)
    if found := outline.regression:
        # The paste describes one side, so each takes the companions of its own release day.
        base = replace(wish, needed=dict.fromkeys(every), pins={}, as_of=None, exact=True)
        return {
            name: replace(base, needed={**base.needed, found.package: version})
            for name, version in (("bad", found.bad), ("good", found.good))
        }
    if scripts.must_live_apart(*needs.values()):
        for name, variant in outline.variants.items():
            variant["environment"] = name
        return {
            name: wish_for(paste, needs.get(variant["script"], every), options)
            for name, variant in outline.variants.items()
        }
    return {"reported": wish}


def _lock(
    outline: Outline, wishes: dict[str, Wish], say: Callable[[str], None]
) -> dict[str, Closest]:
    found: dict[str, Closest] = {}
    for name, wish in wishes.items():
        say(f"locking {', '.join(wish.needed) or 'Python'} for envs/{name}")
        python = next((one.spec.python for one in found.values()), wish.python)
        try:
            found[name] = closest(replace(wish, python=python))
        except Unreachable:
            raise
        except BuildError as error:
            why = " ".join(scrub(str(error)).split())[:400]
            outline.todo.append(f"Write envs/{name}/spec.yaml. No lock could be made: {why}")
    pythons = {Version(one.spec.python).minor for one in found.values()}
    if outline.regression and len(pythons) > 1:
        outline.notes.append("The two releases share no Python, so the sides differ in that too.")
    return found


def _qualify(outline: Outline, differences: list[Difference]) -> None:
    """A claim must not read as if it were about a release that could not be had."""
    others = [
        f"{one.name} {one.locked}, not the reporter's {one.wished or 'release'}"
        for one in differences
        if one.name in scripts.FRAMEWORKS
        and one.locked
        and (one.wished or "").partition("+")[0] != one.locked.partition("+")[0]
    ]
    code = "\n".join(outline.files.values())
    for claim in outline.claims:
        if others:
            claim["says"] += f" (with {'; '.join(others)})"
        if _ASKS_FOR_GPU.search(code) and "is_available" not in code:
            claim["device"] = "cuda"


def write_case(issue: Issue, folder: Path, options: Options, say: Callable[[str], None]) -> Written:
    require_empty(folder)
    outline, paste = outline_of(issue), read_paste(issue.text)
    options = replace(options, as_of=options.as_of or issue.date)
    wishes = _wishes(outline, paste, options) if outline.files else {}
    locked = _lock(outline, wishes, say)
    differences = list(dict.fromkeys(d for one in locked.values() for d in one.differences))
    _qualify(outline, differences)
    installed = {package.name for one in locked.values() for package in one.lock.pypi}
    needed = {name for wish in wishes.values() for name in wish.needed}
    versions = {"python": paste.python, "cuda": paste.cuda}
    versions |= {name: paste.packages.get(name) for name in sorted(needed)}
    source = {"url": issue.url, "date": options.as_of}
    case = {
        "format": FORMAT,
        "title": issue.title,
        "todo": outline.todo,
        "source": {
            **{key: value for key, value in source.items() if value},
            "versions": {name: version for name, version in versions.items() if version},
        },
        "notes": [*outline.notes, *(f"{d}." for d in differences if d.name in installed | needed)],
        "variants": outline.variants,
        "environments": list(wishes)[:1],
        "claims": outline.claims,
    }
    for name, one in locked.items():
        write_set(folder / "envs" / name, one)
    for name, code in outline.files.items():
        write_whole(folder / name, code)
    given = {key: value for key, value in case.items() if value}
    text = yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=10_000)
    write_whole(folder / "case.yaml", text)
    return Written(
        executes=tuple(outline.files),
        installs=tuple(dict.fromkeys(r for one in locked.values() for r in one.spec.packages)),
        claims=tuple(claim["says"] for claim in outline.claims),
        differences=tuple(differences),
        todo=tuple(outline.todo),
    )
