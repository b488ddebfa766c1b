"""Which cells may run in slices, by what their samples show, and which must run whole.

A cell's first sample is whole. README.md says what slices would get wrong.
"""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from statistics import fmean, median

from perfrepro.judge import usage
from perfrepro.judge.intervals import moments
from perfrepro.judge.outputs.values import timings
from perfrepro.judge.readings import Row, log_ratios, total, usable_rows
from perfrepro.model.case import Block, Cell, Claim
from perfrepro.model.facts import Usage
from perfrepro.model.names import cell_name
from perfrepro.model.reason import Reason
from perfrepro.model.reasons.measuring import (
    Hindrance,
    Objection,
    RanInSlices,
    RanWhole,
    SlicesWereBiased,
)
from perfrepro.model.sample import Round, Sample
from perfrepro.model.unfinished import Work

_LEAST_SECONDS = 0.015  # a few of the shortest slices
_MOST_IDLE, _IDLE_SECONDS = 0.04, 0.005
_LITTLE = 0.1  # of the time, or of the cores
_NOTHING = 0.03  # a difference between whole and sliced samples that is let pass
_ERRORS = 4  # standard errors that such a difference must reach
_THREADS_VARY = 0.03  # how much the use of the cores does from process to process, at least
_ENOUGH_WHOLE, _MOST_WHOLE = 3, 20
_LARGE_GAP_ROUNDS = 5  # only a gap that is far from its margin is decided in so few
_MOST_LOOKED_AT = 30  # samples of each kind
FIRST_WHOLE = 2 * _ENOUGH_WHOLE  # rounds that may be taken to clear up a doubt
# Factors between the ratios of whole and sliced rounds that raise one, with few rounds and later.
_DOUBT_EARLY, _DOUBT = 1.5, 1.2
_DOUBT_ERRORS = 2.5  # standard errors, for a doubt that those rounds have left
_HELD_UP, _HELD_UP_SECONDS, _OFTEN = 0.15, 0.03, 0.2  # more idling in slices, in so many samples

Objections = dict[str, Objection | SlicesWereBiased]  # by cell: why it must run whole


def _is_eligible(block: Block, cell: Cell, device: str) -> bool:
    """A frozen process keeps its GPU memory, and its queued kernels run on."""
    if device != "cpu" or block.whole or cell.gauge:
        return False
    return not (cell.watch or cell.switch) if cell.script else block.interleave


def _of_script(cell: Cell, whole: Sequence[Sample]) -> Objection | None:
    first = whole[0]
    if first.clock or first.paced:
        return Objection(Hindrance.READS_CLOCK, first.clock or first.paced[0].where)
    if cell.figure or timings(first):
        return Objection(Hindrance.PRINTS_TIMINGS)
    used = [one for sample in whole if (one := usage.of(sample, "total"))]
    if used and all(usage.idle(u) > max(_MOST_IDLE, _IDLE_SECONDS / u.wall) for u in used):
        what = Hindrance.WAITS_WITH_CHILDREN if first.had_children else Hindrance.WAITS
        return Objection(what, idle=median(map(usage.idle, used)))
    if any(one.kind is Work.CHILD for one in first.unfinished_work):
        return Objection(Hindrance.LEAVES_PROCESS)
    if (
        not cell.primed
        and any(file.written for file in first.files)
        and os.path.isabs(cell.workload)
    ):
        # A change in the shared folder could not be put down to one side.
        return Objection(Hindrance.WRITES_FILES)
    return None


