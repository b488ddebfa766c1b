"""The scripts, variants and claims of a case, from a reading whose sides are locked."""

from collections.abc import Iterator, Sequence
from typing import Any

from perfrepro.inputs import magics, scripts
from perfrepro.judge.stopwatches import reported
from perfrepro.model import says
from perfrepro.model.frameworks import main_first
from perfrepro.model.gauges import OF_ONE_SIDE
from perfrepro.model.names import SIDES
from perfrepro.model.reasons.environments import Difference, Obstacle
from perfrepro.model.secrets import postable_words
from perfrepro.model.stopwatch import LAST, Figure
from perfrepro.reading.device import may_use_gpu, needs_gpu
from perfrepro.reading.fixes import TIMED
from perfrepro.reading.locking import Placed
from perfrepro.reading.programs import as_script
from perfrepro.reading.schema import SIZE, Reading, Side

_LONGEST_NAME = 70


def code_of(side: Side, reading: Reading) -> str:
    if side.statement and reading.metric != "time":
        statement = magics.as_gauged(side.statement, reading.metric in OF_ONE_SIDE)
        return f"{reading.scripts[side.script]}\n{statement}"
    magic = "%%time" if reading.compiling else "%%timeit"
    return reading.scripts[side.script] + (f"\n{magic}\n{side.statement}" if side.statement else "")


def _name(side: Side, every: Sequence[Side]) -> str:
    """Of its code. A name that only tells releases apart is left to these."""
    if side.name and all(other.name == side.name for other in every if other.code == side.code):
        return side.name
    if side.statement:
        text = "; ".join(filter(None, map(str.strip, side.statement.split("\n"))))
        text = text.replace(":; ", ": ")
        return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"
    words = [side.script] * (len({one.script for one in every}) > 1)
    if len({repr((one.variables, one.arguments)) for one in every}) > 1:
        words += postable_words(side.variables, side.arguments) or ["no arguments"] * (not words)
    return " ".join(words)


class Entries:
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
        side, code = one.side, code_of(one.side, self.reading)
        is_timed = bool(side.statement) and self.reading.metric == "time"

        def sized(text: str) -> str:
            return text.replace(SIZE, str(size)) if size else text

        variant = {
            "script": self._file(f"{name}.py", as_script(code)) if side.statement else side.script,
            "about": _name(side, self.reading.every),
            "environment": len({other.environment for other in self.placed}) > 1
            and one.environment,
            "arguments": list(map(sized, side.arguments)),
            "variables": {key: sized(value) for key, value in side.variables.items()},
            "stopwatch": LAST if is_timed else side.stopwatch,
            "wait": is_timed,
            "size": size or side.size,
            "releases": dict(one.releases),
            "added": side.added,
            "device": needs_gpu(code, self.reading.device == "gpu") and "cuda",
        }
        self.variants[name] = given(variant)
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

    def gauged_claim(self) -> dict[str, Any]:
        """No first process has anything to choose."""
        names = list(map(self.add, SIDES, self.placed))
        labels = [label(name, self) for name in names]
        metric = self.reading.metric
        said = says.begun(
            says.of_sides(metric, *labels) if names[1:] else says.of_one_side(metric, *labels)
        )
        claim = {"id": "gap", "kind": "slower", "says": said, "metric": metric}
        return claim | dict(zip(SIDES, names, strict=False))

    def fix_claims(self) -> Iterator[dict[str, Any]]:
        first, side = next(iter(self.variants.values())), self.placed[0].side
        for number, fix in enumerate(self.reading.fixes, start=1):
            if fix.instead and self.reading.metric != "time":
                continue
            name, origin = f"fix-{number}", fix.comment and f"from comment {fix.comment}"
            variant = {"script": fix.script or first["script"], "about": origin or fix.name}
            if fix.script and side.statement:
                code = code_of(side.model_copy(update={"script": fix.script}), self.reading)
                variant["script"] = self._file(f"{name}.py", as_script(code))
            if fix.instead:
                code = fix.instead if TIMED in fix.instead else f"{TIMED}\n{fix.instead}"
                variant["instead"] = self._file(f"{name}.py", f"{code.rstrip()}\n")
            self.variants[name] = variant
            what, better = fix.name + f", {origin}," * bool(origin), says.less(self.reading.metric)
            said = f"{what} is {better} with the same results"
            yield {
                "id": name,
                "kind": "fix",
                "says": said,
                "gap": "gap",
                "changed": name,
                "follows": True,
            }


def given(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def is_other(one: Difference) -> bool:
    """Another release than the reporter's, or another's build of it."""
    wished, locked = ((text or "").partition("+")[0] for text in (one.wished, one.locked))
    is_rebuilt = one.reason.obstacle is Obstacle.ONLY_ON_CONDA_FORGE
    return bool(locked) and (is_rebuilt or not f"{locked}.".startswith(f"{wished}."))


def _stand_in(main: str, differences: Sequence[Difference]) -> str:
    """A claim must not read as if it were about a release that could not be had."""
    for one in (one for one in differences if one.name == main and is_other(one)):
        if one.reason.obstacle is Obstacle.ONLY_ON_CONDA_FORGE:
            return f" (with conda-forge's build of {main} {one.locked})"
        return f" (with {main} {one.locked}, not the reporter's {one.wished or 'release'})"
    return ""


def _reported_on(reading: Reading, placed: Sequence[Placed]) -> str | None:
    if reading.device:
        return {"gpu": "cuda", "unknown": "unknown"}.get(reading.device)
    code = "\n".join(code_of(one.side, reading) for one in placed)
    locked = {name for one in placed if one.locked for name in one.locked.lock.versions}
    return "unknown" if may_use_gpu(reading.title, code, placed[0].needed, locked) else None


def claims_of(
    case: Entries, is_whole: bool, differences: Sequence[Difference]
) -> list[dict[str, Any]]:
    """The reporter's direction is not put to the test with other releases than theirs."""
    reading, placed = case.reading, case.placed
    stands_in = any(one.stands_in(name) for one in placed[:2] for name in one.side.packages)
    if reading.metric == "time" or reading.question:
        claim = case.main_claim(bool(reading.fast) and is_whole and not stands_in)
    else:
        claim = case.gauged_claim()
    if not placed[0].releases:
        for main in main_first(placed[0].needed, reading.title)[:1]:
            claim["says"] += _stand_in(main, differences)
    claim |= {"compiling": reading.compiling, "reported_on": _reported_on(reading, placed)}
    return list(map(given, (claim, *(() if reading.sizes else case.fix_claims()))))


def draft_claims(case: Entries) -> list[dict[str, Any]]:
    case.variants |= {name: {"script": f"{name}.py"} for name in SIDES}
    said = "The slow script is slower than the fast one"
    return [{"id": "gap", "kind": "slower", "says": said, "slow": "slow", "fast": "fast"}]


def label(name: str, case: Entries) -> str:
    named, variant = {n for side in case.reading.every for n in side.packages}, case.variants[name]
    own = variant.get("about") or variant.get("stopwatch")
    releases = (f"{n} {v}" for n, v in variant.get("releases", {}).items() if n in named)
    return " with ".join([f"“{own}”" if own else "the script", *releases])


def planned(claim: dict[str, Any], case: Entries) -> str:
    """As far as it can be said before any process has run."""
    if claim["kind"] == "growth":
        return "The time grows faster than in proportion to the size"
    if "sides" not in claim:
        return str(claim["says"])
    if "slow" in claim:
        return says.begun(says.filled(claim["says"], *(label(name, case) for name in SIDES)))
    return f"To be measured, in no order: {'; '.join(label(name, case) for name in claim['sides'])}"
