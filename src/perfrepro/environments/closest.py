"""Locks the environment that is closest to a wish, and lists where it differs."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import groupby, islice
from pathlib import Path

import yaml
from packaging.requirements import Requirement
from packaging.version import Version

from perfrepro.environments import sources
from perfrepro.environments.locks import write_lock
from perfrepro.environments.releases import (
    PYTHONS,
    Release,
    existing_first,
    is_dated,
    regular,
    releases,
)
from perfrepro.environments.rescue import from_conda_forge
from perfrepro.environments.solve import solve_conda, solve_pypi, with_one_cuda
from perfrepro.errors import BuildError
from perfrepro.files import write_whole
from perfrepro.model.environment import PLATFORM, Lock, Package, Spec
from perfrepro.model.frameworks import FRAMEWORKS
from perfrepro.model.reasons.environments import Difference, NotAsWished, Obstacle
from perfrepro.stored import FORMAT

_MOST_TRIES = 12
_GRACE_DAYS = 7  # a companion such as jaxlib may come out a little after its package
_EXTRAS = {("jax", "cuda"): "cuda12", ("jax", "cpu"): "cpu", ("tensorflow", "cuda"): "and-cuda"}
# Earlier releases lack that extra, or it needs a package that PyPI does not have.
_FIRST_WITH_CUDA = {"jax": Version("0.4.22"), "tensorflow": Version("2.15.0.post1")}
_BUILT_FOR_TORCH = ("torchvision", "torchaudio")
_OTHER_SYSTEM = re.compile(r"pywin.*|win(?!now).*|.*-(?:windows|metal|macos|intel|directml.*)|vc")


@dataclass(frozen=True)
class Wish:
    needed: dict[str, str | None]  # what to install, with the versions wished for
    device: str
    pins: dict[str, str | None] = field(default_factory=dict)  # hold only for what gets installed
    extras: dict[str, str] = field(default_factory=dict)
    python: str | None = None
    cuda: str | None = None
    as_of: str | None = None  # by default, the day on which the needed versions came out
    exact: bool = False  # no other version of a needed package will do
    from_source: bool = False


@dataclass(frozen=True)
class Closest:
    spec: Spec
    lock: Lock
    differences: tuple[Difference, ...]


def _public(version: str) -> Version:
    return Version(Version(version).public)


def _came_later(every: list[Release], day: str) -> bool:
    """Whether no release of that day runs on a Python that the probe runs on."""
    return all(min(map(str, release.dates.values())) > day for release in every)


def _lacks_cuda(name: str, version: Version, wish: Wish) -> bool:
    return wish.device == "cuda" and version < _FIRST_WITH_CUDA.get(name, version)


def _options(name: str, wish: Wish) -> list[Release | None]:
    """The releases to try, nearest first; None stands for whichever the solver takes."""
    wished, every = wish.needed[name], releases(name, wish.from_source)
    if not every:
        raise BuildError(f'the package index has no "{name}" with a wheel for Linux')
    others = [r for r in regular(name, wish.from_source) if not _lacks_cuda(name, r.version, wish)]
    if wished is None and wish.as_of and (name in FRAMEWORKS or _came_later(others, wish.as_of)):
        # In case nothing of that day can be had.
        later = _spaced([r for r in others if min(map(str, r.dates.values())) > wish.as_of])
        is_too_old = _lacks_cuda(name, every[0].version, wish) and _came_later(others, wish.as_of)
        return [*([] if is_too_old and later else [None]), *later]
    if wished is None:
        return [None]
    same = [one for one in every if one.version == _public(wished)]
    if _lacks_cuda(name, _public(wished), wish):
        if wish.exact:
            raise BuildError(f"PyPI has no working CUDA build of {name} {wished}")
        same = []
    if wish.exact and not same:
        raise BuildError(f"{name} {wished} has no wheel for Linux and Python 3.8 or newer")
    later = [one for one in others if one.version > _public(wished)] or others[-1:]
    return [*same, *([] if wish.exact else _spaced(later))]


def _spaced(later: list[Release]) -> list[Release]:
    """The next three, and then the first and the last of each series."""
    kept = later[:3]
    for _, group in groupby(later, key=lambda release: release.version.release[:2]):
        first, *rest = group
        kept += [release for release in (first, *rest[-1:]) if release not in kept]
    return kept


def _newest_of(name: str, day: str | None) -> Release | None:
    then = [one for one in regular(name) if min(map(str, one.dates.values())) <= (day or "")]
    return then[-1] if then else None


def _pythons(wish: Wish, chosen: dict[str, Release | None]) -> list[str]:
    fitting = [p for p in PYTHONS if all(one is None or p in one.dates for one in chosen.values())]
    if wish.python is None:
        day = _date(wish, chosen, None)
        # On a Python that a package had no wheel for yet, the solver would go back years.
        then = [one for name in chosen if not chosen[name] and (one := _newest_of(name, day))]
        return sorted(
            existing_first(fitting, day), key=lambda p: sum(p not in r.dates for r in then)
        )
    wished = Version(wish.python)
    minor = wished.minor if wished.major == 3 else 0
    return sorted(fitting, key=lambda python: abs(Version(python).minor - minor))


def _date(wish: Wish, chosen: dict[str, Release | None], python: str | None) -> str | None:
    """Without any, that of the newest framework, which a NumPy from after it may break."""
    if not (wish.as_of or any(chosen.values())):
        newest = (one for name in chosen if name in FRAMEWORKS for one in regular(name)[-1:])
        return max((day for one in newest for day in one.dates.values() if day), default=None)
    days = [
        one.dates[python] if python else next(iter(one.dates.values()))
        for one in chosen.values()
        if one
    ]
    return max(filter(None, (wish.as_of, *days)), default=None) if all(days) else None


def _requirement(name: str, release: Release | None, wish: Wish) -> str:
    extras = wish.extras.get(name) or _EXTRAS.get((name, wish.device))
    text = name + (f"[{extras}]" if extras else "") + (f"=={release.version}" if release else "")
    wished = wish.needed[name]
    build = wished and sources.pytorch_build(f"{name}=={wished}")
    if wished and build and release and release.version == _public(wished):
        try:
            sources.require_reachable(sources.pytorch_page(*build))
            return f"{text}+{build[1]}"
        except sources.Unreachable:
            if wish.exact:
                raise
    return text


def _candidates(wish: Wish) -> Iterator[Spec]:
    options = {name: _options(name, wish) for name in wish.needed}
    for step in range(max(map(len, options.values()), default=1)):
        chosen = {name: found[min(step, len(found) - 1)] for name, found in options.items()}
        packages = [_requirement(name, release, wish) for name, release in chosen.items()]
        if "jax" in chosen and "jaxlib" not in chosen:
            packages.append("jaxlib")
        if "torch" in chosen:  # it imports both without declaring them
            packages += [name for name in ("setuptools", "numpy") if name not in chosen]
        for python in _pythons(wish, chosen)[:2]:
            conda = ("cxx-compiler",) if "torch" in chosen or wish.from_source else ()
            as_of = _date(wish, chosen, python)
            spec = Spec("", python, None, conda, tuple(packages), as_of, "")
            yield replace(spec, from_source=wish.from_source)


def _solved(spec: Spec) -> tuple[Spec, tuple[Package, ...]]:
    """A dependency that had no wheel on that day may be taken from a later one."""
    for _ in range(_MOST_TRIES):
        try:
            return spec, solve_pypi(spec)
        except BuildError as error:
            words = " ".join(str(error).split())
            bare = re.findall(r"([a-z][\w-]+)[<>=!~][^ ]* (?:has|have) no usable wheels", words)
            bare += re.findall(r"versions of ([\w-]+) have no usable wheels", words)
            named = {re.split(r"[\[=]", requirement)[0] for requirement in spec.packages}
            new = sorted({*bare} - named - {*spec.undated})
            if not (new and spec.as_of):
                raise
            spec = replace(spec, undated=(*spec.undated, *new))
    return spec, solve_pypi(spec)


def _first_that_solves(wish: Wish) -> tuple[Spec, tuple[Package, ...]]:
    failures = []
    for spec in islice(_candidates(wish), _MOST_TRIES):
        later = spec.as_of and str(date.fromisoformat(spec.as_of) + timedelta(_GRACE_DAYS))
        for day in dict.fromkeys((spec.as_of, later)):
            try:
                return _solved(replace(spec, as_of=day))
            except sources.Unreachable:
                raise
            except BuildError as error:
                failures.append(error)
    raise failures[0] if failures else BuildError("no Python has wheels of all these versions")


def _with_one_build(spec: Spec, pypi: tuple[Package, ...]) -> tuple[Spec, tuple[Package, ...]]:
    """PyPI's torchvision installs beside any build of its torch, and imports beside one alone."""
    versions = {package.name: Version(package.version) for package in pypi}
    build = versions.get("torch", Version("0")).local
    odd = [name for name in _BUILT_FOR_TORCH if name in versions and versions[name].local != build]
    if not odd:
        return spec, pypi
    kept = (one for one in spec.packages if Requirement(one).name not in odd)
    pins = (f"{name}=={versions[name].public}" + (f"+{build}" if build else "") for name in odd)
    return _solved(replace(spec, packages=(*kept, *pins)))


