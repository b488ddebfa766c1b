"""Writes a case folder from an issue."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import yaml
from packaging.version import Version

from perfrepro import output_lock
from perfrepro.environments.closest import Closest, Wish, closest, write_set
from perfrepro.environments.pastes import Paste, read_paste
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError, InputError
from perfrepro.files import write_whole
from perfrepro.inputs import scripts
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.names import SIDES
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING
from perfrepro.model.reasons.environments import Difference, Obstacle
from perfrepro.model.stopwatch import unfilled
from perfrepro.reading.device import needs_gpu, was_on_gpu
from perfrepro.reading.issue import Issue
from perfrepro.reading.nearest_releases import Pair, pairs
from perfrepro.reading.old_apis import last_day
from perfrepro.reading.outline import BAD, GOOD, Outline, outline_of
from perfrepro.reading.regression import Regression
from perfrepro.stored import FORMAT

_STARTER = Path(__file__).parent / "starter"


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
    repairs: tuple[str, ...] = ()
    is_open: bool = False  # its first process will show which stopwatches are meant
    lock_failures: tuple[str, ...] = ()  # in the solver's words


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or not output_lock.is_empty(folder)):
        raise InputError(f"{folder}: already exists and is not an empty folder; name a new one")


def write_starter(folder: Path) -> Written:
    require_empty(folder)
    shutil.copytree(_STARTER, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__*"))
    return Written(tuple(path.name for path in folder.glob("*.py")))


def wish_for(paste: Paste, needed: list[str], options: Options) -> Wish:
    pins = dict(paste.packages)
    for name in ("jax", "jaxlib"):  # people drop the leading zero
        if re.fullmatch(r"[2-9]\.\d+", pins.get(name) or ""):
            pins[name] = f"0.{pins[name]}"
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
    sides = {
        n: needs.get(outline.variants[n]["script"], every) for n in SIDES if n in outline.variants
    }
    if sides and scripts.must_live_apart(*sides.values()):
        for name, variant in outline.variants.items():
            variant["environment"] = name if name in sides else "slow"
        return {name: wish_for(paste, needed, options) for name, needed in sides.items()}
    return {"reported": wish}


def _lock(
    wishes: dict[str, Wish], say: Callable[[str], None]
) -> tuple[dict[str, Closest], dict[str, str]]:
    """And why not, for each that cannot be locked."""
    found: dict[str, Closest] = {}
    failures = {}
    for name, wish in wishes.items():
        named = (" ".join(filter(None, pin)) for pin in wish.needed.items())
        say(f"locking {', '.join(named) or 'Python'} for envs/{name}{ONGOING}")
        python = next((one.spec.python for one in found.values()), wish.python)
        try:
            found[name] = closest(replace(wish, python=python))
        except Unreachable:
            raise
        except BuildError as error:
            failures[name] = " ".join(scrub(str(error)).split())[:400]
    return found, failures


def _lock_releases(
    outline: Outline, found: Regression, wish: Wish, say: Callable[[str], None]
) -> tuple[dict[str, Closest], dict[str, str]]:
    """The paste describes one side, so each takes the companions of its own release day."""
    base = replace(wish, needed=dict.fromkeys(wish.needed), pins={}, as_of=None, exact=True)
    options = list(dict.fromkeys(pairs(found, wish.from_source)))
    chosen = (
        options[0] if options else Pair("".join(found.good[-1:]) or "the one before", found.bad[0])
    )
    locked: dict[str, Closest] = {}
    failures: dict[str, str] = {}
    if not options:
        outline.todo.append(
            f"Which releases stand for {found.package} {chosen.bad} and {chosen.good}? Neither "
            "can be had."
        )
    for number, pair in enumerate(options):
        sides = {"good": pair.good, "bad": pair.bad}
        # The older release has the fewer Pythons to choose from.
        order = sorted(sides, key=lambda name: Version(sides[name]))
        tried = _lock(
            {n: replace(base, needed={**base.needed, found.package: sides[n]}) for n in order}, say
        )
        if not (number and tried[1]):
            chosen, (locked, failures) = pair, tried
        if not failures:
            break
    for mark, version, said in (
        (BAD, chosen.bad, chosen.said_bad),
        (GOOD, chosen.good, chosen.said_good),
    ):
        text = f"{version} (for the reporter's {said})" if said else version
        outline.claims[0]["says"] = outline.claims[0]["says"].replace(mark, text)
    if len({Version(one.spec.python).minor for one in locked.values()}) > 1:
        outline.notes.append("The two releases share no Python, so the sides differ in that too.")
    return locked, failures


def _qualify(outline: Outline, issue: Issue, differences: list[Difference]) -> None:
    """A claim must not read as if it were about a release that could not be had."""
    imported = {name for code in outline.files.values() for name in scripts.needed_packages(code)}
    is_about_numpy = imported.isdisjoint(FRAMEWORKS)
    others = [
        f"{one.name} {one.locked}, not the reporter's {one.wished or 'release'}"
        for one in differences
        if (one.name in FRAMEWORKS or (one.name == "numpy" and is_about_numpy))
        and one.name in imported
        and one.locked
        and (one.wished or "").partition("+")[0] != one.locked.partition("+")[0]
    ]
    others += [
        f"conda-forge's build of {one.name} {one.locked}"
        for one in differences
        if one.reason.obstacle is Obstacle.ONLY_ON_CONDA_FORGE
        and one.name in (*FRAMEWORKS, "numpy")
    ]
    code = "\n".join(outline.files.values())
    for claim in outline.claims:
        if others:
            claim["says"] += f" (with {'; '.join(others)})"
        if needs_gpu(issue, code):
            claim["device"] = "cuda"
        elif was_on_gpu(issue, code):
            claim["reported_on"] = "cuda"


def write_case(
    issue: Issue,
    folder: Path,
    options: Options,
    say: Callable[[str], None],
    worded: Callable[[Difference], str],
) -> Written:
    require_empty(folder)
    outline, paste = outline_of(issue), read_paste(issue.text)
    given_day = options.as_of or issue.date
    day = last_day("\n".join(outline.files.values()))
    if day and not given_day:
        outline.notes.append(f"The issue has no date, and its code needs the packages of {day}.")
    options = replace(options, as_of=given_day or day)
    wishes = _wishes(outline, paste, options) if outline.files else {}
    if outline.regression:
        locked, failures = _lock_releases(outline, outline.regression, wishes["reported"], say)
    else:
        locked, failures = _lock(wishes, say)
    outline.todo += [
        f"Write envs/{name}/spec.yaml. No lock could be made: {why}"
        for name, why in failures.items()
    ]
    differences = list(dict.fromkeys(d for one in locked.values() for d in one.differences))
    _qualify(outline, issue, differences)
    installed = {name for one in locked.values() for name in one.lock.versions}
    needed = {name for wish in wishes.values() for name in wish.needed}
    versions = {"python": paste.python, "cuda": paste.cuda}
    versions |= {name: paste.packages.get(name) for name in sorted(needed)}
    source = {"url": issue.url, "date": given_day}
    case = {
        "format": FORMAT,
        "title": issue.title,
        "untrusted": True,
        "todo": outline.todo,
        "source": {
            **{key: value for key, value in source.items() if value},
            "versions": {name: version for name, version in versions.items() if version},
        },
        "notes": [
            *outline.repairs,
            *outline.notes,
            *(f"{worded(d)}." for d in differences if d.name in installed | needed),
        ],
        "variants": outline.variants,
        "environments": ["bad"] if outline.regression else list(wishes)[:1],
        "claims": outline.claims,
        "said": outline.said,
    }
    for name, one in locked.items():
        write_set(folder / "envs" / name, one, map(worded, one.differences))
    for name, code in outline.files.items():
        write_whole(folder / name, code)
    given = {key: value for key, value in case.items() if value}
    text = yaml.safe_dump(given, sort_keys=False, allow_unicode=True, width=10_000)
    write_whole(folder / "case.yaml", text)
    return Written(
        executes=tuple(outline.files),
        installs=tuple(
            dict.fromkeys(r for one in locked.values() for r in one.spec.packages or one.spec.conda)
        ),
        claims=tuple(unfilled(claim["says"]) for claim in outline.claims),
        repairs=tuple(outline.repairs),
        is_open=any("{slow}" in claim["says"] for claim in outline.claims),
        differences=tuple(differences),
        todo=tuple(outline.todo),
        lock_failures=tuple(failures.values()),
    )