def _is_flattered(cell: Cell, whole: Sequence[Sample], sliced: Sequence[Sample]) -> bool:
    """Waiting that goes on during a pause leaves the same work in less time.

    The work for each second shows that far better than the time, which a machine's speed moves.
    """
    metric = "total" if cell.script else "steady"
    ours, theirs = ([u for s in some if (u := usage.of(s, metric))] for some in (sliced, whole))
    if not (ours and theirs):
        return False
    cores = max(fmean(one.cpu / one.wall for one in theirs), 1)
    has_threads = any(one.cpu - one.main > _LITTLE * one.wall for one in theirs)
    is_calm = all(sample.busy < _LITTLE for sample in (*whole, *sliced))
    least = _THREADS_VARY if has_threads else _THREADS_VARY / 10

    def grows(figure: Callable[[Usage], float], least_spread: float) -> bool:
        mean, spread = moments([*map(figure, ours)])
        error = max(spread, least_spread) * math.sqrt(1 / len(ours) + 1 / len(theirs))
        return mean - fmean(map(figure, theirs)) > max(_NOTHING, _ERRORS * error)

    working = 1 - fmean(map(usage.idle, theirs))
    return (
        grows(lambda one: min((one.main + (one.queued or 0)) / one.wall, 1), least)
        or (has_threads and is_calm and grows(lambda one: one.cpu / one.wall / cores, least))
        # Where it does hardly any work, the time itself is exact.
        or grows(lambda one: -math.log(one.wall), least + working / 2)
    )


def _is_held_up(whole: Sequence[Sample], sliced: Sequence[Sample]) -> bool:
    """A script that needs what a frozen one holds, such as a lock, idles only in slices."""
    ours, theirs = ([u for s in some if (u := usage.of(s, "total"))] for some in (sliced, whole))
    usual = max(map(usage.idle, theirs), default=1)
    held = [usage.idle(u) - usual > max(_HELD_UP, _HELD_UP_SECONDS / u.wall) for u in ours]
    return sum(held) > _OFTEN * len(held)


def _own(cell: Cell, samples: Sequence[Sample]) -> Objection | None:
    whole = [s for s in samples if not s.sliced and s.status == "ok"][:_MOST_LOOKED_AT]
    sliced = [s for s in samples if s.sliced]
    if any(sample.status != "ok" for sample in sliced):
        return Objection(Hindrance.FAILED_IN_SLICES)
    if not whole:
        return None
    if cell.script and (why := _of_script(cell, whole)):
        return why
    if _is_flattered(cell, whole, sliced[:_MOST_LOOKED_AT]):
        return Objection(Hindrance.WAITS_IN_BACKGROUND)
    if cell.script and _is_held_up(whole, sliced[:_MOST_LOOKED_AT]):
        return Objection(Hindrance.STOOD_STILL)
    return None


def _shared(block: Block, ours: Sequence[Sample], theirs: Sequence[Sample]) -> Objection | None:
    """Each cell of a case has a folder of its own. A log that both add to does no harm."""
    used = [{name for sample in some for name in sample.uses} for some in (ours, theirs)]
    for name in sorted(used[0] & used[1]):
        if block.shared_cache or not name.startswith("the temporary"):
            return Objection(Hindrance.SHARES_RESOURCE, name)
    files = [
        {file.path: file for sample in some for file in sample.files} for some in (ours, theirs)
    ]
    for path in sorted(files[0].keys() & files[1].keys()):
        both = [one[path] for one in files]
        is_own = block.folder and not path.startswith(("/", "~/"))
        if any(f.written for f in both) and not (is_own or all(f.appended for f in both)):
            return Objection(Hindrance.SHARES_FILE, os.path.basename(path))
    return None


