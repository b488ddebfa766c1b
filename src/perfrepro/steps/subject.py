"""Keeps what a triage or a comparison measured, for `export`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from perfrepro import stored
from perfrepro.inputs import scripts
from perfrepro.judge.readings import stopwatch_in
from perfrepro.model.case import Cell, Claim
from perfrepro.model.environment import Environment, differences
from perfrepro.model.sample import Sample
from perfrepro.model.secrets import concealed, secrets_of
from perfrepro.model.stopwatch import Stopwatch
from perfrepro.model.subject import Program, Subject

FILE = "subject.json"


def stopwatches_of(claim: Claim, samples: Sequence[Sample]) -> dict[str, Stopwatch]:
    """By their ids, with only what places them in the code."""
    found = (
        stopwatch_in(one, cell.span)
        for cell in claim.sides
        for one in samples
        if cell.ran(one.cell)
    )
    return {
        one.id: Stopwatch(
            one.site, one.by, one.code, 0, 0, 0, one.values, one.calls,
            file=one.file, line=one.line, region=one.region,
        )
        for one in filter(None, found)
    }  # fmt: skip


def _program(
    cell: Cell, name: str, folder: Path, built: Environment, stopwatches: Mapping[str, Stopwatch]
) -> Program:
    path = folder / cell.workload
    code = scripts.source(path, stopwatches=bool(cell.watch))
    beside = (path.parent, *[folder] * bool(cell.watch and cell.watch.wait))
    own = (
        name
        for name in scripts.imported(code)
        if any((place / f"{name}.py").exists() or (place / name).is_dir() for place in beside)
    )
    return Program(
        name,
        f"{path.stem}.py" if path.suffix.lower() == ".ipynb" else path.name,
        code,
        built,
        cell.variables,
        cell.arguments,
        stopwatches.get(cell.span.id) if cell.span else None,
        is_statement=bool(cell.watch and cell.watch.wait),
        modules=tuple(own),
        folder=str(path.parent),
    )


def programs(
    cells: Sequence[Cell],
    names: Mapping[str, str],
    folder: Path,
    environments: Mapping[str, Environment],
    stopwatches: Mapping[str, Stopwatch],
) -> tuple[Program, ...]:
    """There are none unless each is a script, on the run's device, whose stopwatch was found."""
    if (
        any(
            not cell.script
            or cell.module
            or cell.instead
            or (cell.watch and not (cell.span and cell.span.id in stopwatches))
            for cell in cells
        )
        or len({cell.device for cell in cells}) > 1
    ):
        return ()
    return tuple(
        _program(
            cell, names.get(cell.variant, ""), folder, environments[cell.environment], stopwatches
        )
        for cell in cells
    )


def _named(side: Program, subject: Subject) -> Program:
    """By its code, and by the releases that tell it from the others."""
    changed = {n for one in subject.sides for n in differences(one.environment, side.environment)}
    used = map(scripts.package_of, scripts.imported(side.code))
    packages = side.environment.packages
    releases = [f"{name} {packages[name]}" for name in used if name in changed & packages.keys()]
    releases += [f"Python {side.environment.minor}"] * (changed == {"python"})
    unsaid = (one for one in releases if one not in side.name)
    return replace(side, name=", ".join(filter(None, [side.name, *unsaid])) or side.file)


def keep(subject: Subject, folder: Path) -> Subject:
    """Without secrets, as its exports get posted and committed."""
    known = {secret for one in subject.sides for secret in secrets_of(one.variables, one.arguments)}
    named = replace(subject, sides=tuple(_named(side, subject) for side in subject.sides))
    kept = stored.with_text(named, lambda text: concealed(text, known))
    stored.save(folder / FILE, kept := replace(kept, hides_secrets=kept != named))
    return kept
