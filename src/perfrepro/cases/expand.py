"""Expands a checked case over its environments, and groups its claims into blocks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from perfrepro.cases.matrix import with_entries
from perfrepro.cases.read import CheckedCase
from perfrepro.cases.schema import ClaimSection
from perfrepro.errors import InputError
from perfrepro.inputs import scripts
from perfrepro.inputs.document import Place
from perfrepro.model import gauges
from perfrepro.model.case import (
    FASTER_THAN_LINEAR,
    Block,
    Candidate,
    Case,
    Cell,
    Choice,
    Claim,
    Entry,
    Reader,
    Source,
    default_margin,
    following,
    gauging,
    reading_each,
    slug,
    window,
)
from perfrepro.model.reasons.cases import (
    IsAboutTheCpu,
    NeedsGpu,
    NeedsTwoEnvironments,
    ReplacesWithoutStopwatch,
)
from perfrepro.model.stopwatch import LAST, METRIC, Figure, Said, Watch
from perfrepro.stored import encode

DEFAULT_SET = "current"
_DEFAULT_CALLS = 30
_OFF_THE_MATRIX = (METRIC, *gauges.GAUGES)
_LEAST_STEADY_CALLS = 3
_OTHER_DEVICE = {"cuda": NeedsGpu(), "cpu": IsAboutTheCpu()}


@dataclass(frozen=True)
class Target:
    """An environment, as far as a case needs to know it."""

    name: str
    python: str


@dataclass(frozen=True)
class Setting:
    scale: str
    device: str
    find: Callable[[str], list[Target]]  # raises InputError
    rows: tuple[str, ...] = ()  # in place of the case's own `environments`
    only: Target | None = None  # in place of every environment
    columns: tuple[Target, ...] = ()  # more environments for the matrix


class _Expansion:
    def __init__(self, case: CheckedCase, setting: Setting) -> None:
        self.case, self.file, self.setting = case, case.file, setting
        self.name = case.folder.resolve().name

    def targets(self, name: str, place: Place) -> list[Target]:
        if self.setting.only:
            return [self.setting.only]
        try:
            return self.setting.find(name)
        except InputError as error:
            raise self.case.document.error(place, str(error)) from None

    def metric(self, claim: ClaimSection) -> str:
        if claim.stopwatches or claim.sides:
            return METRIC
        variant = self.file.variants[str(claim.slow or claim.variant).partition("@")[0].strip()]
        return claim.metric or (
            "printed" if variant.figure else "total" if variant.script else "steady"
        )

    def groups(self, named: list[str] | None, place: Place) -> list[list[Target]]:
        """The environments of each name, for sides that name none."""
        place = (*place, "environments") if named else ("environments",)
        names = named or self.file.environments or [DEFAULT_SET]
        groups = [self.targets(name, place) for name in names]
        return [self.targets(name, place) for name in self.setting.rows] or groups

    def rows(self, claim: ClaimSection, place: Place) -> list[Target]:
        """The environments that a claim is judged in."""
        groups, standard = self.groups(claim.environments, place), self.setting.scale == "standard"
        if standard and not self.setting.rows and self.metric(claim) != "steady":
            # Cold compiles are dear, so a set stands for its first Python alone.
            groups = [[t for t in group if t.python == group[0].python] for group in groups]
        return list(dict.fromkeys(target for group in groups for target in group))

    def cell(self, side: str | None, row: Target, place: Place) -> Cell:
        name, _, pinned = (part.strip() for part in str(side).partition("@"))
        variant = self.file.variants[name]
        if not pinned and variant.environment:
            pinned, place = variant.environment, ("variants", name, "environment")
        options = self.targets(pinned, place) if pinned else [row]
        fitting = [row] if row in options else [t for t in options if t.python == row.python]
        params = {"calls": 1} if variant.script else dict(self.case.params[name])
        return Cell(
            variant=name,
            environment=(fitting or options)[0].name,
            workload=variant.file,
            calls=params.pop("calls", _DEFAULT_CALLS),
            timeout=self.file.timeout_seconds,
            params=params,
            variables=variant.variables,
            compiled=variant.compiled,
            wait=variant.wait,
            primed=variant.primed,
            unchecked=variant.unchecked,
            script=bool(variant.script),
            arguments=tuple(variant.arguments),
            figure=variant.figure,
            rate=variant.higher_is_better,
            device=variant.device,
            size=variant.size,
        )

    def watch(self, cell: Cell) -> Cell:
        variant = self.file.variants[cell.variant]
        waits = variant.wait and "wait" in variant.model_fields_set
        instead = variant.instead and scripts.source(self.case.folder / variant.instead)
        return replace(cell, watch=Watch(wait=waits), instead=instead, stopwatch=variant.stopwatch)

    @property
    def said(self) -> Said:
        figures = tuple(Figure(**one.model_dump()) for one in self.file.said.figures)
        return Said(self.file.title, tuple(self.file.said.sentences), figures)

    def are_statements(self, cells: Iterable[Cell]) -> bool:
        variants = (self.file.variants.get(cell.variant) for cell in cells)
        return all(one and one.stopwatch == LAST for one in variants)

    def with_candidates(
        self, claim: Claim, section: ClaimSection, row: Target, place: Place
    ) -> Claim:
        """On a CPU, those that need a GPU are left out, unless the claim rests on them."""
        named = [name for name in (section.slow, section.fast) if name]
        among = []
        for name in dict.fromkeys((*named, *(section.sides or ()))):
            cell = self.watch(self.cell(name, row, (*place, "sides")))
            variant = self.file.variants[cell.variant]
            among.append(Candidate(cell, variant.about, variant.releases, variant.added))
        if len({one.cell.environment for one in among}) == 1:  # as under --python
            works = [replace(one.cell, variant="") for one in among]
            if len(named) > 1 and works[0] == works[1]:
                return replace(claim, not_run=NeedsTwoEnvironments())
            firsts = (one for n, one in enumerate(among) if works[n] not in works[:n])
            among = [replace(one, releases={}) for one in firsts]
        if self.setting.device == "cpu":
            kept = [one for one in among if one.cell.device != "cuda"]
            among = among[: len(named)] + [o for o in kept if o not in among[: len(named)]] or among
        is_growth = section.kind == "growth"
        return replace(
            claim,
            slow=among[0].cell,
            fast=among[len(named[1:])].cell,
            threshold=section.slope or FASTER_THAN_LINEAR if is_growth else claim.threshold,
            said=self.said,
            among=tuple(among),
            has_direction=not section.measured and (is_growth or bool(named)),
            of_compiling=section.compiling,
            checks_results=self.are_statements(one.cell for one in among),
        )

    def watched(self, claim: Claim, section: ClaimSection) -> Claim:
        """With cells that read stopwatches. It stays open if it names none."""
        assert claim.fast
        cells = [claim.slow, claim.fast]
        for side in (1,) if section.gap else (0, 1):
            cells[side] = self.watch(cells[side])
        said = None
        if names := section.stopwatches:
            cells = reading_each(cells, (names[0], names[-1]))
        else:
            said = self.said
        return replace(
            claim,
            slow=cells[0],
            fast=cells[1],
            said=said,
            of_compiling=section.compiling,
            checks_results=self.are_statements(claim.sides),
        )

    def claim(self, section: ClaimSection, row: Target, place: Place) -> Claim:
        def side(key: str) -> Cell:
            return gauging(self.cell(getattr(section, key), row, (*place, key)), metric)

        gap = None
        if section.gap:
            gap = self.claim(*self.gap_of(section, row))
        metric = gap.metric if gap else self.metric(section)
        first = section.slow or section.variant or next(iter(section.sides or ()), None)
        claim = Claim(
            case=self.name,
            id=section.id,
            kind=section.kind,
            says=section.says,
            metric=metric,
            slow=gap.slow
            if gap
            else gauging(
                self.cell(first, row, (*place, "variant" if section.sizes else "slow")), metric
            ),
            threshold=section.factor or section.margin or default_margin(metric),
            tolerance=section.tolerance or self.file.tolerance,
            reported=section.reported,
            reported_on=section.reported_on,
            not_run=gap.not_run if gap else None,
            device=section.device or (gap.device if gap else None),
            choice=Choice() if section.measured and not section.sides else None,
            follows=section.follows,
        )
        if section.device not in (None, self.setting.device):
            claim = replace(claim, not_run=_OTHER_DEVICE[str(section.device)])
        if section.sides:
            return self.with_candidates(claim, section, row, place)
        if section.sizes:
            params = claim.slow.params
            sizes = tuple(
                replace(claim.slow, size=size, params={**params, str(section.over): size})
                for size in section.sizes
            )
            return replace(claim, sizes=sizes, threshold=section.slope or FASTER_THAN_LINEAR)
        if gap:
            claim = replace(claim, fast=side("changed"), baseline=gap.fast, gap=gap.name)
        else:
            level = replace(claim.slow, is_level=True)
            claim = replace(claim, fast=side("fast") if section.fast else level)
        if claim.metric == METRIC:
            claim = self.watched(claim, section)
        elif any(self.file.variants[cell.variant].instead for cell in claim.sides):
            claim = replace(claim, not_run=ReplacesWithoutStopwatch())
        if gap and claim.follows:
            claim = following(claim, gap)
        if claim.fast != claim.slow or (claim.said and section.slow == section.fast):
            return claim
        if section.slow and section.slow == section.fast:
            # A cell against itself is measured twice, like any two cells.
            return replace(claim, fast=replace(claim.slow, variant=f"{claim.slow.variant}.again"))
        return replace(claim, not_run=NeedsTwoEnvironments())

    def gap_of(self, section: ClaimSection, row: Target) -> tuple[ClaimSection, Target, Place]:
        index = [claim.id for claim in self.file.claims].index(str(section.gap))
        return self.file.claims[index], row, ("claims", index)

    def claims(self) -> list[Claim]:
        claims: dict[str, Claim] = {}
        for index, section in enumerate(self.file.claims):
            place: Place = ("claims", index)
            scope = section
            if section.gap:
                gap, _, gap_place = self.gap_of(section, Target("", ""))
                scope = gap.model_copy(update={"environments": section.environments})
                if not section.environments:
                    scope, place = gap, gap_place
            for row in self.rows(scope, place):
                claim = self.claim(section, row, ("claims", index))
                if self.setting.device == "cpu" and any(c.device == "cuda" for c in claim.cells):
                    claim = replace(claim, not_run=NeedsGpu())
                self.check_calls(claim, ("claims", index, "metric"))
                claims.setdefault(claim.name, claim)
        # Only a gap that is judged has a share to give.
        return [
            claim if claim.gap in claims else replace(claim, gap=None, baseline=None)
            for claim in claims.values()
        ]

    def compared(self) -> Iterator[tuple[list[str], list[Target]]]:
        """What the matrix holds: sides, with the environments that they are measured in."""
        matrix = self.file.matrix
        scopes: list[tuple[list[str], list[str] | None, Place]] = [
            ([str(one.slow), str(one.fast)], one.environments, ("claims", index))
            for index, one in enumerate(self.file.claims)
            if one.slow
            and one.device in (None, self.setting.device)
            and self.metric(one) not in _OFF_THE_MATRIX
        ]
        for sides, named, place in [(matrix.variants, None, ())] if matrix.variants else scopes:
            scope = (matrix.environments, ("matrix",)) if matrix.environments else (named, place)
            yield sides, [target for group in self.groups(*scope) for target in group]

    def stopwatch_entries(self) -> Iterator[Entry]:
        for index, section in enumerate(self.file.claims):
            if not section.stopwatches or section.device not in (None, self.setting.device):
                continue
            place, named = ("claims", index), self.file.matrix.environments or section.environments
            rows = [target for group in self.groups(named, place) for target in group]
            for row in (*rows, *self.setting.columns):
                cells = self.claim(section, row, place).sides
                if row in self.setting.columns and all(c.environment != row.name for c in cells):
                    cells = tuple(replace(cell, environment=row.name) for cell in cells)
                yield from (Entry(cell.environment, cell, METRIC) for cell in cells)

    def entries(self, claims: list[Claim]) -> Iterator[Entry]:
        """A variant has the metric of its first claim."""
        whole = [claim for claim in reversed(claims) if claim.metric not in _OFF_THE_MATRIX]
        metrics = {cell.variant: claim.metric for claim in whole for cell in claim.sides}
        yield from () if self.file.matrix.variants else self.stopwatch_entries()
        for sides, rows in self.compared():
            for row in (*rows, *self.setting.columns):
                cells = [self.cell(side, row, ("matrix",)) for side in sides]
                follows = any(cell.environment == row.name for cell in cells)
                if row in self.setting.columns and not follows:
                    cells, follows = [replace(c, environment=row.name) for c in cells], True
                for side, cell in zip(sides, cells, strict=True):
                    plain = "printed" if cell.figure else "total" if cell.script else "steady"
                    needs_gpu = cell.device == "cuda" and self.setting.device == "cpu"
                    yield Entry(
                        row.name if follows and "@" not in side else cell.environment,
                        cell,
                        metrics.get(cell.variant, plain),
                        NeedsGpu() if needs_gpu else None,
                    )

    def check_calls(self, claim: Claim, place: Place) -> None:
        for cell in claim.cells:
            if claim.metric == "printed" and not cell.figure:
                problem = f'needs a script with "figure", and variant "{cell.variant}" has none'
            elif claim.metric in (METRIC, gauges.IMPORT) and not cell.script:
                problem = f'needs scripts, and variant "{cell.variant}" has a workload'
            elif cell.script and claim.metric not in ("total", "printed", *_OFF_THE_MATRIX):
                problem = (
                    f'does not fit script "{cell.workload}"; choose total, printed or {METRIC}'
                )
            else:
                continue
            raise self.case.document.error(place, f'the metric "{claim.metric}" {problem}')
        if self.setting.scale == "smoke":
            return
        calls = window(claim.metric)
        least = calls.stop if calls else _LEAST_STEADY_CALLS if claim.metric == "steady" else 1
        for cell in claim.cells:
            if claim.metric in gauges.OF_ONE_SIDE and not cell.script:
                least = gauges.FEWEST_TURNS
            if cell.calls < least:
                raise self.case.document.error(
                    place,
                    f'claim "{claim.id}" measures "{claim.metric}", which needs at least {least} '
                    f'calls, and variant "{cell.variant}" makes {cell.calls}; raise "calls"',
                )

    def blocks(self, claims: list[Claim]) -> tuple[Block, ...]:
        groups: list[list[Claim]] = []
        for claim in claims:
            names = {cell.name for cell in claim.cells}
            linked = [g for g in groups if names & {cell.name for c in g for cell in c.cells}]
            joined = [other for group in linked for other in group] + [claim]
            groups = [g for g in groups if g not in linked] + [sorted(joined, key=claims.index)]
        files = tuple(sorted({variant.file for variant in self.file.variants.values()}))
        return tuple(
            Block(
                name=f"{slug(self.name)}/{slug(group[0].name)}",
                folder=str(self.case.folder.resolve()),
                workloads=files,
                sources=scripts.conversions(self.case.folder, files, group[0].metric == METRIC),
                claims=tuple(group),
                budget=self.file.budget_minutes * 60,
                untrusted=self.file.is_untrusted,
                shared_cache=self.file.shared_cache,
                interleave=self.file.interleave,
                whole="interleave" in self.file.model_fields_set and not self.file.interleave,
            )
            for group in groups
        )


def expand(case: CheckedCase, setting: Setting) -> Case:
    expansion, file = _Expansion(case, setting), case.file
    claims = expansion.claims()
    main = next((claim.id for claim in claims if not claim.not_run), None)
    claims = [claim if claim.id == main else replace(claim, weight="lesser") for claim in claims]
    runnable = [claim for claim in claims if not claim.not_run]
    expanded = Case(
        name=expansion.name,
        title=file.title,
        source=Source(**file.source.model_dump()),
        notes=tuple(file.notes),
        remarks=tuple(file.remarks),
        reader=Reader(file.reader.model, tuple(file.reader.lines)) if file.reader else None,
        commits=encode(case.commits) if case.commits else None,
        variants={name: variant.about for name, variant in file.variants.items()},
        scaled={
            key: f"{value} (the reporter: {case.faithful.params[key]})"
            for key, value in file.params.items()
            if value != case.faithful.params[key]
        },
        claims=tuple(claims),
        blocks=expansion.blocks(runnable),
    )
    return with_entries(expanded, expansion.entries(runnable)) if runnable else expanded
