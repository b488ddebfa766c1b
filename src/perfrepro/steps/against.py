"""Is it there with the user's own code? The claim in a checkout, a wheel or an interpreter."""

import shutil
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from perfrepro import stored
from perfrepro.engine.host.turns import heavy_work
from perfrepro.environments import existing
from perfrepro.environments.overlay import overlay, roots
from perfrepro.environments.wheels import fitting_tags
from perfrepro.errors import InputError
from perfrepro.files import content_hash
from perfrepro.judge.stopwatches.binding import unbound
from perfrepro.model.commits import SHORT
from perfrepro.model.environment import Environment, differences
from perfrepro.model.explanation import Against, Explanation
from perfrepro.model.secrets import concealed
from perfrepro.steps.blame.wheels import Wheel, blob_hash, is_plain
from perfrepro.steps.inquiry import Inquiry
from perfrepro.steps.repository import Repository
from perfrepro.steps.slowdown import Slowdown

_NAME = "against"


def checked(text: str) -> str:
    """Before anything is measured."""
    path = Path(text).expanduser().absolute()
    if path.is_dir():
        Repository(path, option="--against")
    elif path.suffix == ".whl":
        try:
            parse_wheel_filename(path.name)
            zipfile.ZipFile(path).close()
        except (InvalidWheelFilename, OSError, zipfile.BadZipFile) as error:
            raise InputError(f"--against: {text} is no wheel: {error}") from None
    else:
        return existing.describe(text).interpreter
    return str(path)


def _with_wheel(path: Path, base: Environment, under: Path) -> tuple[Against, Environment]:
    name, version, _, tags = parse_wheel_filename(path.name)
    if tags.isdisjoint(fitting_tags(base.minor)):
        raise InputError(f"{path.name} does not fit Python {base.minor}, which the report has")
    changes: dict[PurePosixPath, bytes | None] = dict.fromkeys(roots(base, name))
    with zipfile.ZipFile(path) as archive:
        files = (one for one in archive.infolist() if not one.is_dir())
        changes |= {PurePosixPath(one.filename): archive.read(one) for one in files}
    made = overlay(base, _NAME, content_hash(path), changes, under)
    return Against(name=path.name), replace(made, packages=made.packages | {name: str(version)})


def _with_checkout(path: Path, slowdown: Slowdown, under: Path) -> tuple[Against, Environment]:
    """Its files, edits included, and what it has built in place, over the nearer wheel."""
    repository, releases = Repository(path, option="--against"), slowdown.releases
    every = {PurePosixPath(one): repository.root / one for one in repository.working}
    near = dict.fromkeys((slowdown.release, *slowdown.versions(slowdown.release)[-1:]))
    built = {one: releases.environment(one) for one in near}
    wheels = {n: Wheel(one, releases.package) for n, one in built.items() if not one.failure}
    tops = {top for wheel in wheels.values() for top in wheel.tops}
    plain = ((n, p) for n, p in every.items() if is_plain(n) and not tops.isdisjoint(n.parts))
    tree = {name: blob_hash(file.read_bytes()) for name, file in plain if file.is_file()}
    release = max(wheels, key=lambda one: wheels[one].likeness(wheels[one].own_files(tree)))
    wheel = wheels[release]
    if (folder := wheel.source_folder(tree)) is None:
        raise InputError(f"the checkout holds no Python files of {releases.package}")
    source = repository.root / folder
    paths = [*wheel.changes(wheel.own_files(tree), None)]
    for top in wheel.tops:
        paths += (PurePosixPath(one.relative_to(source)) for one in (source / top).rglob("*.so"))
    changes = {one: (source / one).read_bytes() for one in paths}
    identity = stored.digest({str(one): blob_hash(content) for one, content in changes.items()})
    branch = concealed(repository.git("rev-parse", "--abbrev-ref", "HEAD"))
    name = repository.git("rev-parse", "HEAD")[:SHORT]
    name = f"commit {name}" if branch == "HEAD" else f"the branch {branch} at {name}"
    name += " and its uncommitted edits" if repository.git("status", "--porcelain", source) else ""
    is_built = any(one.suffix == ".so" for one in changes)
    made = overlay(wheel.environment, _NAME, identity, changes, under)
    return Against(name=name, over=None if is_built else release), made


def against(inquiry: Inquiry, known: Explanation) -> Iterator[Against]:
    if inquiry.against is None:
        return
    slowdown, path = Slowdown(inquiry, known.real), Path(inquiry.against)
    claim, under = unbound(slowdown.claim), inquiry.journals / "against"
    before = slowdown.environments[claim.slow.environment]
    with heavy_work():
        if path.is_dir():
            found, there = _with_checkout(path, slowdown, under)
        elif path.suffix == ".whl":
            found, there = _with_wheel(path, before, under)
        else:
            found, there = Against(name="the given interpreter"), existing.describe(str(path))
    found = replace(found, differences=differences(before, there))
    yield (found := replace(found, judged=slowdown.judged_in(there)))
    changed = replace(claim, id="gain", fast=replace(claim.slow, environment=there.name))
    changed = replace(changed, checks_results=bool(claim.slow.watch), choice=None, among=())
    yield replace(found, gain=slowdown.judge(changed, there))
    shutil.rmtree(under, ignore_errors=True)