def _split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The whole ones, and those in which a side ran in slices."""
    return [row for row in rows if not row.sliced], [row for row in rows if row.sliced]


def _disagree(rows: Sequence[Row]) -> bool:
    """Once they have, later whole rounds do not take it back."""
    whole, sliced = map(log_ratios, _split(rows))
    if len(sliced) < 2:
        return False
    mean, spread = moments(sliced)
    for count in range(_ENOUGH_WHOLE, min(len(whole), _MOST_WHOLE) + 1):
        theirs, their_spread = moments(whole[:count])
        error = math.sqrt(spread**2 / len(sliced) + max(spread, their_spread) ** 2 / count)
        if abs(mean - theirs) > max(_NOTHING, _ERRORS * error):
            return True
        if count >= FIRST_WHOLE and abs(mean - theirs) > max(
            math.log(_DOUBT), _DOUBT_ERRORS * error
        ):
            return True
    return False


def is_in_doubt(used: Sequence[Row], whole: Sequence[Row]) -> bool:
    """Whether more whole rounds must show if slices are biased, whatever the verdict."""
    if not (sliced := _split(used)[1]) or not 0 < len(whole) < FIRST_WHOLE:
        return False
    most = _DOUBT_EARLY if len(used) <= _LARGE_GAP_ROUNDS else _DOUBT
    return abs(fmean(log_ratios(sliced)) - fmean(log_ratios(whole))) > math.log(most)


def _objections(
    block: Block, rounds: Sequence[Round], device: str
) -> Iterator[tuple[str, Objection | SlicesWereBiased]]:
    cells = {n: c for n, c in block.cells.items() if _is_eligible(block, c, device)}
    samples = {name: [taken[name] for taken in rounds if name in taken] for name in cells}
    for one, other in combinations(cells, 2):
        if what := _shared(block, samples[one][:_MOST_LOOKED_AT], samples[other][:_MOST_LOOKED_AT]):
            yield from ((name, what) for name in (one, other))
    for name, cell in cells.items():
        if why := _own(cell, samples[name]):
            yield name, why
    for claim in block.claims:
        has_slices = all(cell.name in cells for cell in claim.sides) and len(claim.sides) > 1
        if has_slices and _disagree(usable_rows(rounds, claim.sides, claim.metric, loaded=True)):
            yield from ((cell.name, SlicesWereBiased()) for cell in claim.sides)


def objections(block: Block, rounds: Sequence[Round], device: str) -> Objections:
    return dict(reversed(list(_objections(block, rounds, device))))


def without_objected(rounds: Sequence[Round], objected: Objections) -> list[Round]:
    """A sample that failed in slices may have taken something from the others."""

    def kept(taken: Round) -> Round:
        has_failed = any(s.sliced and s.status != "ok" for s in taken.values())
        return {n: s for n, s in taken.items() if not (s.sliced and (has_failed or n in objected))}

    return list(filter(None, map(kept, rounds))) if objected else list(rounds)


def allowed(block: Block, rounds: Sequence[Round], device: str) -> dict[str, Sample]:
    """The cells that may run in slices unless there is an objection, each with a usual sample."""
    cells = {n: c for n, c in block.cells.items() if _is_eligible(block, c, device)}
    found = {}
    for name, cell in cells.items():
        samples = [taken[name] for taken in rounds if name in taken][-_MOST_LOOKED_AT:]
        if samples and samples[-1].status == "ok":
            usual = sorted((s for s in samples if s.status == "ok"), key=total)
            found[name] = usual[(len(usual) - 1) // 2]
            if cell.script and total(found[name]) < _LEAST_SECONDS:
                del found[name]
    return found


def whole_seconds(rows: Sequence[Row]) -> list[float]:
    """Of each side, as the geometric mean over the rounds in which all ran whole."""
    columns = zip(*(row.readings for row in _split(rows)[0]), strict=True)
    return [math.exp(fmean(math.log(one.seconds) for one in column)) for column in columns]


def lacks_whole_rounds(used: Sequence[Row], whole: int, agrees: bool) -> bool:
    """A result from these rounds is checked against whole ones: more, while they give another."""
    if not (sliced := len(_split(used)[1])):
        return False
    if not agrees:
        return whole < min(max(FIRST_WHOLE, sliced // 3), _MOST_WHOLE)
    is_large = len(used) <= _LARGE_GAP_ROUNDS
    return whole < (1 if is_large else min(max(_ENOUGH_WHOLE, sliced // 8), _MOST_WHOLE // 2))


def account(claim: Claim, used: Sequence[Row], whole: int, objected: Objections) -> Reason | None:
    """Whether the sides ran in slices, or why not."""
    for cell in (cell for cell in claim.sides if cell.name in objected):
        why = objected[cell.name]
        return RanWhole(cell_name(cell), why) if isinstance(why, Objection) else why
    sliced = len(_split(used)[1])
    return RanInSlices(sliced, whole) if sliced else None