def _with_pins(
    wish: Wish, spec: Spec, pypi: tuple[Package, ...]
) -> tuple[Spec, tuple[Package, ...]]:
    """Holds each dependency at its pasted version, where that fits the rest."""
    pins = [
        f"{package.name}=={_public(version)}"
        for package in pypi
        if package.name not in wish.needed and (version := wish.pins.get(package.name))
    ]
    for group in (pins, *([pin] for pin in pins)) if pins else ():
        with contextlib.suppress(BuildError):
            spec, pypi = _solved(replace(spec, packages=(*spec.packages, *group)))
            if group is pins:
                break
    return spec, pypi


def _why(name: str, wished: str, locked: str, wish: Wish) -> Obstacle:
    version = Version(wished)
    if _public(wished) == _public(locked):
        if sources.pytorch_build(f"{name}=={wished}"):
            return Obstacle.BUILD_OUT_OF_REACH
        return Obstacle.BUILD_NOT_PUBLIC
    if _lacks_cuda(name, _public(wished), wish):
        return Obstacle.NO_CUDA_BUILD
    if version.is_devrelease or (version.is_prerelease and version.local):
        return Obstacle.NIGHTLY
    if all(one.version != _public(wished) for one in releases(name, wish.from_source)):
        return Obstacle.NO_WHEEL
    return Obstacle.CONFLICT


