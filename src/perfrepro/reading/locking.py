"""Locks an environment for each side of a reading."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from packaging.version import Version

from perfrepro.environments.closest import Closest, Wish, closest
from perfrepro.environments.releases import regular
from perfrepro.environments.sources import Unreachable
from perfrepro.errors import BuildError
from perfrepro.inputs import scripts
from perfrepro.model.case import slug
from perfrepro.model.frameworks import version_of
from perfrepro.model.privacy import scrub
from perfrepro.model.progress import ONGOING, Say
from perfrepro.reading.schema import LATEST, Reading, Side

Versions = Mapping[str, str | None]


@dataclass(frozen=True)
class Options:
    device: str
    as_of: str | None = None
    from_source: bool = False


@dataclass(frozen=True)
class Placed:
    """A side with its environment, or with the solver's words on why it has none."""

    side: Side
    environment: str
    needed: tuple[str, ...]
    locked: Closest | None = None
    failure: str = ""
    releases: dict[str, str] = field(default_factory=dict)  # that tell the sides apart

    def version(self, name: str) -> str | None:
        if self.locked and name == "python":
            return ".".join(self.locked.spec.python.split(".")[:2])
        found = version_of(self.locked.lock.versions, name) if self.locked else None
        return found and found.partition("+")[0]

    def stands_in(self, name: str) -> bool:
        wished, locked = self.side.packages.get(name), self.version(name)
        return bool(wished and locked and wished != LATEST and not _is_same(wished, locked, name))


def _is_same(one: str, other: str, name: str = "") -> bool:
    if name == "python":
        return Version(one).release[:2] == Version(other).release[:2]
    return Version(Version(one).public) == Version(Version(other).public)


def wish_for(pasted: Versions, needed: Sequence[str], options: Options) -> Wish:
    """`pasted` may hold `python` and `cuda` too."""
    pins = dict(pasted)
    python, cuda = pins.pop("python", None), pins.pop("cuda", None)
    for name in ("jax", "jaxlib"):  # people drop the leading zero
        if re.fullmatch(r"[2-9]\.\d+", pins.get(name) or ""):
            pins[name] = f"0.{pins[name]}"
    for other in ("tensorflow-cpu", "tensorflow-gpu", "tensorflow-macos", "tf-nightly"):
        if pins.get(other):
            pins.setdefault("tensorflow", pins[other])
    wanted = {name: pins.get(name) for name in needed if name not in ("python", "cuda")}
    return Wish(
        wanted, options.device, pins, {}, python, cuda, options.as_of, False, options.from_source
    )


def _stated(versions: Versions) -> dict[str, str]:
    def newest(name: str) -> str | None:
        return str(regular(name)[-1].version) if regular(name) else None

    found = {name: newest(name) if v == LATEST else v for name, v in versions.items()}
    return {name: version for name, version in found.items() if version}


def _wishes(one: Placed, reading: Reading, python: str | None, options: Options) -> Iterator[Wish]:
    """The paste describes one side. Any other takes the companions of its own release day."""
    pins, own = _stated(reading.pins or {}), _stated(one.side.packages)
    stated = ({"python": python} if python else {}) | _stated(reading.packages) | own
    if "python" in pins and "python" not in stated:
        stated["python"] = pins["python"]
    is_late = one.side.added or LATEST in one.side.packages.values()
    agrees = not is_late and all(_is_same(pins.get(n, v), v, n) for n, v in own.items())
    is_alone = len({repr(side.packages) for side in reading.every if not side.added}) == 1
    dated = options if (agrees and is_alone) or not own else replace(options, as_of=None)
    pasted = wish_for((pins if agrees else {}) | stated, one.needed, dated)
    if own.keys() - {"python"}:
        yield replace(pasted, exact=True)
        yield replace(wish_for(stated, one.needed, replace(options, as_of=None)), exact=True)
    yield from () if one.side.added else [pasted]


def _locked(one: Placed, wishes: Iterator[Wish], say: Say) -> Placed:
    failures, tried = [], []
    for wish in (wish for wish in wishes if wish not in tried):
        named = (" ".join(filter(None, pin)) for pin in wish.needed.items())
        say(f"locking {', '.join(named) or 'Python'} for envs/{one.environment}{ONGOING}")
        tried.append(wish)
        try:
            return replace(one, locked=closest(wish))
        except Unreachable:
            raise
        except BuildError as error:
            failures.append(" ".join(scrub(str(error)).split())[:400])
    return replace(one, failure=failures[0])


def _shared(reading: Reading) -> Reading:
    """Sides that differ in their code share an environment, unless they ask for two releases."""
    asked = {pin for side in reading.every for pin in side.packages.items()}
    works = {repr(side.code) for side in reading.every}
    if len(dict(asked)) < len(asked) or len(works) < len(reading.every):
        return reading
    bare = [side.model_copy(update={"packages": {}}) for side in reading.every]
    return reading.changed(
        packages=reading.packages | dict(sorted(asked)), slow=None, fast=None, sides=bare
    )


def _planned(reading: Reading, needs: Sequence[Sequence[str]]) -> Iterator[Placed]:
    if any(reading.packages.keys() - {*own} for own in needs):
        # PyPI may know a module under another name, which `packages` then gives.
        needs = [[name for name in own if regular(name)] for own in needs]
    every = [name for own in needs for name in own]
    are_apart = scripts.must_live_apart(*needs)
    for side, own in zip(reading.every, needs, strict=True):
        needed = tuple(
            dict.fromkeys([*(own if are_apart else every), *reading.packages, *side.packages])
        )
        words = [f"{name}-{version or 'any'}" for name, version in side.packages.items()]
        name = "-".join([*words, *(sorted(own) if are_apart else ())])
        yield Placed(side, slug(name).lower() if name else "reported", needed)


def _with_releases(one: Placed, names: Sequence[str]) -> Placed:
    def text(name: str) -> str:
        wished = f" (for the reporter's {one.side.packages.get(name)})" * one.stands_in(name)
        return f"{one.version(name)}{wished}"

    return replace(one, releases={name: text(name) for name in names if one.version(name)})


def lock_sides(
    reading: Reading, needs: Sequence[Sequence[str]], options: Options, say: Say
) -> list[Placed]:
    """`needs` are what each side imports. All get one Python if they can."""
    reading = _shared(reading)
    planned, done = list(_planned(reading, needs)), dict[str, Placed]()

    def age(one: Placed) -> tuple[bool, list[Version]]:
        """An older release has the fewer Pythons to choose from."""
        return one.side.added, list(map(Version, _stated(one.side.packages).values()))

    for one in (one for one in sorted(planned, key=age) if one.environment not in done):
        python = next((other.locked.spec.python for other in done.values() if other.locked), None)
        done[one.environment] = _locked(one, _wishes(one, reading, python, options), say)
    names = list(dict.fromkeys(name for side in reading.every for name in side.packages))
    placed = (replace(done[one.environment], side=one.side) for one in planned)
    return [_with_releases(one, [*names, "python"] if names else []) for one in placed]
