"""The environment that a command line asks for: an interpreter, a name or requirements.

Imports are late here, so that a run in the user's own Python starts at once.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from perfrepro import stored
from perfrepro.environments import cache, existing
from perfrepro.environments.locks import find_lock, first_use_file, write_lock
from perfrepro.errors import BuildError, InputError
from perfrepro.model.environment import Environment, GpuCheck, Lock, Spec, is_file_name
from perfrepro.model.frameworks import FRAMEWORKS, version_of
from perfrepro.model.progress import ONGOING, Say
from perfrepro.model.reasons.environments import LockDiffers


@dataclass(frozen=True)
class Provider:
    device: str
    say: Say
    check_cuda: GpuCheck | None = None
    holds: bool = True  # what it builds cannot be pruned while this process lives

    def built(self, spec: Spec) -> Environment:
        from perfrepro.environments.build import build

        built = build(spec, lambda text: self.say(f"{spec.name}: {text}"), self.check_cuda)
        if self.holds and not built.failure:
            cache.hold(built.identity)
        return built

    def pinned(
        self, requirements: Sequence[str], needed: Sequence[str], python: str | None = None
    ) -> Spec:
        """Locked as of the day of the pinned releases, with the well-known packages in `needed`."""
        from perfrepro.environments.closest import Wish, closest
        from perfrepro.environments.pastes import WELL_KNOWN

        versions, extras = _versions(requirements)
        python = versions.pop("python", None) or python
        name = "-".join(f"{n}-{v}" if v else n for n, v in versions.items()) or f"python-{python}"
        named, present = set(versions), {package.removesuffix("-cpu") for package in versions}
        versions |= {n: None for n in needed if n in WELL_KNOWN and n not in present}
        as_of = None if any(versions.values()) else date.today().isoformat()
        wish = Wish(versions, self.device, extras=extras, python=python, as_of=as_of, exact=True)
        note = cache.cache_folder() / "locks" / f"{stored.digest(wish)}.spec.json"
        if not note.exists():
            self.say(f"{name}: locking{ONGOING}")
            found = closest(wish)
            if found.spec.as_of is None:
                self.say(LockDiffers(name, found.differences[0]))
            write_lock(first_use_file(found.spec), found.lock)
            stored.save(note, replace(found.spec, lock_file=str(first_use_file(found.spec))))
        spec = stored.load(Spec, note)
        more = [package for package in versions if package not in named]
        asked = [one for one in requirements if not one.startswith("python=")]
        return replace(
            spec, name=name, asked=(" ".join([*asked, *more, f"python=={spec.python}"]),)
        )

    def own(self, interpreter: str) -> Environment:
        return existing.describe(interpreter)

    def spec(
        self,
        text: str,
        needed: Sequence[str] = (),
        python: str | None = None,
        folder: Path = Path(),
    ) -> Spec:
        """Of a name, a file or requirements. `folder` may hold more sets under `envs`."""
        if re.search(r"[=<>]", text) and not is_file_name(text):
            return self.pinned(words(text), needed, python)
        from perfrepro.environments.matrix import visible_matrix

        matrix = visible_matrix(Path(), folder)
        try:
            name = matrix.find(text, self.device, folder, Path())[0].name
        except InputError as error:
            hint = " Requirements need a version, as in torch==2.9.1, and an interpreter a path."
            raise InputError(f"{error}{hint * (not is_file_name(text))}") from None
        spec = matrix.specs[name]
        return replace(spec, python=python) if spec.file and python else spec

    def asked(self, text: str, needed: Sequence[str], python: str | None = None) -> Environment:
        if is_interpreter(text):
            return self.own(text)
        return self.built(self.spec(text, needed, python))

    def _todays(self) -> Iterator[tuple[Spec, Lock]]:
        from perfrepro.environments.matrix import visible_matrix

        matrix = visible_matrix()
        for name in ("current", "tensorflow"):
            spec = matrix.specs[matrix.names(self.device)[name][0].name]
            if lock := find_lock(spec):
                yield spec, lock

    def at_hand(self) -> list[Environment]:
        """The active Python, and those of today's environments that need no download."""
        built = (self.built(spec) for spec, lock in self._todays() if cache.is_built(lock.digest))
        return [_active(), *(environment for environment in built if not environment.failure)]

    def default(self, needed: Sequence[str]) -> Environment:
        """The active Python if it has the frameworks, or else a locked environment that has."""
        frameworks = [name for name in needed if name in FRAMEWORKS]
        active = _active()
        if all(active.version_of(name) for name in frameworks):
            return active
        for spec, lock in self._todays():
            if all(version_of(lock.versions, framework) for framework in frameworks):
                self.say(f"the active Python lacks {' or '.join(frameworks)}; using {spec.name}")
                return self.built(spec)
        return self.built(self.pinned(frameworks, needed))


def is_interpreter(text: str) -> bool:
    return bool("/" in text or re.fullmatch(r"python[\d.]*", text)) and not is_file_name(text)


def _active() -> Environment:
    found = shutil.which("python") or shutil.which("python3") or sys.executable
    return existing.describe(os.path.abspath(found))


def words(text: str) -> list[str]:
    """Requirements that are separated by spaces or commas."""
    text = re.sub(r"\s*([=<>~!]=|[<>])\s*", r"\1", text)
    return [word for word in re.split(r"\s+|,(?![<>=!~]|[^\[]*\])", text) if word]


def _versions(requirements: Sequence[str]) -> tuple[dict[str, str | None], dict[str, str]]:
    """Each package's version, where a range stands for its newest release, and its extras."""
    from packaging.requirements import InvalidRequirement, Requirement

    from perfrepro.environments.pastes import normal_name
    from perfrepro.environments.releases import regular

    versions: dict[str, str | None] = {}
    extras = {}
    for text in requirements:
        try:
            parsed = Requirement(text)
        except InvalidRequirement:
            raise InputError(f'"{text}" is not a requirement, such as torch==2.9.1') from None
        name, rule = normal_name(parsed.name), str(parsed.specifier)
        if parsed.url or parsed.marker:
            raise InputError(f'"{text}": give a name and a version, and nothing else')
        if parsed.extras:
            extras[name] = ",".join(sorted(parsed.extras))
        if not rule or re.fullmatch(r"==[\w.+!]+", rule):
            versions[name] = rule[2:] or None
        elif fitting := [one for one in regular(name) if one.version in parsed.specifier]:
            versions[name] = str(fitting[-1].version)
        else:
            raise BuildError(f"no release with a wheel for Linux fits {text}")
    return versions, extras