def _other(name: str, wished: str | None, locked: str | None, why: Obstacle) -> Difference:
    return Difference(name, wished, locked, NotAsWished(why))


def _differences(wish: Wish, spec: Spec, lock: Lock) -> Iterator[Difference]:
    locked = {package.name: package.version for package in lock.pypi}
    if wish.python and wish.python != spec.python:
        same_minor = wish.python.startswith(f"{spec.python}.")
        why = Obstacle.PYTHON_MISSING if same_minor else Obstacle.PYTHON_UNFIT
        yield _other("python", wish.python, spec.python, why)
    if wish.cuda and wish.cuda != spec.cuda:
        why = Obstacle.OTHER_CUDA if spec.cuda else Obstacle.FOR_THE_CPU
        yield _other("CUDA", wish.cuda, spec.cuda, why)
    for name, wished in {**wish.pins, **{n: v for n, v in wish.needed.items() if v}}.items():
        if name not in locked:
            other = _OTHER_SYSTEM.fullmatch(name)
            why = Obstacle.OTHER_SYSTEM if other else Obstacle.NOT_NEEDED
            yield _other(name, wished, None, why)
        elif wished and Version(wished) != Version(locked[name]):
            yield _other(name, wished, locked[name], _why(name, wished, locked[name], wish))
    for name in (name for name, wished in wish.needed.items() if wished is None):
        if any(re.match(rf"{name}(\[.*\])?==", package) for package in spec.packages):
            yield _other(name, None, locked[name], Obstacle.NONE_OF_THAT_DATE)
    if wish.as_of and spec.as_of != wish.as_of:
        yield _other("the date", wish.as_of, spec.as_of, Obstacle.WHEELS_CAME_LATER)
    for name in spec.undated:
        if name in locked and not wish.pins.get(name):
            yield _other(name, None, locked[name], Obstacle.NO_WHEEL_THEN)


