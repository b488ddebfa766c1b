"""Reads a case folder at one scale, and checks what needs no environment."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from perfrepro import stored
from perfrepro.cases.parameters import Workload
from perfrepro.cases.schema import GENERAL_KEYS, KEYS, CaseFile, ClaimSection, ClaimsFile
from perfrepro.cases.settled import FILE, with_settled
from perfrepro.errors import InputError, nearest
from perfrepro.inputs.document import Document, Place, read_yaml
from perfrepro.inputs.schema import check, listed
from perfrepro.model.case import SCALES
from perfrepro.model.commits import KeptSearch
from perfrepro.model.gauges import GAUGES, OF_ONE_SIDE
from perfrepro.model.stopwatch import METRIC

MOST_CALLS = 100_000


@dataclass(frozen=True)
class CheckedCase:
    folder: Path
    file: CaseFile
    faithful: CaseFile
    params: dict[str, dict[str, Any]]  # of each variant with a workload
    document: Document
    commits: KeptSearch | None


def _at_scale(value: Any, scale: str, document: Document, place: Place = ()) -> Any:
    """Replaces each `{smoke: ..., standard: ..., faithful: ...}` by its value at one scale."""
    if isinstance(value, list):
        return [_at_scale(item, scale, document, (*place, i)) for i, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    by_scale = {key.lower(): item for key, item in value.items()}
    if place in ((), ("variants",)) or not set(by_scale) & set(SCALES):
        return {key: _at_scale(item, scale, document, (*place, key)) for key, item in value.items()}
    for key in by_scale:
        if key not in SCALES:
            raise document.error((*place, key), f'"{key}" is not a scale; {nearest(key, SCALES)}')
    for key in (scale, "standard"):
        if key in by_scale:
            return by_scale[key]
    raise document.error(place, f'"{place[-1]}" has no value for standard scale')


def _check_claim(claim: ClaimSection, place: Place, file: CaseFile, document: Document) -> None:
    def fail(key: str, problem: str) -> InputError:
        return document.error((*place, key), f'claim "{claim.id}" {problem}')

    needed, optional = KEYS[claim.kind]
    leaves_open = claim.sides and not (claim.slow or claim.fast)
    if claim.metric in GAUGES and claim.kind == "growth":
        raise fail("metric", f'is of kind growth, which is about time, and not "{claim.metric}"')
    for key in () if leaves_open else needed:
        if getattr(claim, key) is None and not (key == "fast" and claim.metric in OF_ONE_SIDE):
            raise fail(key, f'is of kind {claim.kind}, which needs "{key}"')
    for key in sorted(claim.model_fields_set - {*needed, *optional, *GENERAL_KEYS}):
        valid = ", ".join(needed + optional)
        raise fail(key, f'is of kind {claim.kind}, which has no "{key}"; it takes {valid}')
    named = [(key, getattr(claim, key)) for key in ("slow", "fast", "changed", "variant")]
    for key, side in (*named, *(("sides", side) for side in claim.sides or ())):
        name = side and side.partition("@")[0].strip()
        if side is not None and name not in file.variants:
            raise fail(key, f'names variant "{name}"; {nearest(name, file.variants)}')
    if claim.variant and file.variants[claim.variant.partition("@")[0].strip()].script:
        raise fail("variant", "needs a workload, since a script takes no sizes")
    if claim.sides and (claim.stopwatches or claim.metric not in (None, METRIC)):
        raise fail("sides", "has its stopwatches or whole times chosen; remove those keys or it")
    if claim.stopwatches and claim.metric not in (None, METRIC):
        raise fail("stopwatches", f'names stopwatches, so its metric cannot be "{claim.metric}"')
    gaps = [other.id for other in file.claims if other.kind == "slower"]
    if claim.gap is not None and claim.gap not in gaps:
        raise fail(
            "gap", f'needs a claim of kind slower, not "{claim.gap}"; {nearest(claim.gap, gaps)}'
        )
    if claim.sizes is not None and (len(claim.sizes) < 3 or claim.sizes != sorted({*claim.sizes})):
        raise fail("sizes", "needs at least three sizes, in rising order")


def _check_claims(claims: list[ClaimSection], file: CaseFile, document: Document) -> None:
    seen = set()
    for index, claim in enumerate(claims):
        if claim.id in seen:
            raise document.error(("claims", index, "id"), f'two claims have the id "{claim.id}"')
        seen.add(claim.id)
        _check_claim(claim, ("claims", index), file, document)


def _check_file(name: str, folder: Path, file: CaseFile, document: Document) -> None:
    variant, place = file.variants[name], ("variants", name)
    if bool(variant.workload) == bool(variant.script):
        raise document.error(place, f'variant "{name}" needs either "workload" or "script"')
    key = "script" if variant.script else "workload"
    for other in ("params",) if variant.script else ("arguments", "figure", "instead"):
        if getattr(variant, other):
            raise document.error((*place, other), f'a variant with a {key} takes no "{other}"')
    for what, path in ((key, variant.file), ("instead", variant.instead or variant.file)):
        noun = "file" if what == "instead" else key
        if Path(path).is_absolute() or ".." in Path(path).parts:
            raise document.error((*place, what), f"a {noun} must lie in the case's folder")
        if not os.path.isfile(folder / path):
            present = [other.name for other in sorted(folder.glob("*.py"))]
            raise document.error(
                (*place, what),
                f'variant "{name}" names {noun} "{path}", which does not exist; '
                + nearest(path, present),
            )


def _params(name: str, folder: Path, file: CaseFile, document: Document) -> dict[str, Any]:
    variant, place = file.variants[name], ("variants", name)
    workload = Workload(folder / variant.file)
    taken, params = workload.takes, {**file.params, **variant.params}
    given: dict[str, Place] = {key: ("params", key) for key in file.params}
    given |= {key: (*place, "params", key) for key in variant.params}
    for index, claim in enumerate(file.claims):
        if claim.over and claim.variant and claim.variant.partition("@")[0].strip() == name:
            given[claim.over] = ("claims", index, "over")
    for key, origin in given.items():
        if taken is not None and key != "calls" and key not in taken:
            raise document.error(
                origin,
                f'prepare() in {variant.workload} takes no "{key}"; '
                + nearest(key, [*taken, "calls"]),
            )
    calls = params.get("calls", 1)
    if type(calls) is not int or not 1 <= calls <= MOST_CALLS:
        raise document.error(given["calls"], f"calls must be a whole number, 1 to {MOST_CALLS:,}")
    everywhere = [file.params, *(other.params for other in file.variants.values())]
    return {
        key: workload.meant(key, value, [others.get(key) for others in everywhere])
        for key, value in params.items()
    }


def _commits(folder: Path, file: CaseFile, document: Document) -> KeptSearch | None:
    if file.commits is None:
        return None
    if Path(file.commits).name != file.commits or not (folder / file.commits).is_file():
        problem = (
            f'the case\'s folder has no "{file.commits}"; `bisect --commits` writes commits.json'
        )
        raise document.error(("commits",), problem)
    return stored.load(KeptSearch, folder / file.commits)


def read_case(folder: Path, scale: str) -> CheckedCase:
    document = read_yaml(folder / "case.yaml", CaseFile.model_fields)
    if isinstance(document.data, dict) and (todo := document.data.get("todo")):
        steps = "".join(f"\n  - {step}" for step in listed(todo))
        raise document.error(
            ("todo",), f'this case is a draft; do this, then remove "todo":{steps}'
        )
    file, faithful = (
        check(CaseFile, replace(document, data=_at_scale(document.data, name, document)))
        for name in (scale, "faithful")
    )
    _check_claims(file.claims, file, document)
    if (folder / FILE).exists():
        written = read_yaml(folder / FILE, ClaimsFile.model_fields)
        settled = check(ClaimsFile, written).claims
        _check_claims(settled, with_settled(file, settled), written)
        file = with_settled(file, settled)
    for index, name in enumerate(file.matrix.variants or ()):
        if name not in file.variants:
            problem = f'the matrix names variant "{name}"; {nearest(name, file.variants)}'
            raise document.error(("matrix", "variants", index), problem)
    params = {}
    for name in file.variants:
        _check_file(name, folder, file, document)
        if file.variants[name].workload:
            params[name] = _params(name, folder, file, document)
    return CheckedCase(folder, file, faithful, params, document, _commits(folder, file, document))