def _rescued(wish: Wish, needed: dict[str, str | None]) -> Closest | None:
    found = from_conda_forge(needed, wish.python) if wish.device == "cpu" else None
    if found is None:
        return None
    why = Obstacle.ONLY_ON_CONDA_FORGE
    pinned = ((name, version) for name, version in needed.items() if version)
    return Closest(*found, tuple(_other(name, version, version, why) for name, version in pinned))


def _meant(name: str, wish: Wish) -> str | None:
    """The release that was wished for, or else the newest of the wish's day."""
    if wished := wish.needed[name]:
        return None if Version(wished).is_prerelease else Version(wished).public
    then = _newest_of(name, wish.as_of)
    return str(then.version) if then else None


def closest(wish: Wish) -> Closest:
    """A framework's release that PyPI has lost comes from conda-forge, if it is there."""
    meant = {n: v for n in (*FRAMEWORKS, "numpy") if n in wish.needed and (v := _meant(n, wish))}
    try:
        found = _from_pypi(wish)
    except sources.Unreachable:
        raise
    except BuildError:
        stated = {name: version for name, version in meant.items() if wish.needed[name]}
        if stated and (rescued := _rescued(wish, dict.fromkeys(wish.needed) | stated)):
            return rescued
        raise
    others = {one.name for one in found.differences if one.locked}
    lost = {
        n: v
        for n, v in meant.items()
        if n in others and _public(found.lock.versions[n]) != Version(v)
    }
    return (_rescued(wish, dict.fromkeys(wish.needed) | lost) if lost else None) or found


def _from_pypi(wish: Wish) -> Closest:
    undated = []
    if not all(map(is_dated, wish.needed)):
        why = Obstacle.INDEX_UNDATED
        undated, wish = [_other("the date", wish.as_of, None, why)], replace(wish, as_of=None)
    spec, pypi = _with_one_build(*_with_pins(wish, *with_one_cuda(*_first_that_solves(wish))))
    spec = replace(spec, cuda=Lock("", PLATFORM, (), pypi).cuda)
    conda = None
    if wish.python and wish.python.startswith(f"{spec.python}."):
        with contextlib.suppress(BuildError):
            conda, spec = solve_conda(wish.python, spec.conda), replace(spec, python=wish.python)
    lock = Lock(spec.digest, PLATFORM, conda or solve_conda(spec.python, spec.conda), pypi)
    return Closest(spec, lock, (*undated, *_differences(wish, spec, lock)))


def write_set(folder: Path, found: Closest, remarks: Iterable[str] = ()) -> None:
    """`spec.yaml` with its lock, as a set under `envs/` has them."""
    spec = found.spec
    file: dict[str, object] = {
        "format": FORMAT,
        "as_of": spec.as_of,
        "python": [spec.python],
        "cuda": {spec.cuda or "cpu": []},
        "packages": list(spec.packages),
        "conda": list(spec.conda),
        "undated": list(spec.undated) or None,
        "from_source": spec.from_source or None,
    }
    comments = "".join(f"# {remark}\n" for remark in remarks)
    given = {key: value for key, value in file.items() if value is not None}
    write_lock(folder / f"{spec.point}.lock.json", found.lock)
    write_whole(folder / "spec.yaml", comments + yaml.safe_dump(given, sort_keys=False))
